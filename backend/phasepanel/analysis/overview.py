"""The headline numbers: the report's trials, added up in the database so that a page is quick."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, zip_longest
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

# A group, or None for those who have none, and a condition.
_Cell = tuple[str | None, str]


@dataclass(frozen=True, slots=True)
class OtherModel:
    """A further run against the same readers. Both accuracies are pooled over its pairs."""

    title: str
    primary: bool
    sees_more: bool
    paired_people: float | None
    paired_model: float | None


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
    # That run's answers rest on more video than these readers saw.
    sees_more: bool
    others: list[OtherModel]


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
    sums, others = _sums(scope, people, paired), _others(scope, people, runs)
    analysed = (person for person in people if person.standing == Standing.ANALYSED)
    return Overview(
        notices=[notice.text for notice in notices(scope, runs)],
        started=len(people),
        standings=count_standings(people),
        accuracies=[
            _accuracy(scope, cell, paired.get(cell[1]), sums[cell], others[cell])
            for group in group_names(scope, analysed)
            for cell in product([group], scope.read_alone if scope.scores_phase else [])
        ],
        prompts=prompt_lines(scope, people, paired),
    )


def _accuracy(
    scope: Scope,
    cell: tuple[str, str],
    run: RunRow | None,
    readers: Sequence[_Sums],
    others: list[OtherModel],
) -> Accuracy:
    group, condition = cell
    place = run.place_under(condition) if run else None
    paired_people, paired_model = _paired_accuracies(readers)
    return Accuracy(
        group=group,
        condition=condition,
        model=run.model if run else scope.definition.first_model(condition),
        title=run.title if run else None,
        readers=len(readers),
        people=fmean(reader.right / reader.trials for reader in readers) if readers else None,
        paired_people=paired_people,
        paired_model=paired_model,
        sees_more=bool(place and place.sees_more),
        others=sorted(others, key=lambda other: not other.primary),
    )


def _paired_accuracies(readers: Sequence[_Sums]) -> tuple[float | None, float | None]:
    """People's and the model's, over the responses that have a pair."""
    if not (pairs := sum(reader.pairs for reader in readers)):
        return None, None
    people = sum(reader.right_in_pairs for reader in readers)
    return people / pairs, sum(reader.model_right for reader in readers) / pairs


def _others(
    scope: Scope, people: Sequence[ParticipantRow], runs: Sequence[RunRow]
) -> dict[_Cell, list[OtherModel]]:
    """The runs beyond each condition's first. One query takes one of them for each condition."""
    found: dict[_Cell, list[OtherModel]] = defaultdict(list)
    queues = [
        [(run, place) for run in runs if c not in run.conditions and (place := run.place_under(c))]
        for c in (scope.read_alone if scope.scores_phase else [])
    ]
    for turn in zip_longest(*queues):
        at_once = {place.condition: (run, place) for run, place in filter(None, turn)}
        sums = _sums(scope, people, {condition: run for condition, (run, _) in at_once.items()})
        for cell, readers in sums.items():
            if any(reader.pairs for reader in readers):
                run, place = at_once[cell[1]]
                accuracies = _paired_accuracies(readers)
                found[cell].append(
                    OtherModel(run.title, place.primary, place.sees_more, *accuracies)
                )
    return found


def _sums(
    scope: Scope, people: Sequence[ParticipantRow], paired: Mapping[str, RunRow]
) -> dict[_Cell, list[_Sums]]:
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
