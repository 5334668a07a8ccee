"""Assisted reading: whether a model's suggestions helped its readers, and whether they misled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from phasepanel.stats.clustered import Estimate, mean_by_design
from phasepanel.stats.contrasts import Contrast
from phasepanel.stats.means import Mean, mean_of
from phasepanel.stats.plain import PlainTrial, accuracy_contrast, complete, matched
from phasepanel.stats.unavailable import Unavailable

Synergy = Literal[
    "better than both",
    "worse than both",
    "worse than the model",
    "worse than alone",
    "inconclusive",
    "not testable",
]


@dataclass(frozen=True)
class Benefit:
    """Assisted readers against each of their two parts: readers alone, and the model."""

    # Pooled accuracies. The model's is that of the suggestions that were shown.
    alone: Mean
    assisted: Mean
    model: Mean
    # Answers of either round whose reader did not give the other. Only paired designs have any.
    lacking: int
    # Assisted minus alone.
    gain: Contrast
    # Assisted minus the model, on the same items.
    lead: Estimate | Unavailable

    def synergy(self, alpha: float) -> Synergy:
        """Whether the pair beats the better of its parts.

        That takes both tests, so neither needs correcting, nor must the better part be picked by
        its observed accuracy.
        """
        gain, lead = self.gain.result, self.lead
        if isinstance(gain, Unavailable) or isinstance(lead, Unavailable):
            return "not testable"
        over_alone = (self.gain.difference or 0) * (gain.p < alpha)
        over_model = lead.mean * (lead.p < alpha)
        if over_alone > 0 and over_model > 0:
            return "better than both"
        if over_alone < 0:
            return "worse than both" if over_model < 0 else "worse than alone"
        return "worse than the model" if over_model < 0 else "inconclusive"


@dataclass(frozen=True)
class Reliance:
    """What readers did with the suggestions. The last three need an unassisted answer as well."""

    # Of the wrong suggestions, those that were also the assisted answer.
    wrong_followed: Mean
    # Of the right suggestions, those that were not.
    right_refused: Mean
    # Of the wrong suggestions that differed from the reader's own answer, those that they took.
    switched_to_wrong: Mean
    # Of the answers that were right alone, those that became wrong; and the reverse.
    right_to_wrong: Mean
    wrong_to_right: Mean


def benefit(
    alone: Sequence[PlainTrial], assisted: Sequence[PlainTrial], *, shared: bool
) -> Benefit:
    """From one prompt's trials that have a reference. `shared` says if readers share procedures."""
    before, after = complete(alone, assisted)
    shown = _with_suggestion(assisted)
    lead = mean_by_design(
        [t.score - (t.suggestion == t.reference) for t in shown],
        [t.reader for t in shown],
        [t.procedure for t in shown],
    )
    return Benefit(
        alone=mean_of((t, t.score) for t in before),
        assisted=mean_of((t, t.score) for t in after),
        model=mean_of((t, t.suggestion == t.reference) for t in shown),
        lacking=len(alone) + len(assisted) - len(before) - len(after),
        gain=accuracy_contrast(before, after, shared=shared),
        lead=lead,
    )


def reliance(alone: Sequence[PlainTrial], assisted: Sequence[PlainTrial]) -> Reliance:
    """From one prompt's trials that have a reference."""
    shown = _with_suggestion(assisted)
    pairs = matched(alone, shown)
    return Reliance(
        wrong_followed=mean_of(
            (t, t.answer == t.suggestion) for t in shown if t.suggestion != t.reference
        ),
        right_refused=mean_of(
            (t, t.answer != t.suggestion) for t in shown if t.suggestion == t.reference
        ),
        switched_to_wrong=mean_of(
            (t, t.answer == t.suggestion)
            for own, t in pairs
            if t.suggestion not in (t.reference, own.answer)
        ),
        right_to_wrong=mean_of((t, not t.score) for own, t in pairs if own.score),
        wrong_to_right=mean_of((t, t.score) for own, t in pairs if not own.score),
    )


def _with_suggestion(trials: Sequence[PlainTrial]) -> list[PlainTrial]:
    return [t for t in trials if t.suggestion is not None]
