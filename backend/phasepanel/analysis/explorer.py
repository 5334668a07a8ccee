"""The item explorer: finding items by procedure, phase, and what readers and models said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnCollection, ColumnElement, Select, false, or_, select
from sqlalchemy.orm import Session

from phasepanel.analysis.items import IS_CURRENT, ItemRow, item_page, item_rows
from phasepanel.analysis.participants import ParticipantRow, inline, participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import (
    TrialQuery,
    analysed_only,
    people_trials,
    run_trials,
)
from phasepanel.db.paging import Page, Window
from phasepanel.errors import NotFoundError
from phasepanel.items.models import Item
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Run
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Round


class Disagreement(StrEnum):
    """Which items to keep. "Cannot tell" and a model's abstention are wrong, as in the report."""

    ANY = auto()  # all items
    READERS = auto()  # a reader was wrong
    MODELS = auto()  # a model was wrong
    BETWEEN = auto()  # a reader and a model answered differently
    BOTH = auto()  # a reader and a model gave the same wrong answer
    ANNOTATORS = auto()  # an annotator gave another phase, or none


@dataclass(frozen=True)
class Filters:
    """`group` keeps the items that one of its readers answered. Only analysed answers count.

    An item has a disagreement if any of its prompts has it, among answers given unassisted.
    """

    cohort: Cohort = Cohort.LIVE
    procedure: str | None = None
    phase: str | None = None
    group: str | None = None
    disagreement: Disagreement = Disagreement.ANY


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


def stimulus_path(*, study: Study, item: Item, condition: str, media_dir: Path) -> Path:
    for stimulus in item.stimuli:
        if stimulus.length_s == study.definition.length_of(condition) and stimulus.path:
            return media_dir / stimulus.path
    raise NotFoundError(f"This item has no stimulus under {condition!r} now.")


def _by_answers(scope: Scope, filters: Filters) -> list[ColumnElement[bool]]:
    """The conditions on items that follow from the filters on groups and disagreement."""
    wanted = filters.disagreement
    if wanted == Disagreement.ANNOTATORS:
        disputed = Item.public_id.in_(inline([i.id for i in item_rows(scope) if i.disputed]))
        return [disputed, *_by_answers(scope, replace(filters, disagreement=Disagreement.ANY))]
    if wanted == Disagreement.ANY and not filters.group:
        return []
    everyone = participant_rows(scope) if filters.group or wanted != Disagreement.MODELS else []
    people = [person for person in everyone if person.group == filters.group or not filters.group]
    runs = scope.session.scalars(select(Run.public_id).filter_by(study_id=scope.study.id)).all()
    found = (
        [_is_among(select(_analysed(people_trials(scope, people)).item))] if filters.group else []
    )
    if wanted != Disagreement.ANY:
        lists = (_disagreeing(scope, people, runs, key, wanted) for key in scope.scorable)
        found.append(or_(false(), *map(_is_among, lists)))
    return found


def _disagreeing(
    scope: Scope,
    people: Sequence[ParticipantRow],
    runs: Sequence[str],
    prompt: str,
    wanted: Disagreement,
) -> Select[str]:
    """The ids of the items that have this disagreement on this prompt."""
    reader = _analysed(people_trials(scope, people, prompt=prompt))
    model = _analysed(run_trials(scope, runs, prompt=prompt))
    read = select(reader.item).where(reader.round == Round.ALONE.value)
    met = read.where(model.item == reader.item)
    return {
        Disagreement.READERS: read.where(reader.score == 0),
        Disagreement.MODELS: select(model.item).where(model.score == 0),
        Disagreement.BETWEEN: met.where(model.answer.is_distinct_from(reader.answer)),
        Disagreement.BOTH: met.where(reader.score == 0, model.answer == reader.answer),
    }[wanted]


def _analysed(query: TrialQuery) -> ColumnCollection[str, Any]:
    return analysed_only(query).order_by(None).subquery().c


def _is_among(ids: Select[str]) -> ColumnElement[bool]:
    # Without the `+ ""`, SQLite searches the whole list again for each procedure.
    return (Item.public_id + "").in_(ids)
