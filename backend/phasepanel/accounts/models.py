from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from phasepanel.db.base import Base, Created, Id, PublicId


class StudyRole(StrEnum):
    """Each role may do all that those before it may."""

    VIEWER = auto()
    EDITOR = auto()
    OWNER = auto()

    def includes(self, other: "StudyRole") -> bool:
        order = list(StudyRole)
        return order.index(self) >= order.index(other)


class TokenKind(StrEnum):
    LINK = auto()  # signs in once
    SESSION = auto()
    API = auto()


class Researcher(Base):
    __tablename__ = "researchers"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    # Without one, only a link from the server's terminal signs in.
    password_hash: Mapped[str | None]
    # The installation's owner, who owns every study.
    is_owner: Mapped[bool] = mapped_column(default=False)
    failed_sign_ins: Mapped[int] = mapped_column(default=0)
    locked_until: Mapped[datetime | None]


class Membership(Base):
    __tablename__ = "memberships"

    researcher_id: Mapped[int] = mapped_column(
        ForeignKey("researchers.id", ondelete="CASCADE"), primary_key=True
    )
    study_id: Mapped[int] = mapped_column(
        ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True
    )
    role: Mapped[StudyRole]

    researcher: Mapped[Researcher] = relationship(lazy="joined")


class Token(Base):
    """Only a token's hash is stored, so a copy of the database signs nobody in."""

    __tablename__ = "tokens"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    researcher_id: Mapped[int] = mapped_column(ForeignKey("researchers.id", ondelete="CASCADE"))
    kind: Mapped[TokenKind]
    hash: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]


class Invitation(Base):
    __tablename__ = "invitations"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    role: Mapped[StudyRole]
    hash: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[datetime]


class AuditEvent(Base):
    __tablename__ = "audit_events"

    id: Mapped[Id]
    at: Mapped[Created]
    actor: Mapped[str]
    study_id: Mapped[int | None] = mapped_column(
        ForeignKey("studies.id", ondelete="CASCADE"), index=True
    )
    # The event's class in `accounts.events`, its fields, and the sentence that it made of them.
    kind: Mapped[str]
    details: Mapped[dict[str, Any]]
    action: Mapped[str]
