"""The item explorer: items, with what readers and models said about each."""

from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from phasepanel.analysis.items import IS_CURRENT, ItemRow, item_page
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.runs import paired_runs, run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.analysis.trials import (
    analysed_only,
    people_trials,
    read_trials,
    run_trials,
)
from phasepanel.db.paging import Page, Window
from phasepanel.errors import NotFoundError
from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.runs.activation import has_maps, map_path
from phasepanel.runs.models import Run
from phasepanel.runs.predictions import item_probabilities
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Outcome, Role


class Disagreement(StrEnum):
    """Which items to keep. "Cannot tell" and a model's abstention are wrong, as in the report."""

    ANY = auto()  # all items
    READERS = auto()  # a reader was wrong
    MODELS = auto()  # a model was wrong
    BETWEEN = auto()  # a reader and a model answered differently
    BOTH = auto()  # a reader and a model chose the same wrong phase


@dataclass(frozen=True)
class Filters:
    """`group` keeps the items that one of its readers answered. Only analysed answers count."""

    cohort: Cohort = Cohort.LIVE
    procedure: str | None = None
    phase: str | None = None
    group: str | None = None
    disagreement: Disagreement = Disagreement.ANY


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


@dataclass(frozen=True)
class ItemDetail:
    item: ItemRow
    readings: list[Reading]
    models: list[ModelAnswer]


def find_items(
    session: Session, *, study: Study, filters: Filters, window: Window
) -> Page[ItemRow]:
    scope = Scope.of(session, study, filters.cohort)
    conditions: list[ColumnElement[bool]] = [IS_CURRENT, *_by_answers(scope, filters)]
    if filters.procedure:
        conditions.append(Procedure.name == filters.procedure)
    if filters.phase:
        conditions.append(Item.phase == filters.phase)
    return item_page(scope, window, *conditions)


def item_detail(
    session: Session, *, study: Study, item: Item, cohort: Cohort, media_dir: Path
) -> ItemDetail:
    scope = Scope.of(session, study, cohort)
    (row,) = item_page(scope, Window(), Item.id == item.id).rows
    return ItemDetail(row, _readings(scope, item), _model_answers(scope, item, media_dir))


def stimulus_path(*, study: Study, item: Item, condition: str, media_dir: Path) -> Path:
    for stimulus in item.stimuli:
        if stimulus.length_s == study.definition.length_of(condition) and stimulus.path:
            return media_dir / stimulus.path
    raise NotFoundError(f"This item has no stimulus under {condition!r} now.")


def _readings(scope: Scope, item: Item) -> list[Reading]:
    people = {person.id: person for person in participant_rows(scope)}
    trials = people_trials(scope, [*people.values()]).where(Item.id == item.id)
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
        )
        for trial in read_trials(scope, trials)
    ]


def _model_answers(scope: Scope, item: Item, media_dir: Path) -> list[ModelAnswer]:
    session, study = scope.session, scope.study
    runs = {run.id: run for run in run_rows(scope)}
    paired = paired_runs(scope.definition, [*runs.values()])
    stored = {
        run.public_id: run for run in session.scalars(select(Run).filter_by(study_id=study.id))
    }
    answers = []
    for trial in [*read_trials(scope, run_trials(scope, [*runs]).where(Item.id == item.id))]:
        row, run = runs[trial.reader], stored[trial.reader]
        drawn = map_path(session, study=study, run=run, item=item, media_dir=media_dir)
        answers.append(
            ModelAnswer(
                run_id=row.id,
                title=row.title,
                compared=row.compared,
                paired_conditions=[name for name, theirs in paired.items() if theirs == row],
                outdated=row.outdated,
                answer=trial.answer,
                score=trial.score,
                probabilities=item_probabilities(session, run=run, item=item, media_dir=media_dir),
                can_have_map=has_maps(run) and item.status == ItemStatus.ACTIVE,
                has_map=drawn.exists(),
            )
        )
    return answers


def _by_answers(scope: Scope, filters: Filters) -> list[ColumnElement[bool]]:
    """The conditions on items that follow from the filters on groups and disagreement."""
    wanted = filters.disagreement
    if wanted == Disagreement.ANY and not filters.group:
        return []
    everyone = participant_rows(scope) if filters.group or wanted != Disagreement.MODELS else []
    people = [person for person in everyone if person.group == filters.group or not filters.group]
    runs = scope.session.scalars(select(Run.public_id).filter_by(study_id=scope.study.id)).all()
    reader, model = (
        analysed_only(query).order_by(None).subquery().c
        for query in (people_trials(scope, people), run_trials(scope, runs))
    )
    read = select(reader.item)
    met = read.where(model.item == reader.item)
    having = {
        Disagreement.ANY: None,
        Disagreement.READERS: read.where(reader.score == 0),
        Disagreement.MODELS: select(model.item).where(model.score == 0),
        Disagreement.BETWEEN: met.where(model.answer.is_distinct_from(reader.answer)),
        Disagreement.BOTH: met.where(reader.score == 0, model.answer == reader.answer),
    }
    # Without the `+ ""`, SQLite searches the whole list again for each procedure.
    lists = (read if filters.group else None, having[wanted])
    return [(Item.public_id + "").in_(ids) for ids in lists if ids is not None]
