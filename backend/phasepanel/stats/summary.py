"""Means with their uncertainty: over participants, folds, videos or procedures."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from phasepanel.stats.unavailable import Unavailable


@dataclass(frozen=True, slots=True)
class Summary:
    """The mean of `n` values, with their spread.

    The sample SD and the standard error are in the mean's unit, and None for a single value.
    """

    n: int
    mean: float
    sd: float | None
    se: float | None


def summarise(values: Sequence[float]) -> Summary | Unavailable:
    n = len(values)
    if n == 0:
        return Unavailable("There are no values to average.")
    mean = statistics.fmean(values)
    if n == 1:
        return Summary(n, mean, None, None)
    sd = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (n - 1))
    return Summary(n, mean, sd, sd / math.sqrt(n))
