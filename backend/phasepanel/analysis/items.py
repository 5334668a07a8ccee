"""A study's items, each with its annotated phase and its stimuli."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, select

from phasepanel.analysis.annotators import HAS_SEVERAL, annotated_by_procedure, is_disputed
from phasepanel.analysis.participants import inline
from phasepanel.analysis.scope import Scope
from phasepanel.db.paging import Page, Window, paginate
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.items.withdrawn import item_is_withdrawn
from phasepanel.procedures.models import Procedure
from phasepanel.survey.models import Participant, Question

# The study's items as they are now. The others were replaced by another draw.
CURRENT = (ItemStatus.ACTIVE, ItemStatus.WITHDRAWN)
IS_CURRENT = Item.status.in_(CURRENT)


@dataclass(frozen=True, slots=True)
class ItemRow:
    """An item, as pages, the API, exports and the report all know it."""

    id: str
    procedure: str
    second: int
    # None for an item that has no annotated phase.
    phase: str | None
    corrected_phase: str | None
    status: ItemStatus
    # The conditions under which it has a stimulus now.
    conditions: list[str]
    # An annotator gives its second another phase, or none. None without two annotators.
    disputed: bool | None


def item_rows(scope: Scope) -> list[ItemRow]:
    """The current items, and any replaced one that this cohort was asked about."""
    asked = select(Stimulus.item_id).join(Question).join(Participant).where(scope.has_participant)
    rows = scope.session.execute(_query(scope, IS_CURRENT | Item.id.in_(asked))).all()
    return _with_conditions(scope, rows, stimulus_paths(scope))


def hidden_items(scope: Scope) -> set[str]:
    """The ids of withdrawn items, and of earlier draws' items that a withdrawal covers."""
    session, study = scope.session, scope.study
    ours = select(Item.public_id).join(Procedure).where(Procedure.study_id == study.id)
    return set(session.scalars(ours.where(item_is_withdrawn(session, study=study))))


def item_page(scope: Scope, window: Window, *conditions: ColumnElement[bool]) -> Page[ItemRow]:
    """One page of the items that meet the conditions, by procedure and second."""
    page = paginate(scope.session, _query(scope, *conditions), window, lambda *row: row)
    paths = stimulus_paths(scope, Item.public_id.in_([row[0] for row in page.rows]))
    return Page(_with_conditions(scope, page.rows, paths), page.total, page.limit, page.offset)


def stimulus_paths(scope: Scope, *conditions: ColumnElement[bool]) -> dict[str, dict[int, str]]:
    """For each item's id, the path of each stimulus that is cut, keyed by its length in seconds."""
    cut = select(Item.public_id, Stimulus.length_s, Stimulus.path).join_from(Item, Stimulus)
    cut = cut.join(Procedure).where(Procedure.study_id == scope.study.id, *conditions)
    paths: dict[str, dict[int, str]] = defaultdict(dict)
    for item, length_s, path in scope.session.execute(cut):
        if path:
            paths[item][length_s] = path
    return paths


def _query(scope: Scope, *conditions: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    columns = Item.public_id, Procedure.name, Item.second, Item.phase, Item.corrected_phase
    return (
        select(*columns, Item.status)
        .join_from(Item, Procedure)
        .where(Procedure.study_id == scope.study.id, *conditions)
        .order_by(Procedure.name, Item.second, Item.id)
    )


def _with_conditions(
    scope: Scope, rows: Sequence[Sequence[Any]], paths: dict[str, dict[int, str]]
) -> list[ItemRow]:
    by_length = sorted(scope.definition.conditions, key=lambda condition: condition.length_s)
    named = Procedure.name.in_(inline(sorted({row[1] for row in rows})))
    annotated = annotated_by_procedure(scope, HAS_SEVERAL, named)
    items = []
    for item, procedure, second, phase, corrected, status in rows:
        cut = [condition.name for condition in by_length if condition.length_s in paths[item]]
        disputed = is_disputed(annotated.get(procedure, ()), second=second, phase=phase)
        items.append(ItemRow(item, procedure, second, phase, corrected, status, cut, disputed))
    return items
