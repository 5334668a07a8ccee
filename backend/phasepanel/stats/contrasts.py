"""Tests between two conditions, or between two sets of readers.

They are rank tests where each reader has procedures of their own. Rank tests cannot allow for
procedures that readers share, so there they are t tests over readers and procedures.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from phasepanel.stats.clustered import Estimate, clustered_contrast, mean_by_design
from phasepanel.stats.ranks import RankTest, mann_whitney, wilcoxon
from phasepanel.stats.unavailable import Unavailable

# A reader and a procedure.
Cell = tuple[Hashable, Hashable]
# The values, such as scores of 0 or 1, that each reader has on each procedure.
Values = Mapping[Cell, Sequence[float]]


@dataclass(frozen=True)
class Contrast:
    """Each reader's mean on two sides, and how the second side differs from the first."""

    first: Sequence[float]
    second: Sequence[float]
    is_paired: bool
    # Second minus first, or None if a side is empty.
    difference: float | None
    # Gives the difference its interval.
    estimate: Estimate | Unavailable
    # Gives it its p value: the estimate again, or a rank test.
    result: Estimate | RankTest | Unavailable

    @property
    def test(self) -> str | None:
        if isinstance(self.result, RankTest):
            name = "Wilcoxon" if self.is_paired else "Mann–Whitney"
            return name if self.result.method == "exact" else f"{name}, asymptotic"
        return self.result.test if isinstance(self.result, Estimate) else None


def values_by_cell(rows: Iterable[tuple[Hashable, Hashable, float | None]]) -> Values:
    """Gather rows of a reader, a procedure and a value. A value of None is left out."""
    cells: dict[Cell, list[float]] = {}
    for reader, procedure, value in rows:
        if value is not None:
            cells.setdefault((reader, procedure), []).append(value)
    return cells


def is_shared(cells: Collection[Cell]) -> bool:
    """Whether any procedure has two readers."""
    return len({procedure for _, procedure in cells}) < len(set(cells))


def contrast(first: Values, second: Values, *, shared: bool) -> Contrast:
    """Paired if some reader has a procedure on both sides, and otherwise unpaired."""
    test = unpaired if first.keys().isdisjoint(second) else paired
    return test(first, second, shared=shared)


def paired(first: Values, second: Values, *, shared: bool) -> Contrast:
    """Compare readers with themselves, on the procedures that they have on both sides."""
    cells = [cell for cell in second if cell in first]
    before, after = (
        _reader_means({cell: side[cell] for cell in cells}) for side in (first, second)
    )
    gains = [fmean(second[cell]) - fmean(first[cell]) for cell in cells]
    estimate = mean_by_design(gains, *_clusters(cells))
    by_rank = not shared and (len(before) > 1 or len(cells) < 2)
    ranked = [b - a for a, b in zip(before, after, strict=True)]
    result = wilcoxon(ranked) if by_rank else estimate
    return Contrast(before, after, True, fmean(gains) if gains else None, estimate, result)


def unpaired(first: Values, second: Values, *, shared: bool) -> Contrast:
    """Compare different readers, or different procedures of a single reader."""
    before, after = ([fmean(values) for values in side.values()] for side in (first, second))
    is_second = [False] * len(before) + [True] * len(after)
    readers, procedures = _clusters([*first, *second])
    is_one = bool(before and after) and len(set(readers)) == 1
    units = procedures if is_one else readers
    estimate = clustered_contrast(before + after, is_second, units, procedures)
    if is_one and isinstance(estimate, Estimate):
        estimate = replace(estimate, method="t over cases", cases=len(procedures))
    a, b = _reader_means(first), _reader_means(second)
    difference = fmean(after) - fmean(before) if a and b else None
    result = estimate if shared or is_one else mann_whitney(a, b)
    return Contrast(a, b, False, difference, estimate, result)


def _reader_means(values: Values) -> list[float]:
    pooled: dict[Hashable, list[float]] = {}
    for (reader, _), own in values.items():
        pooled.setdefault(reader, []).extend(own)
    return [fmean(own) for own in pooled.values()]


def _clusters(cells: Sequence[Cell]) -> tuple[list[Hashable], list[Hashable]]:
    return [reader for reader, _ in cells], [procedure for _, procedure in cells]
