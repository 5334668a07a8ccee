"""A study's restrictions, as researchers see them."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events
from phasepanel.accounts.models import Researcher
from phasepanel.procedures.models import Procedure
from phasepanel.restrictions import kinds
from phasepanel.restrictions.models import Restriction
from phasepanel.restrictions.record import hidden_by, in_force
from phasepanel.studies.models import Study

_LIFTABLE = (kinds.Masked, kinds.RemovedProcedure, kinds.ExcludedParticipant)
# Lifting these would change the items, which stay as they are once a live participant has them.
_LIFTABLE_UNTIL_SHOWN = (
    kinds.RejectedSecond,
    kinds.ExcludedStretch,
    kinds.WithdrawnItem,
    kinds.WithdrawnProcedure,
)


@dataclass(frozen=True)
class RestrictionRow:
    id: str
    kind: str
    # None if it is about no single procedure.
    procedure: str | None
    # False for a procedure that has been removed.
    is_in_study: bool
    description: str
    can_lift: bool


def list_restrictions(
    session: Session, *, study: Study, kind: str | None = None, procedure: str | None = None
) -> list[RestrictionRow]:
    """Those in force, newest first: all, or those of one kind or one procedure."""
    present = select(Procedure.name, Procedure.shown).where(Procedure.study_id == study.id)
    shown = dict(session.execute(present).all())
    # The record holds no names, so that of a removed procedure comes from the audit log.
    removals = session.scalars(audit.events(study_id=study.id, kind=events.ProcedureRemoved))
    names = {study.key_of(n): n for n in (*shown, *(one.details["procedure"] for one in removals))}
    researchers = dict(session.execute(select(Researcher.public_id, Researcher.name)).all())
    rows = []
    listed = in_force(study.key).where(Restriction.kind != kinds.SpentLink.kind)
    for row in reversed(session.scalars(listed).all()):
        hidden, name = hidden_by(row), names.get(row.subject)
        if kind not in (None, row.kind) or procedure not in (None, name):
            continue
        match hidden:
            case kinds.Masked() if row.subject == study.key:
                description = f"{hidden} on all procedures"
            case kinds.ExcludedParticipant() | kinds.WithdrawnParticipant():
                description = f"{hidden}: {row.subject}"
            case kinds.RemovedMember() if row.subject in researchers:
                description = f"{hidden}: {researchers[row.subject]}"
            case _:
                description = str(hidden)
        can_lift = isinstance(hidden, _LIFTABLE) or (
            isinstance(hidden, _LIFTABLE_UNTIL_SHOWN) and not shown.get(name or "")
        )
        rows.append(
            RestrictionRow(row.public_id, row.kind, name, name in shown, description, can_lift)
        )
    return rows
