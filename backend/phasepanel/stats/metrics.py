"""Strict classification metrics, the same for people and for models."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from phasepanel.stats.unavailable import Unavailable


@dataclass(frozen=True, eq=False)
class Confusion:
    """A confusion matrix, with the answers that chose no label beside it.

    `counts[true, chosen]` in the order of `labels`; `undecided[true]` counts "cannot tell".
    """

    labels: tuple[str, ...]
    counts: NDArray[np.int64]
    undecided: NDArray[np.int64]

    @property
    def support(self) -> NDArray[np.int64]:
        """How often each label was the true one."""
        total: NDArray[np.int64] = self.counts.sum(axis=1) + self.undecided
        return total

    def cells(self) -> list[tuple[str, str | None, int]]:
        """The true label, the chosen one and the count, wherever that is not zero."""
        table, chosen = np.column_stack([self.counts, self.undecided]), (*self.labels, None)
        return [
            (self.labels[i], chosen[j], int(table[i, j])) for i, j in np.argwhere(table).tolist()
        ]


@dataclass(frozen=True, slots=True)
class Scores:
    """The overall scores of `n` answers, as fractions from 0 to 1."""

    n: int
    accuracy: float
    balanced_accuracy: float
    f1_weighted: float
    f1_macro: float
    jaccard: float


@dataclass(frozen=True, slots=True)
class PhaseScores:
    """The scores of one phase, which was true `n` times and answered `chosen` times.

    Recall is None for a phase that never occurred, precision for one never chosen.
    """

    phase: str
    n: int
    chosen: int
    recall: float | None
    precision: float | None
    f1: float | None


def confusion(
    true: Iterable[str], chosen: Iterable[str | None], labels: Sequence[str] | None = None
) -> Confusion:
    """Count the answers. A chosen None is "cannot tell".

    `labels` are the answer options, whose number scales the spread. By default they are the
    labels that occur on either side, sorted.
    """
    pairs = Counter(zip(true, chosen, strict=True))
    if labels is None:
        labels = sorted({label for pair in pairs for label in pair if label is not None})
    index = {label: position for position, label in enumerate(labels)}
    table = np.zeros((len(labels), len(labels) + 1), dtype=np.int64)
    for (phase, answer), count in pairs.items():
        table[index[phase], -1 if answer is None else index[answer]] = count
    return Confusion(tuple(labels), table[:, :-1], table[:, -1])


def pooled(matrices: Collection[Confusion]) -> Confusion:
    """The sum of one or more matrices with the same labels."""
    return Confusion(
        next(iter(matrices)).labels,
        np.sum([matrix.counts for matrix in matrices], axis=0),
        np.sum([matrix.undecided for matrix in matrices], axis=0),
    )


def scores(matrix: Confusion) -> Scores | Unavailable:
    """The overall scores of a confusion matrix. An undecided answer is wrong.

    Balanced accuracy, macro F1 and Jaccard are means over the phases that truly occur. Choosing a
    phase that never does adds no term, and counts against the phase that was true.
    """
    support = matrix.support
    n = int(support.sum())
    if n == 0:
        return Unavailable("There are no answers to score.")
    occurs = support > 0
    right = matrix.counts.diagonal()[occurs]
    f1 = 2 * right / (support + matrix.counts.sum(axis=0))[occurs]
    return Scores(
        n=n,
        accuracy=float(right.sum() / n),
        balanced_accuracy=float((right / support[occurs]).mean()),
        f1_weighted=float(f1 @ support[occurs] / n),
        f1_macro=float(f1.mean()),
        jaccard=float((f1 / (2 - f1)).mean()),
    )


def phase_scores(matrix: Confusion) -> list[PhaseScores]:
    columns = (matrix.counts.diagonal(), matrix.support, matrix.counts.sum(axis=0))
    return [
        PhaseScores(
            phase=phase,
            n=n,
            chosen=chosen,
            recall=right / n if n else None,
            precision=right / chosen if chosen else None,
            f1=2 * right / (n + chosen) if n else None,
        )
        for phase, right, n, chosen in zip(
            matrix.labels, *(column.tolist() for column in columns), strict=True
        )
    ]


def spread(matrix: Confusion) -> float | Unavailable:
    """How widely the answers to each true phase scatter over the options.

    It is the L-1/2 norm, from 0 (one answer for each true phase) to 1 (all answers equally often).
    """
    if len(matrix.labels) < 2:
        return Unavailable("Spread needs at least two answer options.")
    rows = matrix.counts[matrix.counts.sum(axis=1) > 0]
    if len(rows) == 0:
        return Unavailable("No answer names a phase.")
    norms = np.sqrt(rows).sum(axis=1) ** 2 / rows.sum(axis=1)
    # Rounding can put sqrt(n)^2 / n just under 1.
    return float(np.clip((norms.mean() - 1) / (len(matrix.labels) - 1), 0, 1))


def spread_of_one_answer_per_item(
    items: Sequence[str],
    true: Sequence[str],
    chosen: Sequence[str | None],
    labels: Sequence[str],
    *,
    draws: int = 200,
    seed: int = 0,
) -> float | Unavailable:
    """The mean spread over random draws of one answer to each item.

    Spread grows with the number of answers in a row, so readers who share items would otherwise
    seem more confused than a model, which answers each item once. "Cannot tell" is never drawn, so
    every draw covers the same items.
    """
    named = [(i, t, c) for i, t, c in zip(items, true, chosen, strict=True) if c is not None]
    _, which, sizes = np.unique([i for i, _, _ in named], return_inverse=True, return_counts=True)
    if len(sizes) == len(named):
        return spread(confusion(true, chosen, labels))
    k = len(labels)
    index = {label: i for i, label in enumerate(labels)}
    cells = np.array([index[t] * (k + 1) + index[c] for _, t, c in named])
    by_item = cells[np.argsort(which, kind="stable")]
    starts = sizes.cumsum() - sizes
    rng = np.random.default_rng(seed)
    results = []
    for _ in range(draws):
        drawn = by_item[starts + rng.integers(sizes)]
        table = np.bincount(drawn, minlength=k * (k + 1)).reshape(k, k + 1)
        results.append(spread(Confusion(tuple(labels), table[:, :-1], table[:, -1])))
    values = [result for result in results if not isinstance(result, Unavailable)]
    return float(np.mean(values)) if values else results[0]
