"""Balanced accuracy and weighted F1 of two sides that answered the same items, with intervals."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from phasepanel.stats.clustered import Floats, codes_of
from phasepanel.stats.jackknife import Pooled, Statistic, jackknife


class Sides(NamedTuple):
    first: Pooled
    second: Pooled
    # The first minus the second.
    difference: Pooled


def balanced_accuracy_and_f1(
    true: Sequence[Hashable],
    first: Sequence[Hashable],
    second: Sequence[Hashable],
    readers: Sequence[Hashable],
    procedures: Sequence[Hashable],
) -> tuple[Sides, Sides]:
    """The values are those of `metrics.scores`. An answer of None is wrong."""
    truth, *answers = codes_of([*true, *first, *second]).reshape(3, -1)
    labels = np.arange(truth.max() + 1)
    occurs = truth[:, None] == labels
    chosen = [side[:, None] == labels for side in answers]
    # By answer and side: whether each label was true, was chosen, and was both.
    marks = [np.stack([occurs, own, occurs & own], axis=1) for own in chosen]
    parts = np.stack(marks, axis=1, dtype=np.float64)

    def sides(score: Statistic) -> Sides:
        def pooled(statistic: Statistic, lowest: float = 0) -> Pooled:
            return jackknife(parts, statistic, procedures, readers, within=(lowest, 1))

        return Sides(
            pooled(lambda sums: score(sums[:, 0])),
            pooled(lambda sums: score(sums[:, 1])),
            pooled(lambda sums: score(sums[:, 0]) - score(sums[:, 1]), -1),
        )

    return sides(_balanced_accuracy), sides(_weighted_f1)


def _balanced_accuracy(sums: Floats) -> Floats:
    support, _, right = sums.swapaxes(0, 1)
    score: Floats = (right / np.maximum(support, 1)).sum(axis=1) / (support > 0).sum(axis=1)
    return score


def _weighted_f1(sums: Floats) -> Floats:
    support, chosen, right = sums.swapaxes(0, 1)
    f1 = 2 * right / np.maximum(support + chosen, 1)
    score: Floats = (f1 * support).sum(axis=1) / support.sum(axis=1)
    return score
