"""Whether surer answers are right more often."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from phasepanel.stats.clustered import Estimate, clustered_mean
from phasepanel.stats.jackknife import Pooled, jackknife
from phasepanel.stats.unavailable import Unavailable

PROBABILITY_BINS = 10


@dataclass(frozen=True, slots=True)
class Bin:
    """The answers given with about the same confidence, and how often they were right.

    `stated` is a confidence level or a mean probability. The 95% interval is clustered.
    """

    stated: float
    n: int
    accuracy: float
    interval: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Calibration:
    """How well a model's probabilities match its accuracy.

    The expected calibration error and the Brier score are those of the chosen phase.
    """

    bins: list[Bin]
    expected_error: Pooled
    brier: Pooled


def accuracy_by_confidence(
    confidence: Sequence[int],
    correct: Sequence[int],
    readers: Sequence[Hashable],
    procedures: Sequence[Hashable],
) -> list[Bin] | Unavailable:
    """People's accuracy at each level of confidence.

    A scale of 1 to 5 is no probability, so people get a curve and no calibration error.
    """
    if len(confidence) == 0:
        return Unavailable("No answer has a confidence rating.")
    return _bins(confidence, confidence, correct, readers, procedures)


def model_calibration(
    probability: Sequence[float], correct: Sequence[int], procedures: Sequence[Hashable]
) -> Calibration | Unavailable:
    """A model's calibration, over ten bins of probability of equal width."""
    if len(probability) == 0:
        return Unavailable("The predictions come without probabilities.")
    keys = [min(int(p * PROBABILITY_BINS), PROBABILITY_BINS - 1) for p in probability]
    bins = _bins(keys, probability, correct, procedures, procedures)
    errors = np.subtract(probability, correct, dtype=np.float64)
    # For each item: 1, its squared error, and its error in the place of its bin.
    parts = np.column_stack(
        [np.ones_like(errors), errors**2, np.eye(PROBABILITY_BINS)[keys] * errors[:, None]]
    )
    return Calibration(
        bins,
        jackknife(parts, lambda sums: np.abs(sums[:, 2:]).sum(axis=1) / sums[:, 0], procedures),
        jackknife(parts, lambda sums: sums[:, 1] / sums[:, 0], procedures),
    )


def _bins(
    keys: Sequence[int],
    stated: Sequence[float],
    correct: Sequence[int],
    readers: Sequence[Hashable],
    procedures: Sequence[Hashable],
) -> list[Bin]:
    members = defaultdict(list)
    for key, *row in zip(keys, stated, correct, readers, procedures, strict=True):
        members[key].append(row)
    bins = []
    for key in sorted(members):
        sureness, right, by_reader, by_procedure = zip(*members[key], strict=True)
        estimate = clustered_mean(right, by_reader, by_procedure)
        interval = None
        if isinstance(estimate, Estimate):
            low, high = estimate.interval()
            interval = max(low, 0.0), high
        bins.append(Bin(fmean(sureness), len(right), fmean(right), interval))
    return bins
