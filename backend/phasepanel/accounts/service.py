"""Researchers and their signing in."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events, passwords, tokens
from phasepanel.accounts.models import Researcher, TokenKind
from phasepanel.db.address import base_url
from phasepanel.db.base import utcnow
from phasepanel.db.store import Store
from phasepanel.errors import NotFoundError, UserError
from phasepanel.hashing import digest
from phasepanel.restrictions.kinds import OldPassword
from phasepanel.restrictions.record import NO_STUDY, restrict
from phasepanel.settings import Settings

FREE_TRIES = 5
LOCK_OUT = timedelta(minutes=5)


def installation_owner(session: Session) -> Researcher:
    """The researcher who owns every study. Made when first needed, without a password."""
    owner = session.scalar(select(Researcher).where(Researcher.is_owner))
    if owner is None:
        owner = Researcher(name="owner", name_key="owner", is_owner=True)
        session.add(owner)
        session.flush()
    return owner


def find_researcher(session: Session, *, name: str) -> Researcher | None:
    return session.scalar(select(Researcher).where(Researcher.name_key == _key(name)))


def named_or_owner(session: Session, *, name: str | None) -> Researcher:
    researcher = find_researcher(session, name=name) if name else installation_owner(session)
    if researcher is None:
        raise NotFoundError(f"No researcher signs in as {name!r}.")
    return researcher


def set_credentials(
    session: Session, *, researcher: Researcher, name: str, password_hash: str
) -> None:
    """Name a new or existing researcher. Whoever was signed in as them no longer is."""
    if find_researcher(session, name=name) not in (None, researcher):
        raise UserError(f"Someone already signs in as {name}. Choose another name.")
    _retire_password(session, researcher)
    researcher.name, researcher.name_key, researcher.password_hash = name, _key(name), password_hash
    session.add(researcher)
    session.flush()
    tokens.end_sign_ins(session, researcher=researcher)
    audit.record(session, events.CredentialsSet(), actor=name)


def void_password(session: Session, *, researcher: Researcher) -> None:
    _retire_password(session, researcher)
    researcher.password_hash = None
    tokens.end_sign_ins(session, researcher=researcher)


def _retire_password(session: Session, researcher: Researcher) -> None:
    """Put it on record, so that no restore brings it back."""
    if researcher.password_hash:
        restrict(session, NO_STUDY, digest(researcher.password_hash), OldPassword())


def sign_in_link(session: Session, *, researcher: Researcher, settings: Settings) -> str:
    secret = tokens.issue(session, researcher=researcher, kind=TokenKind.LINK)
    return f"{base_url(session, settings)}/admin/link?token={secret}"


def start_session(session: Session, *, researcher: Researcher, how: str) -> str:
    researcher.failed_sign_ins, researcher.locked_until = 0, None
    audit.record(session, events.SignedIn(how=how), actor=researcher.name)
    return tokens.issue(session, researcher=researcher, kind=TokenKind.SESSION)


def sign_in(store: Store, *, name: str, password: str) -> str:
    """A session's secret. The try is counted first, so that parallel guesses gain nothing."""
    with store.write() as session:
        named = select(Researcher).where(Researcher.name_key == _key(name))
        researcher = session.scalar(named.with_for_update(key_share=True))
        if researcher and researcher.locked_until and researcher.locked_until > utcnow():
            researcher = None
        if researcher:
            researcher.failed_sign_ins += 1
            if researcher.failed_sign_ins >= FREE_TRIES:
                researcher.locked_until = utcnow() + LOCK_OUT
    right = passwords.matches(password, researcher.password_hash if researcher else None)
    if researcher:
        with store.write() as session:
            if right:
                current = session.get_one(Researcher, researcher.id)
                return start_session(session, researcher=current, how="their password")
            audit.record(session, events.WrongPassword(), actor=researcher.name)
    raise UserError(
        f"That name and password do not match. After {FREE_TRIES} wrong tries, wait "
        f"{LOCK_OUT.seconds // 60} minutes before the next."
    )


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()
