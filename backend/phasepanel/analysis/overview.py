"""The headline numbers: the report's trials, added up in the database so that a page is quick."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import func, select

from phasepanel.analysis.notices import notices
from phasepanel.analysis.participants import ParticipantRow, count_standings, group_names
from phasepanel.analysis.prompt_lines import PromptLine, prompt_lines
from phasepanel.analysis.runs import RunRow, paired_runs, run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.analysis.trials import people_trials
from phasepanel.studies.definition.sampling import Condition


@dataclass(frozen=True, slots=True)
class Accuracy:
    """A group under one condition. `people` is the mean per participant, as in the report.

    The paired accuracies are pooled over the responses for which the model has a prediction.
    `title` is the label of the run that gave those, and is None until there is one.
    """

    group: str
    condition: str
    model: str | None
    title: str | None
    readers: int
    people: float | None
    paired_people: float | None
    paired_model: float | None


@dataclass(frozen=True, slots=True)
class Overview:
    notices: list[str]
    started: int
    standings: dict[Standing, int]
    # Unassisted, on the phase. A study that does not score the phase has none.
    accuracies: list[Accuracy]
    # For a study with other prompts or assisted reading.
    prompts: list[PromptLine]


class _Sums(NamedTuple):
    """One participant's main trials under one condition, added up."""

    trials: int
    right: int
    pairs: int
    right_in_pairs: int
    model_right: int


def overview(scope: Scope, people: Sequence[ParticipantRow]) -> Overview:
    runs = [run for run in run_rows(scope) if run.compared]
    paired = paired_runs(scope.definition, runs)
    sums = _sums(scope, people, paired)
    analysed = (person for person in people if person.standing == Standing.ANALYSED)
    return Overview(
        notices=[notice.text for notice in notices(scope, runs)],
        started=len(people),
        standings=count_standings(people),
        accuracies=[
            _accuracy(group, condition, paired.get(condition.name), sums[group, condition.name])
            for group in group_names(scope, analysed)
            for condition in scope.definition.conditions
            if scope.scores_phase and condition.name in scope.read_alone
        ],
        prompts=prompt_lines(scope, people, paired),
    )


def _accuracy(
    group: str, condition: Condition, run: RunRow | None, readers: Sequence[_Sums]
) -> Accuracy:
    pairs = sum(reader.pairs for reader in readers)
    return Accuracy(
        group=group,
        condition=condition.name,
        model=run.model if run else condition.model,
        title=run.title if run else None,
        readers=len(readers),
        people=fmean(reader.right / reader.trials for reader in readers) if readers else None,
        paired_people=sum(reader.right_in_pairs for reader in readers) / pairs if pairs else None,
        paired_model=sum(reader.model_right for reader in readers) / pairs if pairs else None,
    )


def _sums(
    scope: Scope, people: Sequence[ParticipantRow], paired: Mapping[str, RunRow]
) -> dict[tuple[str | None, str], list[_Sums]]:
    """The sums of each reader, listed under their group and the condition."""
    run_ids = {condition: run.id for condition, run in paired.items()}
    trials = people_trials(scope, people, run_ids).order_by(None).subquery().c
    query = select(
        trials.reader,
        trials.condition,
        func.count(),
        func.sum(trials.score),
        func.count(trials.model_score),
        func.count(trials.model_score).filter(trials.score == 1),
        func.count().filter(trials.model_score == 1),
    ).where(trials.analysed, trials.in_main_section, trials.score.is_not(None))
    groups = {person.id: person.group for person in people}
    found = defaultdict(list)
    for reader, condition, *sums in scope.session.execute(
        query.group_by(trials.reader, trials.condition)
    ):
        found[groups[reader], condition].append(_Sums(*sums))
    return found
