"""What was revoked under release 0.1, which kept no record of it.

It shows as a difference between a backup and the later database that the backup replaces.
"""

from collections.abc import Iterator

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events, members
from phasepanel.accounts.models import AuditEvent, Researcher, Token, TokenKind
from phasepanel.db.base import utcnow
from phasepanel.hashing import digest
from phasepanel.procedures.models import Procedure
from phasepanel.restrictions import kinds
from phasepanel.restrictions.copies import Entry
from phasepanel.restrictions.record import NO_STUDY
from phasepanel.studies.links import shared_links
from phasepanel.studies.models import Study
from phasepanel.studies.service import list_studies


def inferred_entry(study: str, subject: str, hidden: kinds.Hidden) -> Entry:
    """An entry for something that release 0.1 hid.

    Its id follows from what it hides, as in migration 0002, so that however often it is inferred
    it is the same restriction, and one lifting ends it.
    """
    details = vars(hidden)
    return Entry(
        public_id="x" + digest(subject, hidden.kind, details)[:16],
        at=utcnow(),
        study=study,
        subject=subject,
        kind=hidden.kind,
        details=details,
    )


def revoked_since(backup: Session, present: Session) -> Iterator[Entry]:
    """The studies, procedures, roles, links, tokens and passwords that have gone since."""
    now = {study.key: study for study in list_studies(present)}
    studies = list_studies(backup)
    if not _has_gone_on_from(backup, present, [study.id for study in studies if study.key in now]):
        return
    yield from _tokens_and_passwords(backup, present)
    for study in studies:
        if study.key in now:
            yield from _in_study(backup, study, present, now[study.key])
        elif _was_audited(present, events.StudyDeleted(slug=study.slug), study, log=None):
            yield inferred_entry(study.key, study.key, kinds.DeletedStudy())


def _has_gone_on_from(backup: Session, present: Session, shared_study_ids: list[int]) -> bool:
    """Whether the present audit log holds the backup's.

    If not, the present database is another's or an older state, and what it lacks was not revoked.
    """
    times = select(AuditEvent.at)
    shared = or_(AuditEvent.study_id.is_(None), AuditEvent.study_id.in_(shared_study_ids))
    return set(backup.scalars(times.where(shared))) <= set(present.scalars(times))


def _tokens_and_passwords(backup: Session, present: Session) -> Iterator[Entry]:
    hashes = dict(present.execute(select(Researcher.public_id, Researcher.password_hash)).all())
    tokens = set(present.scalars(select(Token.public_id)))
    for researcher in backup.scalars(select(Researcher)).all():
        if researcher.public_id not in hashes:
            continue
        if (old := researcher.password_hash) and old != hashes[researcher.public_id]:
            yield inferred_entry(NO_STUDY, digest(old), kinds.OldPassword())
        held = select(Token.public_id).filter_by(researcher_id=researcher.id, kind=TokenKind.API)
        for token in set(backup.scalars(held)) - tokens:
            yield inferred_entry(NO_STUDY, token, kinds.OldToken())


def _in_study(backup: Session, study: Study, present: Session, now: Study) -> Iterator[Entry]:
    codes = {link.code for link in shared_links(now).values()}
    for link in shared_links(study).values():
        if link.code not in codes:
            yield inferred_entry(study.key, digest(link.code), kinds.OldLink())
    team = members.list_members(present, study_id=now.id)
    roles = {member.researcher.public_id: member.role for member in team}
    for member in members.list_members(backup, study_id=study.id):
        role = roles.get(who := member.researcher.public_id)
        if not (role and role.includes(member.role)):
            yield inferred_entry(study.key, who, kinds.RemovedMember(role))
    names = select(Procedure.name)
    kept = set(present.scalars(names.filter_by(study_id=now.id)))
    for name in set(backup.scalars(names.filter_by(study_id=study.id))) - kept:
        if _was_audited(present, events.ProcedureRemoved(procedure=name), study, log=now.id):
            yield inferred_entry(study.key, study.key_of(name), kinds.RemovedProcedure())


def _was_audited(present: Session, event: events.Event, study: Study, *, log: int | None) -> bool:
    """Whether release 0.1 logged the event after `study` began. It stored only the sentence.

    `log` is the id of the study whose log to read, or None for the installation's.
    """
    since = audit.events(study_id=log).where(AuditEvent.at > study.created_at)
    return present.scalar(since.filter_by(kind="untyped", action=str(event)).limit(1)) is not None
