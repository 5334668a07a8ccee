"""Who signed in, changed something or exported data, and when."""

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from phasepanel.accounts.events import Event
from phasepanel.accounts.models import AuditEvent

COMMAND_LINE = "(command line)"


def record(session: Session, event: Event, *, actor: str, study_id: int | None = None) -> None:
    details = event.model_dump(mode="json")
    session.add(
        AuditEvent(
            actor=actor, study_id=study_id, kind=event.kind(), details=details, action=str(event)
        )
    )


def events(*, study_id: int | None, kind: type[Event] | None = None) -> Select[AuditEvent]:
    """Newest first: those of one study, or with None those of the installation."""
    found = select(AuditEvent).where(AuditEvent.study_id == study_id).order_by(AuditEvent.id.desc())
    return found.where(AuditEvent.kind == kind.kind()) if kind else found


def count(session: Session, kind: type[Event], *, study_id: int) -> int:
    found = events(study_id=study_id, kind=kind).with_only_columns(func.count()).order_by(None)
    return session.scalars(found).one()
