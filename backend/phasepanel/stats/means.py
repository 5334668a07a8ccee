"""Shares and mean errors over trials, each with the interval that suits who read what."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

from phasepanel.stats.clustered import Estimate, mean_by_design


class Placed(Protocol):
    """A trial, or anything else that is from one reader and one procedure."""

    @property
    def reader(self) -> str: ...

    @property
    def procedure(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Mean:
    """The pooled mean of `n` values that are never negative, with its 95% interval.

    There is no mean of nothing, and no interval where the data do not show their uncertainty.
    """

    n: int
    mean: float | None
    low: float | None = None
    high: float | None = None


def mean_of(values: Iterable[tuple[Placed, float | None]], *, most: float = 1) -> Mean:
    """The mean of values from 0 to `most`, each given with its trial. None is left out."""
    if not (rows := [(float(v), t.reader, t.procedure) for t, v in values if v is not None]):
        return Mean(0, None)
    numbers, readers, procedures = zip(*rows, strict=True)
    estimate = mean_by_design(numbers, readers, procedures)
    if not isinstance(estimate, Estimate):
        return Mean(len(rows), fmean(numbers))
    low, high = estimate.interval(bound=most)
    return Mean(len(rows), estimate.mean, max(low, 0.0), high)
