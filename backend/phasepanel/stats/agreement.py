"""Agreement between readers who answered the same items."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from phasepanel.stats.unavailable import Unavailable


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
        return Unavailable("Agreement needs at least two items that several readers answered.")
    agreeing = []
    shares: dict[Hashable, float] = defaultdict(float)
    for answers in items:
        n, counts = len(answers), Counter(answers)
        agreeing.append(sum(count * (count - 1) for count in counts.values()) / (n * (n - 1)))
        for answer, count in counts.items():
            shares[answer] += count / n / len(items)
    if len(shares) == 1:
        return Unavailable("Every answer is the same phase, so chance alone explains agreement.")
    observed, chance = fmean(agreeing), sum(share**2 for share in shares.values())
    return Agreement((observed - chance) / (1 - chance), observed, len(items), sum(map(len, items)))
