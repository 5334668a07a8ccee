"""Adjusted p values for a family of tests.

A test that could not be computed is None. It stays in the family, so that an empty group does not
make the other tests easier to pass than was planned.
"""

from collections.abc import Sequence


def bonferroni(ps: Sequence[float | None]) -> list[float | None]:
    return [None if p is None else min(1.0, p * len(ps)) for p in ps]


def holm(ps: Sequence[float | None]) -> list[float | None]:
    adjusted: list[float | None] = [None] * len(ps)
    highest = 0.0
    for step, (p, i) in enumerate(sorted((p, i) for i, p in enumerate(ps) if p is not None)):
        highest = max(highest, min(1.0, p * (len(ps) - step)))
        adjusted[i] = highest
    return adjusted


def holm_levels(ps: Sequence[float | None], alpha: float) -> list[float | None]:
    """The level that each test's own p must lie under for Holm's procedure to pass it.

    The procedure ends at the first test that fails. All later ones fail at that test's level.
    """
    passed = [p for p, q in zip(ps, holm(ps), strict=True) if p is not None and (q or 0) < alpha]
    return [
        None if p is None else alpha / (len(ps) - sum(other < p for other in passed)) for p in ps
    ]
