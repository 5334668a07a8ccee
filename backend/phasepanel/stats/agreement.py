"""Agreement between readers who answered the same items."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from phasepanel.stats.unavailable import Unavailable

TOO_FEW = "Agreement needs at least two items that several readers answered."
ALL_ALIKE = "Every answer is the same, so chance alone explains agreement."


@dataclass(frozen=True, slots=True)
class Agreement:
    """Fleiss' kappa, with the numbers of items and answers that it rests on.

    `observed` is the share of pairs of answers to one item that are the same.
    """

    kappa: float
    observed: float
    items: int
    answers: int


def fleiss(answers_by_item: Iterable[Sequence[Hashable]]) -> Agreement | Unavailable:
    """Fleiss' kappa. Items may have unequal numbers of readers, and each item weighs the same."""
    items = [answers for answers in answers_by_item if len(answers) > 1]
    if len(items) < 2:
        return Unavailable(TOO_FEW)
    agreeing = []
    shares: dict[Hashable, float] = defaultdict(float)
    for answers in items:
        n, counts = len(answers), Counter(answers)
        agreeing.append(sum(count * (count - 1) for count in counts.values()) / (n * (n - 1)))
        for answer, count in counts.items():
            shares[answer] += count / n / len(items)
    if len(shares) == 1:
        return Unavailable(ALL_ALIKE)
    observed, chance = fmean(agreeing), sum(share**2 for share in shares.values())
    return Agreement((observed - chance) / (1 - chance), observed, len(items), sum(map(len, items)))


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
    # The ordinal distance between two answers is that between their mid-ranks among all answers.
    order = sorted(totals) if ordinal else []
    counts = np.array([totals[answer] for answer in order])
    rank = dict(zip(order, (counts.cumsum() - counts / 2).tolist(), strict=True))

    def disagreement(answers: Counter[Any]) -> float:
        """The summed distance of all pairs among these answers, over their number less one."""
        n = answers.total()
        if not ordinal:
            return (n**2 - sum(count**2 for count in answers.values())) / (n - 1)
        mean = sum(count * rank[answer] for answer, count in answers.items()) / n
        squares = sum(count * (rank[answer] - mean) ** 2 for answer, count in answers.items())
        return float(2 * n * squares / (n - 1))

    return 1 - sum(disagreement(Counter(answers)) for answers in items) / disagreement(totals)
