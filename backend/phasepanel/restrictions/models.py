"""The table of restrictions. Rows are only ever added."""

from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from phasepanel.db.base import Base, Created, Id, PublicId


class Restriction(Base):
    """Something that was hidden or revoked, or the lifting of an earlier restriction.

    It refers to nothing by a row's id, so that it still applies after a new draw or a restore.
    """

    __tablename__ = "restrictions"
    __table_args__ = (Index(None, "study", "kind"),)

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    at: Mapped[Created]
    # `Study.key`. It is empty for tokens and passwords, which belong to no study.
    study: Mapped[str]
    # What it is about. Each class in `restrictions.kinds` says how that is named.
    subject: Mapped[str] = mapped_column(index=True)
    kind: Mapped[str]
    details: Mapped[dict[str, Any]]
    # On a row that lifts a restriction: that one's public id.
    lifts: Mapped[str | None] = mapped_column(index=True)
