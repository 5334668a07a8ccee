"""One annotation of one procedure, as written, and its times in seconds."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import Unit
from phasepanel.errors import UserError
from phasepanel.timeline import Span

PER_SECOND = {
    Unit.SECONDS: Fraction(1),
    Unit.MILLISECONDS: Fraction(1000),
    Unit.MINUTES: Fraction(1, 60),
}


class Mark(NamedTuple):
    """A span in the file's own unit. An end that only the video can tell is infinite."""

    label: str
    start: float
    end: float
    row: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Annotation:
    source: str
    """The file, and the sheet where it has several."""
    procedure: str
    marks: tuple[Mark, ...]
    last_written: float
    """The latest time in the file itself, not counting ends that the reader supplied."""
    unit: Unit
    is_bare: bool = True
    """Whether the times are plain numbers, whose unit could be mistaken."""
    fps: Fraction | None = None
    """The rate at which frame numbers count. None means the video's rate."""
    annotator: str | None = None
    media: str | None = None
    """The recording that the file itself points to, where that is not `procedure`."""
    other_tiers: tuple[Mark, ...] = ()
    """The marks of tiers that were not chosen. An out-of-body span among them still excludes."""

    @property
    def is_open(self) -> bool:
        """Whether the last span runs to the end of the video."""
        return any(math.isinf(mark.end) for mark in self.marks)

    @property
    def starts_at_one(self) -> bool:
        """Whether the first time is a bare 1, as where frames are counted from 1."""
        return self.is_bare and min(mark.start for mark in self.marks) == 1

    def per_second(self, video_fps: Fraction | None = None) -> Fraction:
        rate = PER_SECOND.get(self.unit) or self.fps or video_fps
        if rate is None:
            raise UserError(
                f"{self.source}: the times are frame numbers, and there is no video to take the "
                f"rate from. Give it with {option('fps')}."
            )
        return rate


def in_seconds(marks: tuple[Mark, ...], per_second: Fraction) -> list[Span]:
    top, bottom = per_second.numerator, per_second.denominator
    # Rounded, so that 0.1 minutes is 6 s and not a hair more, which would lose second 6.
    return [
        Span(mark.label, round(mark.start * bottom / top, 9), round(mark.end * bottom / top, 9))
        for mark in marks
    ]
