"""How long each phase lasts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from phasepanel.stats.summary import summarise
from phasepanel.stats.unavailable import Unavailable
from phasepanel.timeline import Timeline


@dataclass(frozen=True, slots=True)
class PhaseDuration:
    """How long one phase lasts, over all procedures.

    `procedures` counts those in which the phase occurs. One procedure alone has no SD.
    """

    phase: str
    procedures: int
    mean_min: float
    sd_min: float | None


def phase_durations(
    timelines: Iterable[Timeline], phases: Sequence[str]
) -> list[PhaseDuration] | Unavailable:
    """Minutes per procedure, with a phase's segments added up and an absent phase as 0."""
    totals = [_minutes_by_phase(timeline) for timeline in timelines]
    rows = []
    for phase in phases:
        minutes = [total.get(phase, 0.0) for total in totals]
        summary = summarise(minutes)
        if isinstance(summary, Unavailable):
            return Unavailable("No procedure has been annotated.")
        rows.append(PhaseDuration(phase, sum(m > 0 for m in minutes), summary.mean, summary.sd))
    return rows


def _minutes_by_phase(timeline: Timeline) -> dict[str, float]:
    minutes: dict[str, float] = defaultdict(float)
    for segment in timeline.segments:
        minutes[segment.label] += segment.duration_s / 60
    return minutes
