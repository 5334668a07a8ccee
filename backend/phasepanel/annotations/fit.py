"""Whether annotations fit their videos in time. A wrong rate or unit shows only here."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import median

from phasepanel.annotations.annotation import PER_SECOND, Annotation
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import Unit, parse_rate, rate_text
from phasepanel.annotations.problems import at

OVERRUN_S = 2.0
_USUAL_RATES = [parse_rate(str(r)) for r in (25, 30, 29.97, 24, 50, 60, 59.94, 1, 2, 5, 10, 15)]


@dataclass(frozen=True, slots=True)
class Pairing:
    annotation: Annotation
    duration_s: float
    video_fps: Fraction

    @property
    def last_s(self) -> float:
        return self.annotation.last_written / self.annotation.per_second(self.video_fps)


def misfits(pairings: Sequence[Pairing], *, partial: bool) -> list[str]:
    problems = []
    for unit in Unit:
        group = [pairing for pairing in pairings if pairing.annotation.unit == unit]
        # One short file suits many rates; all files together suit one.
        shared = _fitting(group) if group else None
        for pairing in group:
            too_long = pairing.last_s > pairing.duration_s + OVERRUN_S
            if too_long or (not partial and pairing.last_s < pairing.duration_s / 2):
                problems.append(_misfit(pairing, shared or _fitting([pairing]), too_long))
        if unit == Unit.FRAMES and group and not partial:
            reach = median(pairing.last_s / pairing.duration_s for pairing in group)
            if 0.5 <= reach < 0.9:  # under half, the files have each been named already
                advice = shared or f"Check {option('fps')}."
                problems.append(
                    f"{group[0].annotation.source}: frame-numbered annotations like this one "
                    f"reach a median of {reach:.0%} of their videos, so the rate is probably "
                    f"wrong. {advice} {_partial_advice()}"
                )
    return problems


def _partial_advice() -> str:
    return f"If only part of the video is annotated, confirm that with {option('partial')}."


def _misfit(pairing: Pairing, fitting: str | None, too_long: bool) -> str:
    annotation = pairing.annotation
    message = (
        f"the labels of {annotation.procedure} reach {pairing.last_s:.1f} s, and its video lasts "
        f"{pairing.duration_s:.1f} s. "
        f"{fitting or 'No usual unit or rate fits: check that this is the right, whole video.'}"
    )
    row = max(annotation.marks, key=lambda mark: mark.end).row
    return at(annotation.source, row, message if too_long else f"{message} {_partial_advice()}")


def _fitting(group: Sequence[Pairing]) -> str | None:
    """The reading under which no file overruns its video and most reach its end."""
    readings = {
        f"{unit} ({option_values(unit=unit)})": [rate] * len(group)
        for unit, rate in PER_SECOND.items()
    }
    own = [pairing.video_fps for pairing in group]
    for rates in [own, *([rate] * len(group) for rate in _USUAL_RATES)]:
        if len(set(rates)) > 1:
            how = f"{option_values(unit=Unit.FRAMES)}, without {option('fps')}"
            readings[f"frames at each video's rate ({how})"] = rates
        else:
            fps = rate_text(rates[0])
            readings[f"frames at {fps} fps ({option_values(unit=Unit.FRAMES, fps=fps)})"] = rates
    if not all(pairing.annotation.is_bare for pairing in group):
        readings = {}
    readings["minutes and seconds that a spreadsheet took for hours and minutes"] = [
        Fraction(60)
    ] * len(group)
    current = [pairing.annotation.per_second(pairing.video_fps) for pairing in group]
    fits = {}
    for reading, rates in readings.items():
        ends = [
            (pairing.annotation.last_written / rate, pairing.duration_s)
            for pairing, rate in zip(group, rates, strict=True)
        ]
        reach = median(end_s / duration_s for end_s, duration_s in ends)
        if reach >= 0.9 and all(end_s <= duration_s + OVERRUN_S for end_s, duration_s in ends):
            if rates == current:
                return None
            fits[reading] = rates == own, round(min(reach, 1), 2)
    return f"The times fit as {max(fits, key=fits.__getitem__)}." if fits else None
