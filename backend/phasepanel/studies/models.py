"""Studies and their links."""

from datetime import datetime
from enum import StrEnum, auto
from functools import lru_cache
from typing import Any

from sqlalchemy import Dialect, ForeignKey, Text, TypeDecorator
from sqlalchemy.orm import Mapped, mapped_column, relationship

from phasepanel.accounts.models import Researcher
from phasepanel.db.base import Base, Created, Id, PublicId
from phasepanel.hashing import digest
from phasepanel.studies.definition.document import Definition


class StudyStatus(StrEnum):
    DRAFT = auto()
    PILOT = auto()
    OPEN = auto()
    PAUSED = auto()
    CLOSED = auto()


class Cohort(StrEnum):
    LIVE = auto()
    PILOT = auto()
    SIMULATED = auto()


class Allocation(StrEnum):
    """How a new reader's procedure is chosen among those with a free seat."""

    BALANCED = auto()  # one with the fewest readers of their own group
    FULLEST_FIRST = auto()  # kept by studies that release 0.1 froze


class DefinitionJson(TypeDecorator[Definition]):
    """Every request reads its study, so each distinct text is validated only once."""

    impl = Text
    cache_ok = True
    _parse = staticmethod(lru_cache(maxsize=64)(Definition.model_validate_json))

    def process_bind_param(self, value: Definition | None, dialect: Dialect) -> str | None:
        return None if value is None else value.model_dump_json()

    def process_result_value(self, value: Any, dialect: Dialect) -> Definition | None:
        return None if value is None else self._parse(value)


class Study(Base):
    __tablename__ = "studies"
    # The id names the study's folder, so a deleted study's must never come back.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    slug: Mapped[str] = mapped_column(unique=True)
    definition: Mapped[Definition] = mapped_column(DefinitionJson)
    status: Mapped[StudyStatus] = mapped_column(default=StudyStatus.DRAFT)
    created_at: Mapped[Created]
    status_changed_at: Mapped[Created]
    # Identifies what participants meet. It is made when that changes, and never by an upgrade.
    protocol_hash: Mapped[str]
    # The study's own copy of the fixed texts that belong to the protocol: see `studies.wording`.
    wording: Mapped[dict[str, Any]]
    allocation: Mapped[Allocation] = mapped_column(default=Allocation.BALANCED)
    # A researcher has confirmed that the present consent text is the approved one.
    consent_confirmed: Mapped[bool] = mapped_column(default=False)
    # The study file as it stood at the first live response: the analysis plan that counts.
    frozen_definition: Mapped[Definition | None] = mapped_column(DefinitionJson)
    frozen_at: Mapped[datetime | None]
    # The public id of the run whose answers each assisted condition shows, under the condition's
    # name. Opening the study fixes them. See `survey.suggestions`.
    suggesting_runs: Mapped[dict[str, Any] | None]

    links: Mapped[list["Link"]] = relationship(order_by="Link.id", passive_deletes=True)

    @property
    def key(self) -> str:
        """Names the study in the record of restrictions. Unlike its id, it outlasts a restore."""
        return self.key_of(None)

    def key_of(self, procedure_name: str | None) -> str:
        """The same for a procedure. It holds no name, since the record outlives the study."""
        return digest(self.slug, self.created_at.timestamp(), procedure_name)


class Link(Base):
    """Admits people to one cohort of a study: the shared link, or one researcher's preview."""

    __tablename__ = "links"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    cohort: Mapped[Cohort]
    # Stands in a shared link's address. A preview has none, so it cannot be handed on.
    code: Mapped[str | None]
    # Whose preview it is.
    researcher_id: Mapped[int | None] = mapped_column(ForeignKey(Researcher.id))
    created_at: Mapped[Created]
    revoked_at: Mapped[datetime | None]


class PersonalLink(Base):
    """An invitation of one person to the live cohort, with the link that admits them.

    The team knows who has which, so it holds no time that could be matched with a participant's.
    Whether its code is spent or revoked stands in the record of restrictions, under `key`.
    """

    __tablename__ = "personal_links"

    id: Mapped[Id]
    # The invitation's id. It stays when the link is replaced.
    public_id: Mapped[PublicId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    # Links that were made together share a number, from 1.
    batch: Mapped[int]
    # The group that the team meant to invite. It is counted, and decides nothing.
    group: Mapped[str | None]
    code: Mapped[str]
    # A digest of the code.
    key: Mapped[str] = mapped_column(unique=True)
    opened: Mapped[bool] = mapped_column(default=False)
    # Shown only in totals.
    consented: Mapped[bool] = mapped_column(default=False)
    # Its holder needs no reminder: they reached the score, withdrew, or were ineligible.
    finished: Mapped[bool] = mapped_column(default=False)
