"""Rank tests that stay exact with ties and zeros, which scores out of 17 are full of."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from phasepanel.stats.unavailable import Unavailable

Alternative = Literal["two-sided", "greater"]

# Counting takes the third and fourth power of these sizes, beyond which the normal curve is close.
EXACT_SIGNED_RANKS = 400
EXACT_RANK_SUM = 120


@dataclass(frozen=True, slots=True)
class RankTest:
    """The result of a Wilcoxon, Mann-Whitney or Spearman test.

    `statistic` is W+, U or rho, over `n` values (Wilcoxon: those that are not zero).
    """

    statistic: float
    p: float
    n: int
    method: Literal["exact", "asymptotic"]


def wilcoxon(
    differences: Sequence[float],
    *,
    alternative: Alternative = "two-sided",
    exact_up_to: int = EXACT_SIGNED_RANKS,
) -> RankTest | Unavailable:
    """The signed-rank test with zeros dropped; when asymptotic, without continuity correction."""
    values = _tie_safe(differences)
    if len(values) < 2:
        return Unavailable(f"The test needs at least two participants, and has {len(values)}.")
    values = values[values != 0]
    if len(values) == 0:
        return Unavailable("Every difference is zero, so there is nothing to rank.")
    ranks = _doubled_ranks(np.abs(values))
    positive, total = int(ranks[values > 0].sum()), int(ranks.sum())
    # The null distribution is symmetric, so either tail is a lower tail.
    bound = total - positive if alternative == "greater" else min(positive, total - positive)
    exact = len(values) <= exact_up_to
    if exact:
        chances = np.zeros(bound + 1)
        chances[0] = 1
        for rank in ranks:
            chances[rank:] += chances[:-rank]
            chances /= 2
        tail = chances.sum()
    else:
        tail = special.ndtr((2 * bound - total) / np.linalg.norm(ranks))
    p = min(1.0, float(tail if alternative == "greater" else 2 * tail))
    return RankTest(positive / 2, p, len(values), "exact" if exact else "asymptotic")


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> RankTest | Unavailable:
    """The two-sided Mann-Whitney test, with the first group's U.

    When asymptotic, it is corrected for ties and continuity.
    """
    m, n = len(first), len(first) + len(second)
    if min(m, n - m) < 2:
        return Unavailable(
            f"The test needs at least two participants on each side, and has {m} and {n - m}."
        )
    ranks = doubled_ranks_of([*first, *second])
    if np.ptp(ranks) == 0:
        return Unavailable("Every participant has the same value, so there is nothing to rank.")
    rank_sum = int(ranks[:m].sum())
    distance = abs(rank_sum - m * (n + 1))
    u = (rank_sum - m * (m + 1)) / 2
    if n > EXACT_RANK_SUM:
        sd = math.sqrt(m * (n - m) / n * ranks.var(ddof=1))
        return RankTest(u, min(1.0, float(2 * special.ndtr((1 - distance) / sd))), n, "asymptotic")
    size = min(m, n - m)
    ways = np.zeros((size + 1, np.sort(ranks)[-size:].sum() + 1))  # [members, their rank sum]
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank]
    extreme = np.abs(np.arange(ways.shape[1]) - size * (n + 1)) >= distance
    return RankTest(u, min(1.0, float(ways[size, extreme].sum() / ways[size].sum())), n, "exact")


def spearman(x: Sequence[float], y: Sequence[float]) -> RankTest | Unavailable:
    """Spearman's rank correlation, with a two-sided p from the t distribution."""
    n = len(x)
    if n < 3:
        return Unavailable(f"A correlation needs at least three participants, and has {n}.")
    ranks = [doubled_ranks_of(values) for values in (x, y)]
    if any(np.ptp(side) == 0 for side in ranks):
        return Unavailable("One of the two measures is the same for every participant.")
    rho = statistics.correlation(ranks[0].tolist(), ranks[1].tolist())
    p = special.betainc(n / 2 - 1, 0.5, max(0.0, 1 - rho**2))
    # The t curve gives p = 0 to three points in a row. No p can be under the chance of the
    # observed pairing itself, or its mirror image.
    orders = max(special.gammaln(np.bincount(side) + 1).sum() for side in ranks)
    least = 2 * math.exp(orders - math.lgamma(n + 1))
    return RankTest(rho, min(1.0, float(max(p, least))), n, "asymptotic")


def doubled_ranks_of(values: Sequence[float]) -> NDArray[np.int64]:
    """Twice the mid-ranks, with scores that differ only by rounding tied."""
    return _doubled_ranks(_tie_safe(values))


def _tie_safe(values: Sequence[float]) -> NDArray[np.float64]:
    """The values rounded, so that equal scores tie.

    As floats, 5/17 - 4/17 and 9/17 - 8/17 differ in the last bit, which would break the tie.
    """
    return np.asarray(values, dtype=np.float64).round(9)


def _doubled_ranks(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Twice the mid-ranks, which are whole numbers."""
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks: NDArray[np.int64] = (2 * ties.cumsum() - ties + 1)[which]
    return ranks
