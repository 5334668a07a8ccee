"""Spearman's correlation over readers, with an interval that agrees with its test."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

from scipy import special

from phasepanel.stats.clustered import NO_VARIATION, Estimate, clustered_mean
from phasepanel.stats.contrasts import is_shared
from phasepanel.stats.ranks import doubled_ranks_of, spearman
from phasepanel.stats.unavailable import Unavailable


@dataclass(frozen=True, slots=True)
class Correlation:
    """The 95% interval excludes zero exactly if p is under 0.05. Some data give none."""

    rho: float
    p: float
    low: float | None = None
    high: float | None = None


def correlation(
    x: Sequence[float], y: Sequence[float], procedures: Sequence[Collection[Hashable]]
) -> Correlation | Unavailable:
    """Of two values for each reader. `procedures` are those that each one read.

    Where some readers share procedures and others do not, a clustered test is made as well, and
    the larger p and the wider ends count. Procedures that all read raise or lower all alike.
    """
    if isinstance(test := spearman(x, y), Unavailable):
        return test
    rho, p = test.statistic, test.p
    if 1 - abs(rho) < NO_VARIATION:
        return Correlation(rho, p)
    z = math.atanh(rho)
    low, high = (_end(z, side, len(x)) for side in (-1, 1))
    cells = [(reader, each) for reader, own in enumerate(procedures) for each in own]
    if is_shared(cells) and len({frozenset(own) for own in procedures}) > 1:
        influence = _influence(x, y, rho)
        found = clustered_mean([influence[r] for r, _ in cells], *zip(*cells, strict=True))
        if isinstance(found, Estimate):
            clustered = Estimate(z, found.se / (1 - rho**2), found.df)
            ends = clustered.interval(bound=math.inf)
            p, low, high = max(p, clustered.p), min(low, ends[0]), max(high, ends[1])
    if (low > 0 or high < 0) != (p < 0.05):  # So few readers that p is at its least.
        return Correlation(rho, p)
    return Correlation(rho, p, math.tanh(low), math.tanh(high))


def _end(z: float, side: int, n: int) -> float:
    """An end on Fisher's scale, where the t test's critical rho is the half-width around zero.

    Elsewhere that grows by Bonett and Wright's factor for Spearman's rho.
    """
    half, end = math.asinh(special.stdtrit(n - 2, 0.975) / math.sqrt(n - 2)), z
    for _ in range(30):
        end = z + side * half * math.sqrt(1 + math.tanh(end) ** 2 / 2)
    return end


def _influence(x: Sequence[float], y: Sequence[float], rho: float) -> list[float]:
    """Each reader's influence on the correlation of the ranks."""
    u, v = ((r - r.mean()) / r.std() for r in map(doubled_ranks_of, (x, y)))
    values: list[float] = (u * v - rho * (u**2 + v**2) / 2).tolist()
    return values
