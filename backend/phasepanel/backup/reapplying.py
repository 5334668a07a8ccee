"""Bringing the restrictions that were made after a backup into a copy of that backup."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.actions.reconciling import reconcile
from phasepanel.restrictions.copies import Entry
from phasepanel.restrictions.models import Restriction
from phasepanel.studies.service import list_studies


def reapply(session: Session, entries: Iterable[Entry]) -> list[Entry]:
    """Add what the backup's record lacks, and make every study obey it. Returns what was added."""
    known = set(session.scalars(select(Restriction.public_id)))
    unknown = {entry.public_id: entry for entry in entries if entry.public_id not in known}
    added = sorted(unknown.values(), key=lambda entry: entry.at)
    session.add_all(Restriction(**dict(entry)) for entry in added)
    for study in list_studies(session):
        reconcile(session, study=study)
    return added
