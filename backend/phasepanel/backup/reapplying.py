"""Bringing the restrictions that were made after a backup into a copy of that backup."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events
from phasepanel.actions.enforcing import RESTORED_EXCLUSION
from phasepanel.actions.reconciling import reconcile
from phasepanel.actions.studies import erase
from phasepanel.backup.gathering import Gathered, require_known_kinds
from phasepanel.backup.unrecorded import revoked_since
from phasepanel.backup.withdrawals_file import as_entries
from phasepanel.errors import UserError
from phasepanel.procedures.models import Procedure
from phasepanel.restrictions.copies import Entry, stored_entries
from phasepanel.restrictions.kinds import KINDS, DeletedStudy, Hidden
from phasepanel.restrictions.models import Restriction
from phasepanel.restrictions.record import about, lift
from phasepanel.studies.models import Study
from phasepanel.studies.service import list_studies
from phasepanel.survey.models import Participant

_RESTORED_MASK = "It was added after the backup that was restored."


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A study that the backup holds, and that has been deleted since."""

    id: int
    slug: str


def complete_record(
    backup: Session, *, present: Session, gathered: Gathered, taken_at: datetime
) -> list[Entry]:
    """Add to the backup's record all that it lacks, and return that, oldest first."""
    own, in_database = stored_entries(backup), stored_entries(present)
    require_known_kinds(own, source="The backup")
    require_known_kinds(in_database, source="The database")
    record = {entry.public_id: entry for entry in (*own, *in_database, *gathered.entries)}
    # Where the record speaks of a thing at all, even to lift it, it is newer than release 0.1.
    known = set(map(_what_it_hides, record.values()))
    for entry in (
        *as_entries(backup, gathered.withdrawals, taken_at=taken_at, record=[*record.values()]),
        *revoked_since(backup, present),
    ):
        if _what_it_hides(entry) not in known:
            record.setdefault(entry.public_id, entry)
    own_ids = {entry.public_id for entry in own}
    added = [entry for entry in record.values() if entry.public_id not in own_ids]
    added.sort(key=lambda entry: entry.at)
    backup.add_all(Restriction(**dict(entry)) for entry in added)
    return added


def require_studies(backup: Session, slugs: Collection[str]) -> None:
    held = backup.scalars(select(Study.slug).order_by(Study.slug)).all()
    if lacking := sorted(set(slugs) - set(held)):
        raise UserError(
            f"The backup has no study {lacking[0]!r} to bring back. "
            f"It holds: {', '.join(held) or 'none'}. Choose a backup from before the deletion."
        )


def undelete_studies(backup: Session, slugs: Iterable[str]) -> None:
    """Lift the deletion of these studies, on record and in the audit log."""
    for study in backup.scalars(select(Study).where(Study.slug.in_(slugs))).all():
        if not (deletions := about(backup, study.key, study.key, DeletedStudy)):
            raise UserError(
                f"The study {study.slug} is not on record as deleted. Restore without "
                f"`--undelete {study.slug}`."
            )
        lift(backup, deletions)
        what = f"{DeletedStudy()} {study.slug}"
        event = events.RestrictionLifted(restriction=deletions[0].public_id, what=what)
        # The installation's log had the deletion, and the study's members read only their own.
        for study_id in (None, study.id):
            audit.record(backup, event, actor=audit.COMMAND_LINE, study_id=study_id)


def enforce_record(backup: Session, *, added: Iterable[Entry]) -> list[LeftOut]:
    """Erase the studies that are on record as deleted, and make the others obey `added`."""
    left_out, concerned = [], {entry.study for entry in added}
    for study in list_studies(backup):
        if about(backup, study.key, study.key, DeletedStudy):
            left_out.append(LeftOut(study.id, study.slug))
            erase(backup, study=study)
        elif study.key in concerned:
            _reconcile_and_audit(backup, study)
    return left_out


def keep_exclusion_reasons(backup: Session, *, present: Session) -> None:
    """The record holds no reason, since someone typed it. The replaced database may have it."""
    excluded = select(Participant.public_id, Participant.excluded_reason)
    reasons = dict(present.execute(excluded.where(Participant.excluded_reason.is_not(None))).all())
    for participant in backup.scalars(
        select(Participant).filter_by(excluded_reason=RESTORED_EXCLUSION)
    ):
        participant.excluded_reason = reasons.get(participant.public_id, RESTORED_EXCLUSION)


def _reconcile_and_audit(backup: Session, study: Study) -> None:
    """Reports count masks that are amendments, and the log names removed procedures."""
    before, for_all = _masks(backup, study), set(study.definition.picture.masks)
    reconcile(backup, study=study)
    after = _masks(backup, study)
    shown = set(backup.scalars(select(Procedure.name).filter_by(study_id=study.id, shown=True)))
    amended = sorted(name for name in shown if after[name] - before[name])
    if shown and set(study.definition.picture.masks) - for_all:
        amended.append("all procedures")
    for event in (
        *(events.MasksAmended(where=where, reason=_RESTORED_MASK) for where in amended),
        *(events.ProcedureRemoved(procedure=name) for name in sorted(before.keys() - after)),
    ):
        audit.record(backup, event, actor=audit.COMMAND_LINE, study_id=study.id)


def _masks(backup: Session, study: Study) -> dict[str, set[tuple[float, ...]]]:
    """Each procedure's own masks, keyed by its name."""
    found = select(Procedure.name, Procedure.masks).filter_by(study_id=study.id)
    return {name: set(map(tuple, masks)) for name, masks in backup.execute(found)}


def _what_it_hides(entry: Entry) -> tuple[str, str, Hidden]:
    return entry.study, entry.subject, KINDS[entry.kind](**entry.details)
