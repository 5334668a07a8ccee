"""Secrets that stand for a researcher: one-time links, sessions and API tokens."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, delete, or_, select
from sqlalchemy.orm import Session

from phasepanel.accounts.models import Researcher, Token, TokenKind
from phasepanel.db.base import utcnow
from phasepanel.errors import NotFoundError
from phasepanel.hashing import digest
from phasepanel.restrictions.kinds import OldToken
from phasepanel.restrictions.record import NO_STUDY, restrict

LIFETIMES = {TokenKind.LINK: timedelta(days=1), TokenKind.SESSION: timedelta(days=14)}


def issue(session: Session, *, researcher: Researcher, kind: TokenKind, name: str = "") -> str:
    """Make a token and return its secret, which cannot be shown again."""
    session.execute(delete(Token).where(Token.expires_at < utcnow()))
    secret = secrets.token_urlsafe(32)
    expires_at = utcnow() + LIFETIMES[kind] if kind in LIFETIMES else None
    session.add(
        Token(
            researcher_id=researcher.id,
            kind=kind,
            hash=digest(secret),
            name=name,
            expires_at=expires_at,
        )
    )
    return secret


def holder(session: Session, *, secret: str, kind: TokenKind) -> Researcher | None:
    return session.scalar(select(Researcher).join(Token).where(_matches(secret, kind)))


def spend(session: Session, *, secret: str, kind: TokenKind) -> Researcher | None:
    """Delete the token and return its holder. Of two callers at once, only one gets them."""
    spent = delete(Token).where(_matches(secret, kind)).returning(Token.researcher_id)
    researcher_id = session.scalar(spent)
    return None if researcher_id is None else session.get(Researcher, researcher_id)


def end_sign_ins(session: Session, *, researcher: Researcher) -> None:
    """End their sessions and void their unused links. API tokens stay."""
    session.execute(
        delete(Token).where(Token.researcher_id == researcher.id, Token.kind != TokenKind.API)
    )


def api_tokens(session: Session, *, researcher: Researcher) -> Sequence[Token]:
    own = select(Token).where(Token.researcher_id == researcher.id, Token.kind == TokenKind.API)
    return session.scalars(own.order_by(Token.id)).all()


def revoke(session: Session, *, researcher: Researcher, public_id: str) -> Token:
    for token in api_tokens(session, researcher=researcher):
        if token.public_id == public_id:
            restrict(session, NO_STUDY, token.public_id, OldToken())
            session.delete(token)
            return token
    raise NotFoundError(f"There is no token {public_id}.")


def _matches(secret: str, kind: TokenKind) -> ColumnElement[bool]:
    unexpired = or_(Token.expires_at.is_(None), Token.expires_at > utcnow())
    return and_(Token.hash == digest(secret), Token.kind == kind, unexpired)
