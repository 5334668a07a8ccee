"""Choosing the seconds of one procedure that become items. Pure, and seeded by its name."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phasepanel.hashing import seed_from
from phasepanel.studies.definition.document import Definition
from phasepanel.timeline import LEFT_OUT, Span, Timeline


class Pick(NamedTuple):
    second: int
    # Only a listed item can be without one.
    phase: str | None


@dataclass(frozen=True, slots=True)
class Sample:
    """Picks in order of time. `shortfall` says why there are too few, if there are."""

    picks: tuple[Pick, ...]
    shortfall: str | None


def eligible_seconds(
    segment: Span, excluded: Iterable[Span], *, seconds: int, definition: Definition
) -> NDArray[np.int64]:
    """The segment's central seconds whose snippets stay inside it and touch no excluded span.

    Only the shortest snippet must stay inside; the longest must not start before time zero.
    """
    lengths_s = definition.snippet_lengths_s or (0,)
    margin_s = segment.duration_s * (1 - definition.sampling.central_fraction) / 2
    # Rounded, since 5% of 100 s is not quite 5 s in floating point.
    first = math.ceil(round(segment.start_s + max(margin_s, lengths_s[0]), 6))
    last = min(math.floor(round(segment.end_s - margin_s, 6)), math.ceil(segment.end_s) - 1)
    found = np.arange(max(first, lengths_s[-1]), min(last + 1, seconds), dtype=np.int64)
    for span in excluded:
        if span.start_s <= last and span.end_s + lengths_s[-1] > first:
            found = found[(found < span.start_s) | (found - lengths_s[-1] >= span.end_s)]
    return found


def sample(
    timeline: Timeline,
    *,
    name: str,
    seconds: int,
    definition: Definition,
    keep: Sequence[Pick] = (),
    avoid: Collection[int] = (),
) -> Sample:
    """Draw the items of the procedure `name`, whose recording has `seconds` whole seconds.

    With `keep`, only the missing items are drawn. No second in `avoid` is drawn. A stretch that a
    researcher left out replaces only the items that would show it, where there is room for that.
    """
    draw = partial(_sample, name=name, seconds=seconds, definition=definition, avoid=avoid)
    left_out = [span for span in timeline.excluded if span.label == LEFT_OUT]
    if left_out and not keep:
        annotated = tuple(span for span in timeline.excluded if span.label != LEFT_OUT)
        first = draw(replace(timeline, excluded=annotated), keep=())
        staying = [
            pick
            for pick in first.picks
            if not any(shows(pick.second, span, definition) for span in left_out)
        ]
        if (mended := draw(timeline, keep=staying)).shortfall is None:
            return mended
    return draw(timeline, keep=keep)


def shows(second: int, span: Span, definition: Definition) -> bool:
    """Whether a stimulus of the item at this second would show any of the span."""
    return span.start_s <= second < span.end_s + definition.lengths_s[-1]


def _sample(
    timeline: Timeline,
    *,
    name: str,
    seconds: int,
    definition: Definition,
    keep: Sequence[Pick],
    avoid: Collection[int],
) -> Sample:
    if not timeline.segments:
        return Sample((), "it has no phase annotation to sample from")
    settings = definition.sampling
    field = _Field(timeline, seconds, definition, avoid)
    random = _stream(definition, name, keep, avoid)
    perfect = settings.items, min(settings.items, len(field.phases_with_room()))
    most = field.capacity()

    def merit(picks: list[Pick]) -> tuple[int, int]:
        return len(picks), len({pick.phase for pick in picks})

    best: list[Pick] = []
    # A draw also ends short if early items crowd out a phase that could have had one.
    for _ in range(settings.attempts if most >= settings.items else 1):
        best = max(best, _attempt(field, random, keep), key=merit)
        if merit(best) >= perfect:
            break
    if len(best) >= settings.items:
        return Sample(tuple(sorted(best)), None)
    shortfall = (
        f"its {len(field.seconds)} eligible seconds gave {len(best)} of {settings.items} items "
        f"at least {settings.spacing_s} s apart"
    )
    return Sample(tuple(sorted(best)), shortfall)


def redraw(
    timeline: Timeline,
    *,
    name: str,
    seconds: int,
    definition: Definition,
    phase: str | None,
    keep: Sequence[Pick],
    rejected: Collection[int],
) -> Pick | None:
    """Another second of the same phase, or None if it has no room beside the items kept."""
    # What spoils a picture lasts a while, so stay clear of rejected seconds where possible.
    for reach_s in (definition.sampling.spacing_s, 1):
        avoid = [near for at in rejected for near in range(at - reach_s + 1, at + reach_s)]
        field = _Field(timeline, seconds, definition, avoid)
        field.restart(keep)
        if phase and phase in field.phases_with_room():
            return field.draw(phase, _stream(definition, name, keep, rejected))
    return None


def _stream(
    definition: Definition, name: str, keep: Sequence[Pick], avoid: Collection[int]
) -> Random:
    return Random(seed_from("items", definition.seed, name, sorted(keep), sorted(avoid)))


def _attempt(field: "_Field", random: Random, keep: Sequence[Pick]) -> list[Pick]:
    settings = field.settings
    field.restart(keep)
    picks = list(keep)
    counts = Counter(pick.phase for pick in picks)

    # One item for each phase, or for a random choice of them; the tightest phase goes first.
    room = field.phases_with_room()
    bare = sorted((phase for phase in room if not counts[phase]), key=lambda _: random.random())
    for phase in sorted(bare[: settings.items - len(picks)], key=room.__getitem__):
        if phase in field.phases_with_room():
            picks.append(field.draw(phase, random))
            counts[phase] += 1

    def claim(phase: str) -> tuple[bool, float]:
        duration_s = field.durations_s[phase]
        return duration_s > settings.long_phase_s, duration_s / (counts[phase] + 1)

    while len(picks) < settings.items and (room := field.phases_with_room()):
        picks.append(field.draw(max(room, key=claim), random))
        counts[picks[-1].phase] += 1
    return picks


class _Field:
    """A procedure's eligible seconds in order, and which of them are still far from every item."""

    def __init__(
        self, timeline: Timeline, seconds: int, definition: Definition, avoid: Collection[int]
    ) -> None:
        self.settings = definition.sampling
        self.segments = timeline.segments
        self.durations_s: dict[str, float] = defaultdict(float)
        for segment in self.segments:
            self.durations_s[segment.label] += segment.duration_s
        each = [
            eligible_seconds(segment, timeline.excluded, seconds=seconds, definition=definition)
            for segment in self.segments
        ]
        everything = np.concatenate([np.empty(0, np.int64), *each])
        allowed = ~np.isin(everything, list(avoid))
        self.seconds = everything[allowed]
        self._segment = np.repeat(np.arange(len(each)), [*map(len, each)] or 0)[allowed]
        self._phases = list(self.durations_s)
        codes = [self._phases.index(segment.label) for segment in self.segments]
        self._phase = np.array(codes, np.int64)[self._segment]
        self._free = np.ones(len(self.seconds), bool)

    def capacity(self) -> int:
        """The most items that fit, were each placed as early as it can be."""
        count = index = 0
        while index < len(self.seconds) and count < self.settings.items:
            index = int(self.seconds.searchsorted(self.seconds[index] + self.settings.spacing_s))
            count += 1
        return count

    def restart(self, keep: Iterable[Pick]) -> None:
        self._free[:] = True
        for pick in keep:
            self._occupy(pick.second)

    def phases_with_room(self) -> dict[str, int]:
        """How many seconds each has left."""
        counts = np.bincount(self._phase[self._free], minlength=len(self._phases)).tolist()
        return {phase: count for phase, count in zip(self._phases, counts, strict=True) if count}

    def draw(self, phase: str, random: Random) -> Pick:
        # Only random.random() is used: Python promises the same stream in every version.
        left = np.flatnonzero(self._free & (self._phase == self._phases.index(phase)))
        number = self._segment[left[int(random.random() * len(left))]]
        segment = self.segments[number]
        seconds = self.seconds[left[self._segment[left] == number]]
        midpoint_s = (segment.start_s + segment.end_s) / 2
        squares = ((seconds - midpoint_s) / (self.settings.sd_fraction * segment.duration_s)) ** 2
        # Relative to the likeliest second, so that far tails do not all round to zero.
        weights = np.exp((squares.min() - squares) / 2).cumsum()
        second = int(seconds[weights.searchsorted(random.random() * weights[-1])])
        self._occupy(second)
        return Pick(second, phase)

    def _occupy(self, second: int) -> None:
        spacing_s = self.settings.spacing_s
        first, stop = self.seconds.searchsorted([second - spacing_s + 1, second + spacing_s])
        self._free[first:stop] = False
