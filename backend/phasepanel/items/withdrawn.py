"""Which procedures are withdrawn as a whole, and which items are withdrawn."""

from sqlalchemy import ColumnElement, Select, or_, select, tuple_
from sqlalchemy.orm import Session

from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.restrictions.kinds import WithdrawnItem
from phasepanel.restrictions.record import by_subject
from phasepanel.studies.models import Study


def withdrawn_procedures() -> Select[int]:
    """A query for the ids of withdrawn procedures, and of those whose every item is withdrawn."""
    with_items = select(Item.procedure_id)
    withdrawn = with_items.where(Item.status == ItemStatus.WITHDRAWN)
    emptied = withdrawn.except_(with_items.where(Item.status == ItemStatus.ACTIVE))
    found = select(Procedure.id).where(Procedure.withdrawn | Procedure.id.in_(emptied))
    return found.correlate(None)


def is_withdrawn(session: Session, *, procedure_id: int) -> bool:
    return procedure_id in session.scalars(withdrawn_procedures()).all()


def item_is_withdrawn(session: Session, *, study: Study) -> ColumnElement[bool]:
    """The condition, on an item joined to its procedure, that answers on it no longer count.

    Pilot and simulated answers outlive a draw, so it also holds for the items of earlier draws.
    """
    hidden = by_subject(session, study.key, WithdrawnItem)
    procedures = select(Procedure.id, Procedure.name).filter_by(study_id=study.id)
    seconds = [
        (procedure_id, one.second)
        for procedure_id, name in (session.execute(procedures) if hidden else ())
        for one in hidden[study.key_of(name)]
    ]
    on_record = [tuple_(Procedure.id, Item.second).in_(seconds)] if seconds else []
    return or_(Item.status == ItemStatus.WITHDRAWN, Procedure.withdrawn, *on_record)
