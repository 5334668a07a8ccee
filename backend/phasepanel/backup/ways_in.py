"""The links, passwords and tokens that are valid after a restore."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from phasepanel.accounts.models import Invitation, Researcher, Token, TokenKind
from phasepanel.db.base import utcnow
from phasepanel.hashing import digest
from phasepanel.restrictions.kinds import OldLink, OldPassword, OldToken, RevokedLink
from phasepanel.restrictions.record import NO_STUDY, subjects
from phasepanel.studies.links import end_previews, shared_links
from phasepanel.studies.models import Link, PersonalLink
from phasepanel.studies.service import list_studies


def end_sign_ins(backup: Session) -> None:
    """End revoked API tokens, and all that may have been spent or ended since without a record."""
    is_revoked = Token.public_id.in_(subjects(NO_STUDY, OldToken))
    backup.execute(delete(Token).where((Token.kind != TokenKind.API) | is_revoked))
    backup.execute(delete(Invitation))
    end_previews(backup)


def settle_passwords(backup: Session, *, present: Session) -> list[str]:
    """Researchers keep their present passwords. Returns the names of those who lost theirs."""
    old = set(backup.scalars(subjects(NO_STUDY, OldPassword)))
    now = {researcher.public_id: researcher for researcher in present.scalars(select(Researcher))}
    researchers, voided = backup.scalars(select(Researcher).order_by(Researcher.id)).all(), []
    for researcher in researchers:
        same = now.get(researcher.public_id)
        if same and same.password_hash and digest(same.password_hash) not in old:
            researcher.password_hash = same.password_hash
            # The name is chosen along with the password, and they will sign in with both.
            if all(other.name_key != same.name_key for other in researchers):
                researcher.name, researcher.name_key = same.name, same.name_key
                backup.flush()
        elif researcher.password_hash and digest(researcher.password_hash) in old:
            researcher.password_hash = None
            voided.append(researcher.name)
    return voided


def keep_present_links(backup: Session, *, present: Session) -> list[str]:
    """Studies keep their present links. Returns the slugs of those that need new ones."""
    now = {study.key: shared_links(study) for study in list_studies(present)}
    needing = set()
    for study in list_studies(backup):
        old = set(backup.scalars(subjects(study.key, OldLink)))
        for cohort, link in shared_links(study).items():
            same = now.get(study.key, {}).get(cohort)
            if same and same.code != link.code and digest(same.code) not in old:
                link.revoked_at = utcnow()
                study.links.append(Link(cohort=cohort, code=same.code, created_at=same.created_at))
            elif digest(link.code) in old:
                needing.add(study.slug)
    return sorted(needing)


def keep_personal_links(backup: Session, *, present: Session) -> None:
    """Links that were made or replaced since the backup have been sent out, so they stay valid.

    Who consented and finished is as the backup has it, since their answers are too.
    """
    now = {study.key: study.id for study in list_studies(present)}
    for study in list_studies(backup):
        held = backup.scalars(select(PersonalLink).filter_by(study_id=study.id))
        own = {link.public_id: link for link in held}
        revoked = set(backup.scalars(subjects(study.key, RevokedLink)))
        later = select(PersonalLink).filter_by(study_id=now.get(study.key))
        for same in present.scalars(later.order_by(PersonalLink.id)):
            link = own.get(same.public_id) or PersonalLink(
                study_id=study.id, public_id=same.public_id, batch=same.batch, group=same.group
            )
            if same.public_id not in own or same.key not in revoked:
                link.code, link.key = same.code, same.key
            link.opened = link.opened or same.opened
            backup.add(link)
