"""The overview's numbers on other prompts and on assisted reading, added up in the database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from phasepanel.analysis.participants import ParticipantRow
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import TrialQuery, every_round
from phasepanel.studies.prompts import PHASE
from phasepanel.survey.models import Round


@dataclass(frozen=True, slots=True)
class PromptLine:
    """All analysed answers to one prompt, under one condition and in one round.

    `people` is their pooled accuracy, or None without a reference. `model` is that of the
    suggestions that were shown or, for answers given alone, of the condition's model.
    """

    prompt: str
    label: str
    condition: str
    round: Round
    readers: int
    answers: int
    people: float | None
    model: float | None


def prompt_lines(
    scope: Scope, people: Sequence[ParticipantRow], paired: Mapping[str, RunRow]
) -> list[PromptLine]:
    """By prompt, condition and round. The phase is left out where its own table says it all."""
    runs = {condition: run.id for condition, run in paired.items()}
    lines = [
        line
        for prompt in scope.prompts
        if prompt != PHASE or scope.assisted() or not scope.scores_phase
        for query in every_round(scope, people, runs, prompt=prompt)
        for line in _lines(scope, prompt, query)
    ]
    prompts, conditions = [*scope.prompts], [c.name for c in scope.definition.conditions]
    return sorted(lines, key=lambda x: (prompts.index(x.prompt), conditions.index(x.condition)))


def _lines(scope: Scope, prompt: str, query: TrialQuery) -> Iterator[PromptLine]:
    trials = query.order_by(None).subquery().c
    sums = select(
        trials.condition,
        trials.round,
        func.count(trials.reader.distinct()),
        func.count(),
        *(func.count(trials.score), func.sum(trials.score)),
        *(func.count(trials.model_score), func.sum(trials.model_score)),
    ).where(trials.analysed, trials.in_main_section)
    if scope.assisted():
        shown = func.count(trials.suggestion).filter(trials.reference.is_not(None))
        sums = sums.add_columns(shown, func.count().filter(trials.suggestion == trials.reference))
    for row in scope.session.execute(sums.group_by(trials.condition, trials.round)):
        condition, round_, readers, answers, scored, right, *counts = row
        pairs, model_right = counts[2:] if round_ == Round.ASSISTED else counts[:2]
        yield PromptLine(
            prompt=prompt,
            label=scope.label_of(prompt),
            condition=condition,
            round=Round(round_),
            readers=readers,
            answers=answers,
            people=right / scored if scored else None,
            model=model_right / pairs if pairs else None,
        )
