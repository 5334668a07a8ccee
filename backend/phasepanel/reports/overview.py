"""The headline numbers, added up in the database so that a page can show them at once."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sqlalchemy import and_, case, func, null, select
from sqlalchemy.orm import Session

from phasepanel.exports.participants import Standing, participant_rows
from phasepanel.exports.predictions import usable
from phasepanel.exports.responses import counts_in_analysis
from phasepanel.exports.runs import run_for, run_rows
from phasepanel.exports.scope import Scope
from phasepanel.items.models import Item, Stimulus
from phasepanel.reports.design import notices
from phasepanel.runs.models import Prediction, Run
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Participant, Question, Response


@dataclass(frozen=True, slots=True)
class Accuracy:
    """A group under one condition. `people` is the mean per participant, as in the report.

    The paired accuracies are pooled over the responses for which the model has a prediction.
    """

    group: str
    condition: str
    model: str | None
    readers: int
    people: float | None
    paired_people: float | None
    paired_model: float | None


@dataclass(frozen=True, slots=True)
class Overview:
    notices: list[str]
    started: int
    standings: dict[str, int]
    accuracies: list[Accuracy]


def overview(session: Session, *, study: Study, cohort: Cohort) -> Overview:
    definition = study.definition
    scope = Scope(session, study, cohort, definition)
    participants = list(participant_rows(scope))
    analysed = {p.participant_id: p for p in participants if p.standing == Standing.ANALYSED}
    runs = [run for run in run_rows(scope) if run.compared]
    matches = ((c.name, run_for(c.model, runs, definition.analysis)) for c in definition.conditions)
    paired = {name: run for name, run in matches if run}
    cells: dict[tuple[str | None, str], list[list[int]]] = defaultdict(list)
    for public_id, name, *counts in _counts(
        scope, {name: run.run_id for name, run in paired.items()}
    ):
        person = analysed.get(public_id)
        if person and (person.section_of(name) == 1 or not definition.order_varies):
            cells[person.group, name].append(counts)
    planned = definition.analysis.group_names(definition.profile)
    accuracies = []
    for group in dict.fromkeys([*planned, *(group for group, _ in cells if group)]):
        for condition in definition.conditions:
            rows = cells.get((group, condition.name), [])
            pairs, people_right, model_right = (sum(row[i] for row in rows) for i in (2, 3, 4))
            accuracies.append(
                Accuracy(
                    group=group,
                    condition=condition.name,
                    model=paired[condition.name].model
                    if condition.name in paired
                    else condition.model,
                    readers=len(rows),
                    people=fmean(right / n for n, right, *_ in rows) if rows else None,
                    paired_people=people_right / pairs if pairs else None,
                    paired_model=model_right / pairs if pairs else None,
                )
            )
    standings = Counter(person.standing for person in participants)
    return Overview(
        notices=[notice.text for notice in notices(scope, runs)],
        started=len(participants),
        standings={str(standing): standings[standing] for standing in Standing},
        accuracies=accuracies,
    )


def _counts(scope: Scope, run_ids: Mapping[str, str]) -> Sequence[Any]:
    """Per participant and condition: responses, right, pairs, right in pairs, the model's right."""
    compared = select(Run.public_id, Run.id).where(Run.public_id.in_(run_ids.values()))
    keys = dict(scope.session.execute(compared).all())
    runs = {condition: keys[public_id] for condition, public_id in run_ids.items()}
    run_id = case(runs, value=Question.condition) if runs else null()
    right = Response.answer == Item.phase
    query = (
        select(
            Participant.public_id,
            Question.condition,
            func.count(),
            func.count().filter(right),
            func.count(Prediction.answer),
            func.count(Prediction.answer).filter(right),
            func.count().filter(Prediction.answer == Item.phase),
        )
        .join_from(Participant, Question)
        .join(Response)
        .join(Stimulus)
        .join(Item)
        .outerjoin(
            Prediction,
            and_(Prediction.item_id == Item.id, Prediction.run_id == run_id, usable(scope)),
        )
        .where(scope.has_participant, counts_in_analysis(scope))
        .group_by(Participant.id, Question.condition)
    )
    return scope.session.execute(query).all()
