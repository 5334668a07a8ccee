"""Whether annotations fit their videos in time. A wrong rate or unit shows only here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import median

from phasepanel.annotations.annotation import PER_SECOND, Annotation
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import Unit, parse_rate, rate_text
from phasepanel.annotations.problems import Findings, at

OVERRUN_S = 2.0
_NEARLY_ALL = 0.9
_USUAL_RATES = [parse_rate(str(r)) for r in (25, 30, 29.97, 24, 50, 60, 59.94, 1, 2, 5, 10, 15)]


@dataclass(frozen=True, slots=True)
class Pairing:
    """An annotation with the length and the frame rate of its video."""

    annotation: Annotation
    duration_s: float
    video_fps: Fraction

    @property
    def rate(self) -> Fraction:
        return self.annotation.per_second(self.video_fps)

    @property
    def last_s(self) -> float:
        return self.annotation.last_written / self.rate

    @property
    def reach(self) -> float:
        return self.last_s / self.duration_s

    @property
    def overruns(self) -> bool:
        return self.last_s > self.duration_s + OVERRUN_S

    def exact_rates(self) -> list[Fraction]:
        """The usual rates at which frames that miss the video's end would end just there."""
        miss_s = abs(self.duration_s - self.last_s)
        if self.annotation.unit != Unit.FRAMES or self.annotation.is_open or miss_s <= OVERRUN_S:
            return []
        return [
            rate
            for rate in dict.fromkeys([self.video_fps, *_USUAL_RATES])
            if abs(self.annotation.last_written / rate - self.duration_s) <= min(2, miss_s / 3)
            # Many annotations stop a few seconds early, as 29.97 in place of 30 would make them.
            and not (self.rate == self.video_fps and abs(rate / self.rate - 1) < 0.002)
        ]


def check_fit(pairings: Sequence[Pairing], findings: Findings, *, partial: bool) -> None:
    """Report each annotation that passes its video's end, or stops suspiciously short of it."""
    usual = median(pairing.reach for pairing in pairings) if len(pairings) > 2 else 0
    for unit in Unit:
        group = [pairing for pairing in pairings if pairing.annotation.unit == unit]
        stopped = _stopped(group, usual, partial=partial)
        # One short file suits many rates; all files together suit fewer.
        shared = _readings(group) if any(stopped) else ""
        for pairing, is_stopped in zip(group, stopped, strict=True):
            is_early = pairing.reach < _NEARLY_ALL and not pairing.annotation.is_open
            if is_stopped:
                findings.problems.append(_misfit(pairing, shared or _readings([pairing])))
            elif is_early or pairing.exact_rates():
                findings.warnings.append(
                    f"The labels of {pairing.annotation.procedure} stop at {pairing.reach:.0%} of "
                    "its video. Check how their times were read, and that this is their video."
                )


def _stopped(group: Sequence[Pairing], usual: float = 0, *, partial: bool = False) -> list[bool]:
    """For each pairing, whether it overruns or stops too soon, given all files' `usual` reach."""
    # Where the last phase has no end, one file says little: that phase may just be long.
    open_reach = median([p.reach for p in group if p.annotation.is_open] or [1])

    def is_short(pairing: Pairing) -> bool:
        in_frames = pairing.annotation.unit == Unit.FRAMES
        if pairing.annotation.is_open:
            return in_frames and max(open_reach, pairing.reach) < _NEARLY_ALL
        least = _NEARLY_ALL if in_frames else usual - 0.25
        is_early = pairing.reach < least and pairing.last_s < pairing.duration_s - OVERRUN_S
        return is_early or bool(pairing.exact_rates())

    return [p.overruns or (not partial and (p.reach < 0.5 or is_short(p))) for p in group]


def _misfit(pairing: Pairing, readings: str) -> str:
    annotation = pairing.annotation
    message = (
        f"the labels of {annotation.procedure} reach {pairing.last_s:.1f} s, and its video lasts "
        f"{pairing.duration_s:.1f} s. "
        f"{readings or 'No usual unit or rate fits: check that this is the right, whole video.'}"
    )
    if not pairing.overruns:
        message += f" If only part of it is annotated, confirm that with {option('partial')}."
    return at(annotation.source, max(annotation.marks, key=lambda mark: mark.end).row, message)


def _readings(group: Sequence[Pairing]) -> str:
    """Advice that names each other reading under which all these files pass, the closest first."""
    from_one = all(p.annotation.unit == Unit.FRAMES and p.annotation.starts_at_one for p in group)
    also = {"first_frame": 1} if from_one else {}
    is_bare = all(p.annotation.is_bare for p in group)
    readings: dict[str, tuple[Unit, Fraction | None]] = {}
    if is_bare and not from_one:
        readings = {f"{unit} ({option_values(unit=unit)})": (unit, None) for unit in PER_SECOND}
    if is_bare or group[0].annotation.unit == Unit.FRAMES:
        own = {pairing.video_fps for pairing in group}
        if is_bare and len(own) > 1:
            how = f"{option_values(unit=Unit.FRAMES, **also)}, without {option('fps')}"
            readings[f"frames at each video's rate ({how})"] = Unit.FRAMES, None
        for rate in [*(own if len(own) == 1 else ()), *_USUAL_RATES]:
            how = option_values(unit=Unit.FRAMES, fps=rate_text(rate), **also)
            readings[f"frames at {rate_text(rate)} fps ({how})"] = Unit.FRAMES, rate
    else:
        mistaken = "minutes and seconds that a spreadsheet took for hours and minutes"
        readings[f"{mistaken} (write 12:30 as 0:12:30)"] = Unit.FRAMES, Fraction(60)
    reaches = {}
    for words, (unit, fps) in readings.items():
        read = [replace(p, annotation=replace(p.annotation, unit=unit, fps=fps)) for p in group]
        reach = median(pairing.reach for pairing in read)
        if reach >= _NEARLY_ALL and not any(_stopped(read)):
            reaches[words] = reach
    closest = sorted(reaches, key=lambda words: round(abs(1 - reaches[words]), 2))
    listed = ", or as ".join(f"{words}, to {reaches[words]:.0%} of the video" for words in closest)
    return f"The times fit as {listed}." if listed else ""
