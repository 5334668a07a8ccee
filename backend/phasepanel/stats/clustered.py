"""Means of responses that are correlated within a reader and within a procedure."""

import math
from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from phasepanel.stats.unavailable import Unavailable

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]
Method = Literal["Clustered t", "Obuchowski–Rockette", "t over cases"]

# Below this, a standard error is rounding noise around zero.
NO_VARIATION = 1e-9


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    se: float
    df: float
    method: Method = "Clustered t"
    # How many procedures all readers read. It is known only where they all read the same.
    cases: int | None = None

    def interval(self, level: float = 0.95, *, bound: float = 1) -> tuple[float, float]:
        """The t interval, cut off at ±`bound`. No accuracy or difference of two lies beyond 1."""
        half = float(special.stdtrit(self.df, (1 + level) / 2)) * self.se
        return max(self.mean - half, -bound), min(self.mean + half, bound)

    @property
    def test(self) -> str:
        return f"{self.method}, {round(self.df, 1):g} df"

    @property
    def p(self) -> float:
        """The two-sided p value against a mean of zero."""
        return float(2 * special.stdtr(self.df, -abs(self.mean) / self.se))

    def p_equivalent(self, margin: float) -> float:
        """The larger p of the two one-sided tests that the mean lies within the margin."""
        return float(special.stdtr(self.df, (abs(self.mean) - margin) / self.se))


def mean_by_design(
    values: Sequence[float], readers: Sequence[Hashable], procedures: Sequence[Hashable]
) -> Estimate | Unavailable:
    """The pooled mean, with the uncertainty that suits who read what.

    Where every reader read every procedure, that is Obuchowski and Rockette's. With a single
    reader it comes from the procedures, and says nothing of others. Otherwise it is clustered.
    """
    panel, cases = len(set(readers)), len(set(procedures))
    if not is_crossed(set(zip(readers, procedures, strict=True))):
        return clustered_mean(values, readers, procedures)
    data = np.asarray(values, dtype=np.float64)
    cells = codes_of(readers) * cases + codes_of(procedures)
    sums, counts = (np.bincount(cells, weights).reshape(panel, cases) for weights in (data, None))
    variance, df = crossed_variance(sums, counts)
    method: Method = "Obuchowski–Rockette" if panel > 1 else "t over cases"
    return _estimate(float(data.mean()), float(variance), float(df), method, cases)


def is_crossed(cells: Set[tuple[Hashable, Hashable]]) -> bool:
    """Whether there are several procedures, and every reader has all of them."""
    readers, procedures = ({cell[side] for cell in cells} for side in (0, 1))
    return len(procedures) > 1 and len(cells) == len(readers) * len(procedures)


def crossed_variance(sums: NDArray[Any], counts: NDArray[Any]) -> tuple[Floats, Floats]:
    """The variance of a panel's mean, and Hillis's degrees of freedom.

    The last two axes are readers and cases, and each cell has the sum and the count of its values.
    """
    readers, cases = sums.shape[-2:]
    totals = counts.sum(axis=-1, keepdims=True)
    means = sums.sum(axis=-1, keepdims=True) / totals
    # Each case's share of the error of a reader's mean. Products of shares give covariances.
    shares = (sums - means * counts) / totals * math.sqrt(cases / (cases - 1))
    own = (shares**2).sum(axis=(-2, -1))
    if readers == 1:
        return own, np.full_like(own, cases - 1)
    between = (shares.sum(axis=-2) ** 2).sum(axis=-1) - own
    covariance = np.maximum(between / (readers * (readers - 1)), 0)
    spread = means.var(axis=(-2, -1), ddof=1)
    # Readers with equal means would give infinite degrees of freedom. Only the cases vary then.
    alike = spread < NO_VARIATION**2
    df = (readers - 1) * ((spread + readers * covariance) / np.where(alike, 1, spread)) ** 2
    return spread / readers + covariance, np.where(alike, cases - 1, df)


def clustered_mean(
    values: Sequence[float], readers: Sequence[Hashable], procedures: Sequence[Hashable]
) -> Estimate | Unavailable:
    """The pooled mean, with t on min(readers, procedures) - 1 degrees of freedom.

    For people against a model, a value is the reader's 0 or 1 minus the model's on the same item.
    """
    by_reader, by_procedure = codes_of(readers), codes_of(procedures)
    counts = len(set(readers)), len(set(procedures))
    if min(counts) < 2:
        return Unavailable(
            "An interval needs at least two participants and two procedures, "
            f"and has {counts[0]} and {counts[1]}."
        )
    data = np.asarray(values, dtype=np.float64)
    variance = two_way_variance((data - data.mean()) / len(data), by_reader, by_procedure)
    return _estimate(float(data.mean()), float(variance), min(counts) - 1)


def clustered_contrast(
    values: Sequence[float],
    in_first: Sequence[bool],
    readers: Sequence[Hashable],
    procedures: Sequence[Hashable],
) -> Estimate | Unavailable:
    """The mean of one set of readers minus that of the others, who may share their procedures.

    Each side has its own variance, and the smaller side sets the degrees of freedom: pooling
    would let thirty readers vouch for the precision of three.
    """
    data, first = np.asarray(values, dtype=np.float64), np.asarray(in_first, dtype=bool)
    by_reader, by_procedure = codes_of(readers), codes_of(procedures)
    sides = (first, ~first)
    fewest = min(len(np.unique(codes[s])) for codes in (by_reader, by_procedure) for s in sides)
    if fewest < 2:
        return Unavailable(
            "The test needs at least two participants and two procedures on each side."
        )
    means = [data[side].mean() for side in sides]
    shares = np.where(first, (data - means[0]) / first.sum(), (means[1] - data) / (~first).sum())
    reader, both = (
        _variance(shares[first], codes[first]) + _variance(shares[~first], codes[~first])
        for codes in (by_reader, cells_of(by_reader, by_procedure))
    )
    variance = _largest(reader, _variance(shares, by_procedure), both)
    return _estimate(float(means[0] - means[1]), float(variance), fewest - 1)


def two_way_variance(shares: Floats, readers: Codes, procedures: Codes) -> Floats:
    """The variance of a mean from each value's share of its error, along the last axis."""
    clusterings = (readers, procedures, cells_of(readers, procedures))
    return _largest(*(_variance(shares, codes) for codes in clusterings))


def _largest(reader: Floats, procedure: Floats, both: Floats) -> Floats:
    # The usual two-way sum alone can fall below either part, even below zero, with few clusters.
    largest: Floats = np.max([reader + procedure - both, reader, procedure], axis=0)
    return largest


def _variance(shares: Floats, clusters: Codes) -> Floats:
    order = np.argsort(clusters, kind="stable")
    _, starts = np.unique(clusters[order], return_index=True)
    sums = np.add.reduceat(shares[..., order], starts, axis=-1)
    variance: Floats = (sums**2).sum(axis=-1) * len(starts) / (len(starts) - 1)
    return variance


def _estimate(
    mean: float,
    variance: float,
    df: float,
    method: Method = "Clustered t",
    cases: int | None = None,
) -> Estimate | Unavailable:
    se = math.sqrt(variance)
    if se < NO_VARIATION:
        return Unavailable(
            "Every participant and procedure gave the same result, so its uncertainty is unknown."
        )
    return Estimate(mean, se, df, method, cases)


def cells_of(readers: Codes, procedures: Codes) -> Codes:
    """A number for each pair of a reader and a procedure."""
    cells: Codes = readers * (procedures.max() + 1) + procedures
    return cells


def codes_of(ids: Sequence[Hashable]) -> Codes:
    """The ids as numbers from 0, in the order in which they first come."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in ids], dtype=np.int64)
