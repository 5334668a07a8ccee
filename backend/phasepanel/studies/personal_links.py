"""Links that each admit one person."""

import secrets

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from phasepanel.hashing import digest
from phasepanel.restrictions.kinds import Hidden, RevokedLink, SpentLink
from phasepanel.restrictions.record import about, hidden_by, lift, restrict, subjects
from phasepanel.studies.models import PersonalLink, Study


def give_new_code(link: PersonalLink) -> PersonalLink:
    link.code = secrets.token_hex(12)
    link.key = digest(link.code)
    return link


def find_link(session: Session, *, study: Study, code: str) -> PersonalLink | None:
    """The study's personal link with this code, even if it is spent or revoked."""
    return session.scalar(select(PersonalLink).filter_by(study_id=study.id, key=digest(code)))


def restrictions_on(session: Session, *, study: Study, link: PersonalLink) -> set[type[Hidden]]:
    """Which of `RevokedLink` and `SpentLink` hold for the link's present code."""
    return {type(hidden_by(row)) for row in about(session, study.key, link.key)}


def is_revoked(study: Study) -> ColumnElement[bool]:
    """The condition that a personal link's present code is revoked."""
    return PersonalLink.key.in_(subjects(study.key, RevokedLink))


def spend(session: Session, *, study: Study, link: PersonalLink) -> None:
    """Use the link up, on record, so that no restore makes it fresh. It needs the study's lock."""
    link.opened = link.consented = True
    restrict(session, study.key, link.key, SpentLink())


def give_back(session: Session, *, study: Study, link: PersonalLink) -> None:
    """Let a spent link admit someone again."""
    lift(session, about(session, study.key, link.key, SpentLink))
