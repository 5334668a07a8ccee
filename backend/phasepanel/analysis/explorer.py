"""Items, with what readers and models said about each."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from pathlib import Path

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from phasepanel.db.paging import Page, Window, paginate
from phasepanel.errors import NotFoundError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.runs.activation import has_maps, map_path
from phasepanel.runs.labels import run_labels
from phasepanel.runs.models import Prediction, Run
from phasepanel.runs.predictions import item_probabilities
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Outcome, Participant, Question, Response, Role


class Disagreement(StrEnum):
    ANY = auto()  # with or without
    READERS = auto()  # a reader chose another phase than the annotation
    MODELS = auto()  # a model did
    BETWEEN = auto()  # a reader and a model chose different phases
    BOTH = auto()  # a reader and a model agree against the annotation


@dataclass(frozen=True)
class Filters:
    """`group` keeps the items that one of its readers answered."""

    cohort: Cohort = Cohort.LIVE
    procedure: str | None = None
    phase: str | None = None
    group: str | None = None
    disagreement: Disagreement = Disagreement.ANY


@dataclass(frozen=True)
class ItemRow:
    id: str
    procedure: str
    second: int
    phase: str
    corrected_phase: str | None
    status: ItemStatus
    # Those under which it has a stimulus now.
    conditions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    participant_id: str
    group: str | None
    condition: str
    role: Role
    outcome: Outcome
    answer: str | None
    confidence: int | None
    response_ms: int | None


@dataclass(frozen=True)
class ModelAnswer:
    run_id: str
    title: str
    answer: str | None
    probabilities: dict[str, float] | None
    can_have_map: bool
    has_map: bool


@dataclass(frozen=True)
class ItemDetail:
    item: ItemRow
    readings: list[Reading]
    models: list[ModelAnswer]


_COLUMNS = select(
    Item.public_id, Procedure.name, Item.second, Item.phase, Item.corrected_phase, Item.status
).join_from(Item, Procedure)


def find_items(
    session: Session, *, study: Study, filters: Filters, window: Window
) -> Page[ItemRow]:
    in_use = Item.status.in_((ItemStatus.ACTIVE, ItemStatus.WITHDRAWN))
    query = _COLUMNS.where(Procedure.study_id == study.id, in_use, *_conditions(study, filters))
    page = paginate(session, query.order_by(Procedure.name, Item.second, Item.id), window, ItemRow)
    return replace(page, rows=_with_stimuli(session, study, list(page.rows)))


def item_detail(
    session: Session, *, study: Study, item: Item, cohort: Cohort, media_dir: Path
) -> ItemDetail:
    row = ItemRow(*session.execute(_COLUMNS.where(Item.id == item.id)).one())
    said = _responses(study, Filters(cohort)).with_only_columns(
        Participant.public_id,
        Participant.profile,
        Question.condition,
        Question.role,
        Response.outcome,
        Response.answer,
        Response.confidence,
        Response.response_ms,
    )
    readings = [
        Reading(who, study.definition.group_of(profile), condition, role, outcome, answer, sure, ms)
        for who, profile, condition, role, outcome, answer, sure, ms in session.execute(
            said.where(Stimulus.item_id == item.id).order_by(Participant.id, Question.position)
        )
    ]
    predictions = select(Run, Prediction.answer).join(Prediction).filter_by(item_id=item.id)
    labels = run_labels(session, study_id=study.id)
    models = [
        ModelAnswer(
            run_id=run.public_id,
            title=labels[run.id],
            answer=answer,
            probabilities=item_probabilities(session, run=run, item=item, media_dir=media_dir),
            can_have_map=has_maps(run) and item.status == ItemStatus.ACTIVE,
            has_map=map_path(
                session, study=study, run=run, item=item, media_dir=media_dir
            ).exists(),
        )
        for run, answer in session.execute(predictions.order_by(Run.id))
    ]
    return ItemDetail(_with_stimuli(session, study, [row])[0], readings, models)


def stimulus_path(*, study: Study, item: Item, condition: str, media_dir: Path) -> Path:
    for stimulus in item.stimuli:
        if stimulus.length_s == study.definition.length_of(condition) and stimulus.path:
            return media_dir / stimulus.path
    raise NotFoundError(f"This item has no stimulus under {condition!r} now.")


def _with_stimuli(session: Session, study: Study, rows: list[ItemRow]) -> list[ItemRow]:
    cut = select(Item.public_id, Stimulus.length_s).join(Stimulus).order_by(Stimulus.length_s)
    cut = cut.where(Item.public_id.in_([row.id for row in rows]), Stimulus.path.is_not(None))
    conditions: dict[str, list[str]] = defaultdict(list)
    for public_id, length_s in session.execute(cut):
        conditions[public_id] += [
            c.name for c in study.definition.conditions if c.length_s == length_s
        ]
    return [replace(row, conditions=conditions[row.id]) for row in rows]


def _responses(study: Study, filters: Filters) -> Select[int]:
    """The item of each response in the cohort and group."""
    query = (
        select(Stimulus.item_id)
        .join_from(Participant, Question)
        .join(Response)
        .join(Stimulus)
        .join(Item)
        .where(Participant.study_id == study.id, Participant.cohort == filters.cohort)
    )
    analysis = study.definition.analysis
    if filters.group and analysis.group_by:
        groups = analysis.group_of_answer(study.definition.profile)
        answers = [answer for answer, group in groups.items() if group == filters.group]
        query = query.where(Participant.profile[analysis.group_by].as_string().in_(answers))
    return query


def _conditions(study: Study, filters: Filters) -> list[ColumnElement[bool]]:
    found: list[ColumnElement[bool]] = []
    if filters.procedure:
        found.append(Procedure.name == filters.procedure)
    if filters.phase:
        found.append(Item.phase == filters.phase)
    read = _responses(study, filters)
    predicted = Prediction.item_id == Item.id
    wrong = Response.answer != Item.phase
    having = {
        Disagreement.ANY: None,
        Disagreement.READERS: read.where(wrong),
        Disagreement.MODELS: select(Item.id).where(predicted, Prediction.answer != Item.phase),
        Disagreement.BETWEEN: read.where(predicted, Prediction.answer != Response.answer),
        Disagreement.BOTH: read.where(wrong, predicted, Prediction.answer == Response.answer),
    }
    # Without the `+ 0`, SQLite searches the whole list again for each procedure.
    lists = (read if filters.group else None, having[filters.disagreement])
    return found + [(Item.id + 0).in_(ids.correlate(None)) for ids in lists if ids is not None]
