"""Dividing answers into levels that are large enough to show, and testing whether those differ."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import combinations
from statistics import median_low
from typing import TypeVar

from phasepanel.stats.clustered import Estimate, clustered_contrast
from phasepanel.stats.unavailable import Unavailable

T = TypeVar("T")

MOST_LEVELS = 8
# A value with its reader and its procedure.
Observation = tuple[float, Hashable, Hashable]


def pool_small(
    levels: Mapping[str, Sequence[T]], is_large: Callable[[Sequence[T]], bool]
) -> tuple[dict[str, Sequence[T]], list[T]]:
    """The largest levels that may stand alone, in their order, and all the others' members.

    A rest that is too small could be worked out from the total, so it takes the next smallest
    level with it.
    """
    kept = [name for name, members in levels.items() if is_large(members)]
    kept = sorted(kept, key=lambda name: -len(levels[name]))[:MOST_LEVELS]
    rest = [member for name, members in levels.items() if name not in kept for member in members]
    if kept and rest and not is_large(rest):
        rest += levels[kept.pop()]
    return {name: members for name, members in levels.items() if name in kept}, rest


def halved(values: Mapping[str, str]) -> dict[str, str] | None:
    """Each value's side of their median, if they are numbers and too many to be levels."""
    try:
        numbers = {key: float(value) for key, value in values.items()}
    except ValueError:
        return None
    if len(set(numbers.values())) <= MOST_LEVELS or not all(map(math.isfinite, numbers.values())):
        return None
    middle = median_low(numbers.values())
    by_size = sorted(numbers, key=numbers.__getitem__)
    return {key: f"{'Over' if numbers[key] > middle else 'Up to'} {middle:g}" for key in by_size}


def p_levels_differ(levels: Sequence[Sequence[Observation]]) -> float | Unavailable:
    """The p value against all levels having one mean.

    It is the smallest of the clustered tests between two levels, times their number. Unlike an F
    test, that holds however the levels share readers and procedures.
    """
    found = []
    for first, second in combinations(levels, 2):
        values, readers, procedures = zip(*first, *second, strict=True)
        sides = [True] * len(first) + [False] * len(second)
        found.append(clustered_contrast(values, sides, readers, procedures))
    if tested := [each.p for each in found if isinstance(each, Estimate)]:
        return min(1.0, min(tested) * len(found))
    reasons = (each for each in found if isinstance(each, Unavailable))
    return next(reasons, Unavailable("Fewer than two levels were stated."))
