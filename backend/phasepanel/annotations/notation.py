"""The unit and number format of a table's time columns."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from phasepanel.annotations.annotation import PER_SECOND
from phasepanel.annotations.column_names import header_unit, promises_clock
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import Decimal, ReadOptions, Unit, rate_text
from phasepanel.annotations.problems import quoted
from phasepanel.annotations.times import clock_seconds, decimal_mark, is_clock, parse_number
from phasepanel.errors import UserError


@dataclass(frozen=True, slots=True)
class Notation:
    unit: Unit
    why: str
    decimal: Decimal | None = None
    clock_only: bool = False
    is_assumed: bool = False
    """Whether neither the file nor an option gives the unit of numbers that may be frames."""
    is_bare: bool = True
    is_headed_frames: bool = False
    """Whether the header calls the numbers frames, although an option gives them another unit."""

    @property
    def counts_frames(self) -> bool:
        return self.unit == Unit.FRAMES or self.is_headed_frames

    def parse(self, text: str) -> float:
        """The time in this notation's unit."""
        if len(text) < 12 and text.isdecimal() and not self.clock_only:
            return float(text)
        seconds = clock_seconds(text)
        if seconds is None:
            number = parse_number(text, decimal=self.decimal, whole=self.unit == Unit.FRAMES)
            if self.clock_only and number:
                raise UserError(
                    f"{quoted(text)} is a bare number where clock times are expected. "
                    f"Write it as MM:SS, or give its unit with {option('unit')}."
                )
            return number
        if self.unit == Unit.FRAMES:
            raise UserError(f"{quoted(text)} stands among frame numbers. Write it as one too.")
        return seconds * float(PER_SECOND[self.unit])

    def describe(self, first_frame: int, rates: Iterable[Fraction | None]) -> str:
        """How the times were read. A rate of None is the video's."""
        if self.unit != Unit.FRAMES:
            return f"times in {self.unit} ({self.why})"
        named = {f"{rate_text(rate)} fps" if rate else "the video's rate" for rate in rates}
        counted = f" from {first_frame}" if self.is_bare else ""
        return f"frame numbers ({self.why}){counted}, at {' and '.join(sorted(named))}"


def find_notation(
    names: list[str], sample: list[str], options: ReadOptions, *, default: Unit | None = None
) -> Notation:
    """How times are written, going by the options, else the columns' names, else their cells."""
    decimal = options.decimal or decimal_mark(sample)
    numbers = _numbers(sample, decimal)
    has_clock = any(map(is_clock, sample))
    if has_clock and not any(numbers):
        named = {header_unit(name) for name in names} | {options.unit}
        doubtful = not named <= {None, Unit.SECONDS} or any(map(promises_clock, names))
        return Notation(Unit.SECONDS, "clock times", decimal, clock_only=doubtful, is_bare=False)
    if options.unit:
        is_headed = Unit.FRAMES in map(header_unit, names)
        return Notation(options.unit, option("unit"), decimal, is_headed_frames=is_headed)
    if any(map(promises_clock, names)):
        return Notation(Unit.SECONDS, "clock times", decimal, clock_only=True)
    units = {unit for name in names if (unit := header_unit(name))}
    if len(units) > 1:
        raise UserError(
            f"columns {' and '.join(map(quoted, names))} have different units. Choose two of one "
            f"unit with {option('start_column')} and {option('end_column')}."
        )
    if units:
        return Notation(units.pop(), "the header says so", decimal)
    if default:
        return Notation(default, "usual for this form", decimal, is_assumed=True)
    if options.fps and has_clock:
        return Notation(Unit.SECONDS, "clock times", decimal, clock_only=True)
    are_whole = not has_clock and all(number.is_integer() for number in numbers)
    if options.fps and are_whole:
        return Notation(Unit.FRAMES, f"whole numbers with {option('fps')}", decimal)
    return Notation(Unit.SECONDS, "bare numbers", decimal, is_assumed=are_whole)


def _numbers(sample: list[str], decimal: Decimal | None) -> list[float]:
    numbers = []
    for text in sample:
        with suppress(UserError):  # reported with its row when that is read
            numbers.append(parse_number(text, decimal=decimal))
    return numbers
