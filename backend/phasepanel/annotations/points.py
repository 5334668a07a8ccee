"""Rows with one time each, kept as runs, and the spans that they make."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from phasepanel.annotations.annotation import Mark
from phasepanel.annotations.option_names import option_values
from phasepanel.annotations.options import Shape
from phasepanel.annotations.problems import MAX_SPANS_PER_FILE
from phasepanel.errors import UserError

# Rounded timestamps and every-second frames of 29.97 fps wobble; a missing row doubles the step.
WOBBLE = 1.5


@dataclass(slots=True)
class Run:
    """Evenly spaced rows of one label. Keeping runs instead of rows saves memory."""

    label: str
    first: float
    last: float
    rows: int
    row: int

    @property
    def step(self) -> float:
        return (self.last - self.first) / (self.rows - 1)

    def times(self) -> Iterator[float]:
        yield self.first
        yield from (round(self.first + i * self.step, 9) for i in range(1, self.rows))


def add_row(runs: list[Run], label: str, time: float, row: int) -> bool:
    """Extend the last run by this row or begin a new run, and return whether it began one."""
    if runs and (run := runs[-1]).label == label and (delta := time - run.last) > 0:
        step = (run.last - run.first) / (run.rows - 1) if run.rows > 1 else delta
        if step < delta * WOBBLE and delta < step * WOBBLE:
            run.last = time
            run.rows += 1
            return False
    runs.append(Run(label, time, time, 1, row))
    return True


def in_order(runs: list[Run]) -> list[Run]:
    if sum(run.rows for run in runs) > MAX_SPANS_PER_FILE:
        raise UserError("the rows are out of order, and too many to sort here. Sort them by time.")
    ordered: list[Run] = []
    rows = ((time, run.label, run.row + i) for run in runs for i, time in enumerate(run.times()))
    for time, label, row in sorted(rows):
        if not ordered or (ordered[-1].last, ordered[-1].label) != (time, label):
            add_row(ordered, label, time, row)
    return ordered


def usual_step(series: Iterable[list[Run]]) -> float | None:
    """The median distance between rows."""
    steps = sorted(_steps(series))
    remaining = sum(count for _, count in steps) / 2
    for step, count in steps:
        remaining -= count
        if remaining <= 0:
            return round(step, 9)
    return None


def detect_shape(series: Collection[list[Run]], *, per_second: float, named_start: bool) -> Shape:
    """Whether the table has a row per frame or a row per change.

    Rows per frame are evenly spaced and repeat their label; rows per change do neither.
    """
    step = usual_step(series)
    if step is None:
        return Shape.CHANGES
    steps = list(_steps(series))
    total = sum(count for _, count in steps)
    even = sum(count for other, count in steps if abs(other - step) <= 0.05 * step)
    changes = sum(a.label != b.label for runs in series for a, b in pairwise(runs))
    repeats = total - changes
    is_even = even >= 0.8 * total and total > 1
    is_close = step <= 1 or step / per_second <= 1.01
    if is_close and (is_even or repeats or not named_start):
        return Shape.FRAMES
    if (is_even and repeats) or (even > total / 2 and repeats > max(changes, 2)):
        return Shape.FRAMES
    if not named_start and (repeats > max(changes, 2) or (is_even and step / per_second <= 2)):
        raise UserError(
            "a row could be one frame or the start of a phase. "
            f"Give {option_values(shape=Shape.FRAMES)} if each row lasts one step, "
            f"or {option_values(shape=Shape.CHANGES)} if it lasts until the next row."
        )
    return Shape.CHANGES


def change_marks(runs: list[Run]) -> list[Mark]:
    ends = [*(run.first for run in runs[1:]), math.inf]
    pairs = zip(runs, ends, strict=True)
    return [Mark(run.label, run.first, end, run.row) for run, end in pairs if end > run.first]


def frame_marks(runs: list[Run], step: float) -> list[Mark]:
    """The spans of a table with a row per frame.

    A row lasts until the next, or for one step where the next rows are missing.
    """
    stretches: list[Mark] = []
    for run in runs:
        if run.rows > 1 and run.step >= step * WOBBLE:
            stretches += [Mark(run.label, t, t, run.row + i) for i, t in enumerate(run.times())]
        else:
            stretches.append(Mark(run.label, run.first, run.last, run.row))
        if len(stretches) > MAX_SPANS_PER_FILE:
            raise UserError(
                f"the rows are too unevenly spaced. Give {option_values(shape=Shape.CHANGES)}."
            )
    following = [*(mark.start for mark in stretches[1:]), math.inf]
    marks = [
        mark._replace(end=then if then - mark.end < step * WOBBLE else round(mark.end + step, 9))
        for mark, then in zip(stretches, following, strict=True)
    ]
    return [mark for mark in marks if mark.end > mark.start]


def _steps(series: Iterable[list[Run]]) -> Iterator[tuple[float, int]]:
    for runs in series:
        yield from ((run.step, run.rows - 1) for run in runs if run.rows > 1)
        yield from ((b.first - a.last, 1) for a, b in pairwise(runs) if b.first > a.last)
