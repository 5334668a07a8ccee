"""Agreement between readers who answered the same items.

Each coefficient is a function of totals that add up over items, so that the jackknife can leave
out a procedure or a reader by subtraction.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from phasepanel.stats.clustered import Floats, codes_of
from phasepanel.stats.jackknife import Pooled, Statistic, jackknife
from phasepanel.stats.unavailable import Unavailable

TOO_FEW = "Agreement needs at least two items that several participants answered."
ALL_ALIKE = "Every answer is the same, so chance alone explains agreement."


class Rating(NamedTuple):
    """One reader's answer to one item."""

    reader: Hashable
    procedure: Hashable
    item: Hashable
    answer: Any


@dataclass(frozen=True, slots=True)
class Agreement:
    """Fleiss' kappa, with the numbers of items and answers that it rests on.

    `observed` is the share of pairs of answers to one item that are the same.
    """

    kappa: Pooled
    observed: Pooled
    items: int
    answers: int


def fleiss(ratings: Iterable[Rating]) -> Agreement | Unavailable:
    """Fleiss' kappa. Items may have unequal numbers of readers, and each item weighs the same."""
    if isinstance(shared := _shared(ratings), Unavailable):
        return shared
    kappa = _over_items(shared, _pairs, _kappa, lowest=-1)
    observed = _over_items(shared, _pairs, _observed, lowest=0)
    return Agreement(kappa, observed, len({each.item for each in shared}), len(shared))


def krippendorff(
    answers_by_item: Iterable[Sequence[Any]], *, ordinal: bool = False
) -> float | Unavailable:
    """Krippendorff's alpha. If ordinal, answers are numbers, and near misses count for less."""
    items = [answers for answers in answers_by_item if len(answers) > 1]
    if len(items) < 2:
        return Unavailable(TOO_FEW)
    totals = Counter(answer for answers in items for answer in answers)
    if len(totals) == 1:
        return Unavailable(ALL_ALIKE)
    rank = _mid_ranks(totals) if ordinal else {}

    def disagreement(answers: Counter[Any]) -> float:
        """The summed distance of all pairs among these answers, over their number less one."""
        n = answers.total()
        if not ordinal:
            return (n**2 - sum(count**2 for count in answers.values())) / (n - 1)
        mean = sum(count * rank[answer] for answer, count in answers.items()) / n
        squares = sum(count * (rank[answer] - mean) ** 2 for answer, count in answers.items())
        return float(2 * n * squares / (n - 1))

    return 1 - sum(disagreement(Counter(answers)) for answers in items) / disagreement(totals)


def alpha_with_interval(ratings: Iterable[Rating], *, ordinal: bool) -> Pooled | Unavailable:
    """`krippendorff` for a question with few options. The jackknife holds the ranks fixed."""
    if isinstance(shared := _shared(ratings), Unavailable):
        return shared
    totals = Counter(each.answer for each in shared)
    # Each answer as a point, so that the distance between two is the square of that between points.
    places = np.eye(len(totals))
    if ordinal:
        rank = _mid_ranks(totals)
        places = np.array([[rank[answer] / len(shared)] for answer in totals])

    def disagreement(counts: Floats) -> Floats:
        n, squares = counts.sum(axis=1), counts @ (places**2).sum(axis=1)
        summed: Floats = (n * squares - ((counts @ places) ** 2).sum(axis=1)) / (n - 1)
        return summed

    return _over_items(
        shared,
        lambda counts: np.column_stack([disagreement(counts), counts]),
        lambda sums: 1 - sums[:, 0] / _unless_empty(disagreement(sums[:, 1:])),
        lowest=-1,
    )


def against_reference(answers: Iterable[tuple[Hashable, Hashable, Any, Any]]) -> list[Rating]:
    """From rows of a reader, a procedure, an answer and its reference: an item for each row."""
    return [
        Rating(reader, procedure, position, value)
        for position, (reader, procedure, *both) in enumerate(answers)
        for value in both
    ]


def _shared(ratings: Iterable[Rating]) -> list[Rating] | Unavailable:
    """The ratings of the items that have several."""
    given = list(ratings)
    sizes = Counter(each.item for each in given)
    shared = [each for each in given if sizes[each.item] > 1]
    if len({each.item for each in shared}) < 2:
        return Unavailable(TOO_FEW)
    return shared if len({each.answer for each in shared}) > 1 else Unavailable(ALL_ALIKE)


def _over_items(
    ratings: Sequence[Rating],
    totals_of: Callable[[Floats], Floats],
    statistic: Statistic,
    *,
    lowest: float,
) -> Pooled:
    """`totals_of` takes each item's counts of the answers, which are numbered as they come."""
    readers, procedures, items, answers = zip(*ratings, strict=True)
    item, answer = codes_of(items), codes_of(answers)
    counts = np.zeros((item.max() + 1, answer.max() + 1))
    np.add.at(counts, (item, answer), 1)
    totals, sizes = totals_of(counts)[item], counts.sum(axis=1)[item, None]
    # A reader takes one answer from an item, or both if the other is only its reference.
    _, which, taken = np.unique(
        item * len(ratings) + codes_of(readers), return_inverse=True, return_counts=True
    )
    has_pair_left = sizes[:, 0] - taken[which] > 1
    lost = totals.copy()
    rest = (counts[item] - np.eye(counts.shape[1])[answer])[has_pair_left]
    lost[has_pair_left] -= totals_of(rest)
    lost /= taken[which, None]
    return jackknife(
        totals / sizes, statistic, procedures, readers, within=(lowest, 1), lost_with_reader=lost
    )


def _pairs(counts: Floats) -> Floats:
    """For each item: 1, the share of its pairs that agree, and each answer's share."""
    n = counts.sum(axis=1, keepdims=True)
    agreeing = (counts * (counts - 1)).sum(axis=1, keepdims=True) / (n * (n - 1))
    return np.hstack([np.ones_like(n), agreeing, counts / n])


def _observed(sums: Floats) -> Floats:
    return sums[:, 1] / _unless_empty(sums[:, 0])


def _kappa(sums: Floats) -> Floats:
    shares = sums / _unless_empty(sums[:, :1])
    chance = (shares[:, 2:] ** 2).sum(axis=1)
    kappa: Floats = (shares[:, 1] - chance) / _unless_empty(1 - chance)
    return kappa


def _mid_ranks(totals: Counter[Any]) -> dict[Any, float]:
    """The ordinal distance between two answers is that between these ranks among all answers."""
    order = sorted(totals)
    counts = np.array([totals[answer] for answer in order])
    return dict(zip(order, (counts.cumsum() - counts / 2).tolist(), strict=True))


def _unless_empty(divisors: Floats) -> Floats:
    """NaN in place of what only rounding keeps from being zero."""
    return np.where(np.abs(divisors) < 1e-9, np.nan, divisors)
