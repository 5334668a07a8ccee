"""What happens when in one procedure."""

import math
from dataclasses import dataclass

# The label of an excluded span that a researcher left out, where no annotation did.
LEFT_OUT = "left out by a researcher"


@dataclass(frozen=True, slots=True)
class Span:
    """A labelled stretch of time, start inclusive and end exclusive."""

    label: str
    start_s: float
    end_s: float

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True, slots=True)
class Timeline:
    """Phase segments in order, never overlapping, and the excluded spans that lie over them.

    A segment's label is its phase, and an excluded span's label is the reason.
    """

    segments: tuple[Span, ...]
    excluded: tuple[Span, ...] = ()

    def phase_at(self, second: int) -> str | None:
        """None where the second is unlabelled or excluded."""
        if any(span.start_s <= second < span.end_s for span in self.excluded):
            return None
        return next((s.label for s in self.segments if s.start_s <= second < s.end_s), None)

    def phases_by_second(self, seconds: int) -> list[str | None]:
        """The phase at seconds 0, 1, 2, ...; None where a second is unlabelled or excluded."""
        phases: list[str | None] = [None] * seconds
        layers = [(span, span.label) for span in self.segments]
        for span, phase in [*layers, *((span, None) for span in self.excluded)]:
            first, stop = (min(max(math.ceil(t), 0), seconds) for t in (span.start_s, span.end_s))
            phases[first:stop] = [phase] * (stop - first)
        return phases
