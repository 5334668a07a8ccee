"""What the spans of one table, taken together, say about how to read them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from phasepanel.annotations.annotation import Mark


def ends_look_included(series: Iterable[list[Mark]]) -> bool:
    """Whether most spans start at one more than the end of another, and none just at it."""
    joins = stepped = 0
    for marks in series:
        ends = {mark.end for mark in marks}
        if any(mark.start in ends and mark.start != mark.end for mark in marks):
            return False
        joins += len(marks) - 1
        stepped += sum(mark.start.is_integer() and mark.start - 1 in ends for mark in marks)
    return stepped * 2 > joins


def self_overlaps(marks: list[Mark]) -> Iterator[int]:
    """The rows in which a phase overlaps itself, the sign of several videos in one table."""
    for a, b in pairwise(sorted(marks)):
        if a.label == b.label and b.start < a.end and a[:3] != b[:3]:
            yield b.row
