"""Tests between conditions and between sets of readers.

They are rank tests, or t tests clustered by reader and by procedure where readers share procedures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from phasepanel.analysis.study_data import Reader, StudyData
from phasepanel.stats.clustered import Estimate, clustered_contrast, clustered_mean
from phasepanel.stats.ranks import RankTest, mann_whitney, wilcoxon
from phasepanel.stats.unavailable import Unavailable


@dataclass(frozen=True)
class Contrast:
    """Two sets of per-participant values, and the test of the second against the first."""

    first: Sequence[float]
    second: Sequence[float]
    is_paired: bool
    result: Estimate | RankTest | Unavailable


def paired(data: StudyData, first: Sequence[Reader], second: Sequence[Reader]) -> Contrast:
    """Compare the accuracy of the participants who are on both sides."""
    earlier = {reader.person.id: reader for reader in first}
    second = [reader for reader in second if reader.person.id in earlier]
    before = [earlier[reader.person.id].accuracy for reader in second]
    after = [reader.accuracy for reader in second]
    gains = [b - a for a, b in zip(before, after, strict=True)]
    if data.shares_procedures:
        return Contrast(before, after, True, clustered_mean(gains, *_clusters(second)))
    return Contrast(before, after, True, wilcoxon(gains))


def unpaired(
    data: StudyData, first: Sequence[Reader], second: Sequence[Reader], measure: str = "accuracy"
) -> Contrast:
    """Compare different participants on one of a `Reader`'s measures."""
    rated = [[r for r in side if getattr(r, measure) is not None] for side in (first, second)]
    a, b = ([getattr(reader, measure) for reader in side] for side in rated)
    if not data.shares_procedures:
        return Contrast(a, b, False, mann_whitney(a, b))
    is_second = [False] * len(a) + [True] * len(b)
    result = clustered_contrast(a + b, is_second, *_clusters(rated[0] + rated[1]))
    return Contrast(a, b, False, result)


def _clusters(readers: Sequence[Reader]) -> tuple[list[str], list[str | None]]:
    return [r.person.id for r in readers], [r.person.procedure for r in readers]
