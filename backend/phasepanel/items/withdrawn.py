"""Which procedures are withdrawn as a whole."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure


def withdrawn_procedures() -> Select[int]:
    """A query for the ids of withdrawn procedures, and of those whose every item is withdrawn."""
    with_items = select(Item.procedure_id)
    withdrawn = with_items.where(Item.status == ItemStatus.WITHDRAWN)
    emptied = withdrawn.except_(with_items.where(Item.status == ItemStatus.ACTIVE))
    found = select(Procedure.id).where(Procedure.withdrawn | Procedure.id.in_(emptied))
    return found.correlate(None)


def is_withdrawn(session: Session, *, procedure_id: int) -> bool:
    return procedure_id in session.scalars(withdrawn_procedures()).all()
