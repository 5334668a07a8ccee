"""Intervals for statistics that are no means, by leaving out whole procedures and readers."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from phasepanel.stats.clustered import NO_VARIATION, Codes, Estimate, Floats, cells_of, codes_of

# Takes summed totals, one set for each entry of the first axis, and gives a number for each.
Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True, slots=True)
class Pooled:
    """A statistic of all procedures together, with its 95% interval if their spread shows one."""

    value: float | None
    low: float | None = None
    high: float | None = None


def jackknife(
    parts: Floats,
    statistic: Statistic,
    procedures: Sequence[Hashable],
    readers: Sequence[Hashable] | None = None,
    *,
    within: tuple[float, float] = (0, 1),
    lost_with_reader: Floats | None = None,
) -> Pooled:
    """The statistic of the summed parts, each of which is from a procedure and perhaps a reader.

    The variance is V_procedure plus whatever V_reader has beyond V_both, on Satterthwaite's degrees
    of freedom. `lost_with_reader` is what the sum loses with each part's reader, if that is not the
    part itself. Readers add nothing where the statistic cannot do without one of them.
    """
    whole = parts.sum(axis=0, keepdims=True)

    def variance(lost: Floats, clusters: Codes) -> float:
        order = np.argsort(clusters, kind="stable")
        _, starts = np.unique(clusters[order], return_index=True)
        without = statistic(whole - np.add.reduceat(lost[order], starts))
        return float((len(starts) - 1) * without.var())

    with np.errstate(divide="ignore", invalid="ignore"):
        if not (len(parts) and math.isfinite(value := float(statistic(whole)[0]))):
            return Pooled(None)
        by_procedure = codes_of(procedures)
        if not (df := float(by_procedure.max())):
            return Pooled(value)
        total = own = variance(parts, by_procedure)
        if readers is not None and (others := float((by_reader := codes_of(readers)).max())):
            lost = parts if lost_with_reader is None else lost_with_reader
            theirs = variance(lost, by_reader)
            beyond = theirs - variance(lost, cells_of(by_reader, by_procedure))
            if beyond > NO_VARIATION**2:
                total += beyond
                df = max(total**2 / (own**2 / df + theirs**2 / others), min(df, others))
    if not NO_VARIATION**2 < total < math.inf:
        return Pooled(value)
    low, high = Estimate(value, math.sqrt(total), df).interval(bound=math.inf)
    return Pooled(value, max(low, within[0]), min(high, within[1]))
