"""How far each procedure is on its way to readers: drawn, cut and cleared."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, case, exists, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Draw, Item, ItemStatus
from phasepanel.items.screening.gate import IS_CUT, MAY_BE_GIVEN, items_in_use
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study


class Sampled(NamedTuple):
    """A procedure whose items have been drawn, now or before its inputs changed."""

    id: int
    name: str
    # It has all its items or is about to, so it can have readers of its own.
    has_seats: bool
    # It gave too few items for a reader, but may give some for practice.
    is_short: bool
    # Its stimuli are cut, and cleared by screening where that is needed.
    can_be_shown: bool


def sampled_procedures(session: Session, study: Study, *, cleared_only: bool) -> list[Sampled]:
    """Those that are not withdrawn. With `cleared_only`, showing one needs its screening."""

    def has_item(status: ItemStatus, *where: ColumnElement[bool]) -> ColumnElement[bool]:
        found = exists().where(Item.procedure_id == Procedure.id, Item.status == status, *where)
        return case((Draw.ready, False), else_=found)  # A ready draw needs no look at its items.

    held_back: set[int] = set()
    if cleared_only:
        uncleared = items_in_use(study).where(~MAY_BE_GIVEN).with_only_columns(Item.procedure_id)
        held_back.update(session.scalars(uncleared.distinct()))
    awaits_draw = Draw.procedure_id.is_(None) & has_item(ItemStatus.OUTDATED)
    rows = session.execute(
        select(
            Procedure.id,
            Procedure.name,
            Draw.ready,
            Draw.shortfall.is_not(None).label("is_short"),
            (awaits_draw | has_item(ItemStatus.ACTIVE, ~IS_CUT)).label("is_uncut"),
            has_item(ItemStatus.WITHDRAWN).label("has_gap"),
        )
        .outerjoin_from(Procedure, Draw)
        .where(Procedure.study_id == study.id, ~Procedure.withdrawn)
        .order_by(Procedure.id)
    )
    return [
        Sampled(
            row.id,
            row.name,
            has_seats=row.ready or (row.is_uncut and not (row.is_short or row.has_gap)),
            is_short=row.is_short,
            can_be_shown=not row.is_uncut and row.id not in held_back,
        )
        for row in rows
        if row.ready is not None or row.is_uncut
    ]
