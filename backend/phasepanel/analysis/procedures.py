"""A study's procedures, each with the state of its items."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ScalarSelect, Select, and_, case, func, select
from sqlalchemy.orm import Session

from phasepanel.db.paging import Page, Window, paginate
from phasepanel.items.models import Draw, Item, ItemStatus
from phasepanel.procedures.models import Procedure, RecordingPart
from phasepanel.studies.models import Study
from phasepanel.survey.pool import load_pool


@dataclass(frozen=True)
class ProcedureRow:
    """A procedure, as pages, the API, exports and the report all know it."""

    name: str
    duration_s: float
    # It has its items and stimuli, and can get readers. Otherwise `shortfall` may say why not.
    in_pool: bool
    shortfall: str | None
    # A live participant has been given some of its items.
    shown: bool
    attributes: dict[str, str]
    # Its items in use, and those that were withdrawn, redrawn by a researcher, or found blank.
    items: int
    withdrawn_items: int
    redrawn_items: int
    unusable_items: int


def procedure_rows(session: Session, *, study: Study) -> list[ProcedureRow]:
    """All of the study's procedures, by name."""
    return [ProcedureRow(*row) for row in session.execute(_query(session, study))]


def procedure_page(session: Session, *, study: Study, window: Window) -> Page[ProcedureRow]:
    return paginate(session, _query(session, study), window, ProcedureRow)


def _query(session: Session, study: Study) -> Select[*tuple[Any, ...]]:
    def items(status: ItemStatus) -> ScalarSelect[int]:
        own = select(func.count()).where(Item.procedure_id == Procedure.id, Item.status == status)
        return own.scalar_subquery()

    definition = study.definition
    # Only a panel or a lack of suggestions keeps a prepared procedure from its readers.
    may_leave_out = definition.design.is_crossed or any(c.assist for c in definition.conditions)
    left_out = load_pool(session, study=study).left_out if may_leave_out else {}
    duration_s = select(func.sum(RecordingPart.duration_s))
    columns: list[Any] = [
        Procedure.name,
        duration_s.where(RecordingPart.procedure_id == Procedure.id).scalar_subquery(),
        and_(func.coalesce(Draw.ready, False), Procedure.name.not_in(left_out)),
        case(left_out, value=Procedure.name, else_=Draw.shortfall) if left_out else Draw.shortfall,
        Procedure.shown,
        Procedure.attributes,
        items(ItemStatus.ACTIVE),
        items(ItemStatus.WITHDRAWN),
        items(ItemStatus.REDRAWN),
        items(ItemStatus.UNUSABLE),
    ]
    ours = select(*columns).outerjoin_from(Procedure, Draw).where(Procedure.study_id == study.id)
    return ours.order_by(Procedure.name)
