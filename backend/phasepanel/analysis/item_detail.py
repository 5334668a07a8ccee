"""The item explorer: what readers and models said about one item."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.analysis.annotators import HAS_SEVERAL, annotated_by_procedure
from phasepanel.analysis.items import ItemRow, item_page
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.runs import run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.analysis.trials import (
    every_round,
    read_trials,
    run_trials,
)
from phasepanel.db.paging import Window
from phasepanel.items.models import Item, ItemStatus, Source
from phasepanel.procedures.models import Procedure
from phasepanel.runs.activation import has_maps, map_path
from phasepanel.runs.asking.replies import reply_rows
from phasepanel.runs.models import Run, Verdict
from phasepanel.runs.predictions import item_probabilities
from phasepanel.stats.grouping import grouped
from phasepanel.studies.models import Cohort, Study
from phasepanel.studies.prompts import PHASE, Point, Points
from phasepanel.survey.models import Outcome, Role, Round


@dataclass(frozen=True)
class Reading:
    """One participant's trial on an item. It is listed even if the analysis leaves it out."""

    participant_id: str
    group: str | None
    standing: Standing
    condition: str | None
    role: Role | None
    outcome: Outcome | None
    answer: str | None
    score: int | None
    analysed: bool
    confidence: int | None
    response_ms: int | None
    prompt: str
    round: Round
    # The model's answer that they were shown.
    suggestion: str | None


@dataclass(frozen=True)
class ModelAnswer:
    """One run's trial on an item. Without an `answer`, the model abstained."""

    run_id: str
    title: str
    # The report uses this run for its model, and pairs it with the readers of these conditions.
    compared: bool
    paired_conditions: list[str]
    outdated: bool
    answer: str | None
    score: int | None
    probabilities: dict[str, float] | None
    can_have_map: bool
    has_map: bool
    prompt: str
    # What an asked model replied, word for word, and what that amounts to. The text is withheld
    # once the item's picture has changed.
    reply: str | None
    verdict: Verdict | None


@dataclass(frozen=True)
class PointMap:
    """Where analysed readers pointed, as fractions of width and height from the top left."""

    prompt: str
    condition: str | None
    round: Round
    readers: int
    places: list[Point]


@dataclass(frozen=True)
class ItemDetail:
    item: ItemRow
    readings: list[Reading]
    models: list[ModelAnswer]
    # The right answer to each prompt that has one, by the prompt's key.
    references: dict[str, str]
    points: list[PointMap]
    # Where its procedure has several annotators, the phase that each gives it, by their names.
    annotators: dict[str, str | None]


def item_detail(
    session: Session, *, study: Study, item: Item, cohort: Cohort, media_dir: Path
) -> ItemDetail:
    scope = Scope.of(session, study, cohort)
    (row,) = item_page(scope, Window(), Item.id == item.id).rows
    readings = _readings(scope, item)
    annotated = annotated_by_procedure(scope, HAS_SEVERAL, Procedure.id == item.procedure_id)
    return ItemDetail(
        item=row,
        readings=readings,
        models=_model_answers(scope, item, media_dir),
        references={r.prompt: r.value for r in item.references if r.source == Source.ANNOTATION},
        points=_point_maps(scope, readings),
        annotators={
            each.annotator: each.timeline.phase_at(item.second)
            for each in annotated.get(row.procedure, ())
        },
    )


def _readings(scope: Scope, item: Item) -> list[Reading]:
    people = {person.id: person for person in participant_rows(scope)}
    queries = (
        q for key in scope.prompts for q in every_round(scope, [*people.values()], prompt=key)
    )
    return [
        Reading(
            participant_id=trial.reader,
            group=people[trial.reader].group,
            standing=people[trial.reader].standing,
            condition=trial.condition,
            role=trial.role,
            outcome=trial.outcome,
            answer=trial.answer,
            score=trial.score,
            analysed=trial.analysed,
            confidence=trial.confidence,
            response_ms=trial.response_ms,
            prompt=trial.prompt,
            round=Round(trial.round),
            suggestion=trial.suggestion,
        )
        for query in queries
        for trial in read_trials(scope, query.where(Item.id == item.id))
    ]


def _point_maps(scope: Scope, readings: list[Reading]) -> list[PointMap]:
    given = (r for r in readings if r.prompt in scope.pointed and r.standing == Standing.ANALYSED)
    cells = grouped((r for r in given if r.answer), lambda r: (r.prompt, r.condition, r.round))
    return [
        PointMap(*cell, len(own), [place for r in own for place in Points.places(r.answer or "")])
        for cell, own in cells.items()
    ]


def _model_answers(scope: Scope, item: Item, media_dir: Path) -> list[ModelAnswer]:
    session, study = scope.session, scope.study
    runs = {run.id: run for run in run_rows(scope)}
    stored = {
        run.public_id: run for run in session.scalars(select(Run).filter_by(study_id=study.id))
    }
    replies = {
        (r.run_id, r.prompt): r for r in reply_rows(session, Item.id == item.id, study=study)
    }
    answers = []
    queries = (
        run_trials(scope, [*runs], prompt=k) for k in dict.fromkeys([PHASE, *scope.scorable])
    )
    for trial in [t for q in queries for t in read_trials(scope, q.where(Item.id == item.id))]:
        row, run = runs[trial.reader], stored[trial.reader]
        drawn = map_path(session, study=study, run=run, item=item, media_dir=media_dir)
        reply = replies.get((trial.reader, trial.prompt))
        answers.append(
            ModelAnswer(
                run_id=row.id,
                title=row.title,
                compared=row.compared,
                paired_conditions=[*dict.fromkeys(place.condition for place in row.places)],
                outdated=row.outdated,
                answer=trial.answer,
                score=trial.score,
                probabilities=item_probabilities(session, run=run, item=item, media_dir=media_dir)
                if trial.prompt == PHASE
                else None,
                can_have_map=has_maps(run) and item.status == ItemStatus.ACTIVE,
                has_map=drawn.exists(),
                reply=reply.text if reply else None,
                verdict=reply.verdict if reply else None,
                prompt=trial.prompt,
            )
        )
    return answers
