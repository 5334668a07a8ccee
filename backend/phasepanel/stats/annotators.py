"""How well annotators' timelines agree: second by second, and at the changes of phase."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from phasepanel.stats.clustered import Codes, Floats
from phasepanel.stats.grouping import grouped
from phasepanel.stats.jackknife import Pooled, jackknife


def over_procedures(
    totals: Sequence[Floats],
    statistic: Callable[[Floats], float],
    *,
    within: tuple[float, float] = (0, 1),
) -> Pooled:
    """The statistic of the procedures' summed totals, with a jackknife t interval.

    The seconds of one procedure are far from independent, so whole procedures are left out in turn.
    """
    parts = np.array([each for each in totals if each.any()], dtype=np.float64)
    return jackknife(
        parts, lambda sums: np.array([*map(statistic, sums)]), range(len(parts)), within=within
    )


def ratio(totals: Floats) -> float:
    """The first of two totals over the second."""
    return float(totals[0] / totals[1])


def cross_table(first: Codes, second: Codes, *, phases: int) -> Floats:
    """Seconds, counted by the phase that each of two annotators gives them.

    The code `phases` stands for no phase. Seconds that neither labels are left out.
    """
    size = phases + 1
    table = np.bincount(first * size + second, minlength=size**2).reshape(size, size)
    table[phases, phases] = 0
    return table.astype(np.float64)


def agreement(table: Floats) -> float:
    """The share of a cross table's seconds on which both give the same phase."""
    return float(np.trace(table) / table.sum())


def labelled_by_one(table: Floats) -> float:
    """The share of a cross table's seconds that only one of the two gives a phase."""
    return float((table[-1].sum() + table[:, -1].sum()) / table.sum())


def cohen(table: Floats) -> float:
    """Cohen's kappa of a cross table. It is NaN if both only ever give one and the same phase."""
    chance = float(table.sum(axis=0) @ table.sum(axis=1) / table.sum() ** 2)
    return (agreement(table) - chance) / (1 - chance) if chance < 1 else math.nan


class Transition(NamedTuple):
    """One phase begins after another, `at_s`. The two together last from `from_s` until `to_s`."""

    before: str
    after: str
    at_s: float
    from_s: float
    to_s: float


def transitions(segments: Iterable[tuple[str, float, float]]) -> list[Transition]:
    """The changes of phase among segments (phase, start, end) that are in order of time.

    A pause within one phase is no change. After a pause, the new phase's start is the change.
    """
    runs = []
    for phase, parts in groupby(segments, key=lambda segment: segment[0]):
        own = list(parts)
        runs.append((phase, own[0][1], own[-1][2]))
    return [Transition(a[0], b[0], b[1], a[1], b[2]) for a, b in pairwise(runs)]


class Boundary(NamedTuple):
    """A change to `phase`, and how far apart two annotators put it. None if only one has it."""

    phase: str
    apart_s: float | None


def boundaries(first: Sequence[Transition], second: Sequence[Transition]) -> list[Boundary]:
    """Two annotators' transitions, matched one to one and nearest first, and those left over.

    Two match only if they lead from the same phase to the same phase, and if the time that those
    phases take for one annotator overlaps the time that they take for the other.
    """
    by_phases = grouped(second, lambda one: (one.before, one.after))
    candidates = []
    for one in first:
        alike = by_phases.get((one.before, one.after), [])
        start = bisect_right(alike, one.from_s, key=lambda other: other.to_s)
        stop = bisect_left(alike, one.to_s, key=lambda other: other.from_s)
        candidates += [(abs(one.at_s - other.at_s), one, other) for other in alike[start:stop]]
    ours, theirs, found = set(first), set(second), []
    for apart_s, one, other in sorted(candidates):
        if one in ours and other in theirs:
            ours.remove(one)
            theirs.remove(other)
            found.append(Boundary(one.after, apart_s))
    return found + [Boundary(one.after, None) for one in sorted([*ours, *theirs])]
