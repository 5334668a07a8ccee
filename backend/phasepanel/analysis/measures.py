"""Measures of a set of trials, the same for people and for models."""

from collections.abc import Sequence

from phasepanel.analysis.trials import Trial
from phasepanel.stats.metrics import spread_of_one_answer_per_item
from phasepanel.stats.unavailable import Unavailable


def accuracy(trials: Sequence[Trial]) -> float:
    """The share that is correct. An abstention counts as wrong."""
    return sum(trial.score == 1 for trial in trials) / len(trials)


def abstention_rate(trials: Sequence[Trial]) -> float:
    """The share without an answer: "cannot tell" for a person, an abstention for a model."""
    return sum(trial.answer is None for trial in trials) / len(trials)


def spread_of(trials: Sequence[Trial], options: Sequence[str]) -> float | Unavailable:
    """How widely the answers scatter, from 0 to 1. Abstentions are left out."""
    items, references = [t.item for t in trials], [str(t.reference) for t in trials]
    return spread_of_one_answer_per_item(items, references, [t.answer for t in trials], options)
