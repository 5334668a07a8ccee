"""Arithmetic on labelled spans: merging, overlaps and votes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from phasepanel.timeline import Span

OVERLAP = "overlap"


def merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in order of time, with touching and overlapping spans of one label made one."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.label, span.start_s)):
        last = result[-1] if result else None
        if last and last.label == span.label and span.start_s <= last.end_s:
            result[-1] = Span(span.label, last.start_s, max(last.end_s, span.end_s))
        else:
            result.append(span)
    return sorted(result, key=lambda span: (span.start_s, span.end_s))


def clipped(spans: Iterable[Span], end_s: float) -> list[Span]:
    return [Span(s.label, s.start_s, min(s.end_s, end_s)) for s in spans if s.start_s < end_s]


def stretches(spans: Iterable[Span]) -> Iterator[tuple[float, float, Counter[str]]]:
    """Between each two boundaries, how many spans of each label lie there. Gaps are left out.

    The counter is reused: read it before asking for the next.
    """
    events = sorted(
        event for s in spans for event in ((s.start_s, 1, s.label), (s.end_s, -1, s.label))
    )
    by_time = ((time, list(group)) for time, group in groupby(events, key=lambda event: event[0]))
    active: Counter[str] = Counter()
    for (start_s, changes), (end_s, _) in pairwise(by_time):
        for _, change, label in changes:
            active[label] += change
            if not active[label]:
                del active[label]
        if active:
            yield start_s, end_s, active


def without_overlaps(spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """The time that has one label, and the time that has several, labelled `overlap`."""
    alone, shared = [], []
    for start_s, end_s, labels in stretches(spans):
        if len(labels) == 1:
            alone.append(Span(next(iter(labels)), start_s, end_s))
        else:
            shared.append(Span(OVERLAP, start_s, end_s))
    return merged(alone), merged(shared)


def majority(copies: list[list[Span]]) -> list[Span]:
    """The time on which more than half of the copies, each free of overlaps, give one label."""
    return merged(
        Span(label, start_s, end_s)
        for start_s, end_s, votes in stretches(span for copy in copies for span in copy)
        for label, count in votes.items()
        if count * 2 > len(copies)
    )


def agreement(first: list[Span], second: list[Span], *, until_s: float) -> float:
    """Of the time that either copy labels, the share on which both give the same label."""
    same = either = 0.0
    for start_s, end_s, votes in stretches(clipped([*first, *second], until_s)):
        either += end_s - start_s
        same += (end_s - start_s) * (max(votes.values()) == 2)
    return same / either if either else 1.0
