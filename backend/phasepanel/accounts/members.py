"""Who may do what in a study, and inviting others to it."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts.models import Invitation, Membership, Researcher, StudyRole
from phasepanel.db.base import utcnow
from phasepanel.errors import NotFoundError
from phasepanel.hashing import digest

INVITATION_LIFETIME = timedelta(days=7)


def role_in(session: Session, *, researcher: Researcher, study_id: int) -> StudyRole | None:
    if researcher.is_owner:
        return StudyRole.OWNER
    membership = session.get(Membership, (researcher.id, study_id))
    return membership.role if membership else None


def has_role(session: Session, *, researcher: Researcher, study_id: int, role: StudyRole) -> bool:
    """Whether the researcher has this role in the study, or a higher one."""
    held = role_in(session, researcher=researcher, study_id=study_id)
    return held is not None and held.includes(role)


def roles_by_study(session: Session, *, researcher: Researcher) -> dict[int, StudyRole]:
    own = select(Membership).where(Membership.researcher_id == researcher.id)
    return {membership.study_id: membership.role for membership in session.scalars(own)}


def may_create_studies(session: Session, *, researcher: Researcher) -> bool:
    roles = roles_by_study(session, researcher=researcher).values()
    return researcher.is_owner or StudyRole.OWNER in roles


def list_members(session: Session, *, study_id: int) -> Sequence[Membership]:
    members = select(Membership).where(Membership.study_id == study_id)
    return session.scalars(members.order_by(Membership.researcher_id)).all()


def get_member(session: Session, *, study_id: int, public_id: str) -> Membership:
    for membership in list_members(session, study_id=study_id):
        if membership.researcher.public_id == public_id:
            return membership
    raise NotFoundError("That researcher is not in this study.")


def set_role(session: Session, *, membership: Membership, role: StudyRole | None) -> None:
    """Change a member's role. A role of None removes them from the study."""
    if role is None:
        session.delete(membership)
    else:
        membership.role = role


def grant(session: Session, *, researcher: Researcher, study_id: int, role: StudyRole) -> None:
    """Give at least this role."""
    if not has_role(session, researcher=researcher, study_id=study_id, role=role):
        session.merge(Membership(researcher_id=researcher.id, study_id=study_id, role=role))


def invite(session: Session, *, study_id: int, role: StudyRole) -> str:
    secret = secrets.token_urlsafe(32)
    expires_at = utcnow() + INVITATION_LIFETIME
    session.add(
        Invitation(study_id=study_id, role=role, hash=digest(secret), expires_at=expires_at)
    )
    return secret


def open_invitations(session: Session, *, study_id: int) -> Sequence[Invitation]:
    return session.scalars(
        select(Invitation)
        .where(Invitation.study_id == study_id, Invitation.expires_at > utcnow())
        .order_by(Invitation.id)
    ).all()


def cancel_invitation(session: Session, *, study_id: int, public_id: str) -> None:
    for invitation in open_invitations(session, study_id=study_id):
        if invitation.public_id == public_id:
            return session.delete(invitation)
    raise NotFoundError("That invitation is no longer open.")


def get_invitation(session: Session, *, secret: str, lock: bool = False) -> Invitation:
    found = select(Invitation).where(
        Invitation.hash == digest(secret), Invitation.expires_at > utcnow()
    )
    invitation = session.scalar(found.with_for_update() if lock else found)
    if invitation is None:
        raise NotFoundError("This invitation has been used or has expired. Ask for a new one.")
    return invitation
