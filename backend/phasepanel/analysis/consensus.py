"""What several readers said about one item."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from statistics import median
from typing import NamedTuple

from phasepanel.analysis.items import hidden_items
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.analysis.trials import Trial, every_round, read_trials
from phasepanel.stats.grouping import grouped
from phasepanel.studies.prompts import Scale
from phasepanel.survey.models import Outcome, Role


class Consensus(NamedTuple):
    """The answers to one prompt about one item, under one condition and in one round."""

    item: str
    procedure: str
    prompt: str
    condition: str | None
    round: str
    readers: int
    abstentions: int
    # The answers with the most votes, in the prompt's order, and how many votes each has.
    leading: list[str]
    votes: int
    # Only a scale has one.
    median: float | None
    reference: str | None

    @property
    def is_tie(self) -> bool:
        return len(self.leading) > 1

    @property
    def answer(self) -> str | None:
        """The commonest answer. There is none in a tie, or if nobody could tell."""
        return self.leading[0] if len(self.leading) == 1 else None


def for_agreement(
    trials: Iterable[Trial], analysed: Container[str], hidden: Container[str]
) -> list[Trial]:
    """The trials of these readers that count towards agreement, which anchor items do too."""
    return [
        trial
        for trial in trials
        if trial.reader in analysed
        and (trial.analysed or trial.role == Role.ANCHOR)
        and trial.outcome != Outcome.FAILED
        and trial.in_main_section
        and trial.item not in hidden
    ]


def consensus_rows(scope: Scope) -> Iterator[Consensus]:
    """A row for each prompt, round, item and condition that an analysed reader met."""
    people, hidden = participant_rows(scope), hidden_items(scope)
    analysed = {person.id for person in people if person.standing == Standing.ANALYSED}
    for prompt in scope.scorable:
        options, is_scale = scope.options_of(prompt), isinstance(scope.prompts[prompt], Scale)
        for query in every_round(scope, people, prompt=prompt):
            trials = for_agreement(read_trials(scope, query), analysed, hidden)
            for _, own in sorted(grouped(trials, lambda t: (t.item, t.condition)).items()):
                yield _consensus(own, options, is_scale=is_scale)


def _consensus(trials: list[Trial], options: Iterable[str], *, is_scale: bool) -> Consensus:
    votes = Counter(trial.answer for trial in trials if trial.answer is not None)
    most, first = max(votes.values(), default=0), trials[0]
    return Consensus(
        item=first.item,
        procedure=first.procedure,
        prompt=first.prompt,
        condition=first.condition,
        round=first.round,
        readers=len(trials),
        abstentions=len(trials) - votes.total(),
        leading=[option for option in options if most and votes[option] == most],
        votes=most,
        median=float(median(map(int, votes.elements()))) if is_scale and votes else None,
        reference=first.reference,
    )
