"""Items, their references and their stimuli."""

from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, UniqueConstraint, select
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from phasepanel.db.base import Base, Id, PublicId, random_id
from phasepanel.studies.prompts import PHASE


class ItemStatus(StrEnum):
    """Whether an item is in use. None is deleted: answers lead to it, and redraws are counted."""

    ACTIVE = auto()
    REDRAWN = auto()  # by a researcher
    UNUSABLE = auto()  # flat or black, and redrawn unasked
    OUTDATED = auto()  # the timeline or the sampling settings changed
    WITHDRAWN = auto()  # by an amendment: it is no longer served or analysed


class Draw(Base):
    """The outcome of sampling one procedure."""

    __tablename__ = "draws"

    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), primary_key=True
    )
    # A digest of all that the sampler was given, to tell when the items are outdated.
    key: Mapped[str]
    # The same for all that its stimuli are cut from.
    cut_key: Mapped[str] = mapped_column(default="")
    # The name of the folder that holds its stimuli. Each new cut has a new one.
    folder: Mapped[str] = mapped_column(default=random_id)
    # The rejected seconds that this draw has taken account of, in the order of their rejection.
    rejected: Mapped[list[Any]] = mapped_column(default=list)
    # A researcher has confirmed that its pictures identify nobody. Until then nobody is given it.
    confirmed: Mapped[bool] = mapped_column(default=False)
    # Why the procedure stays out of the pool.
    shortfall: Mapped[str | None]
    # It has all its items, and each of them has all its stimuli: it is in the pool.
    ready: Mapped[bool] = mapped_column(default=False)


class Source(StrEnum):
    """Where a reference comes from."""

    ANNOTATION = auto()
    CORRECTION = auto()  # by an amendment; the main analysis keeps the annotation


class Reference(Base):
    """The right value of a prompt for an item, according to one source."""

    __tablename__ = "item_references"

    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True
    )
    prompt: Mapped[str] = mapped_column(primary_key=True)
    source: Mapped[Source] = mapped_column(primary_key=True)
    value: Mapped[str]


def _phase_from(source: Source) -> "hybrid_property[Any]":
    """An attribute of an item for its phase from one source, to read, to set and to query."""

    def read(item: "Item") -> str | None:
        return next((r.value for r in item.references if is_it(r)), None)

    def write(item: "Item", phase: str | None) -> None:
        new = [Reference(prompt=PHASE, source=source, value=phase)] if phase else []
        item.references = [r for r in item.references if not is_it(r)] + new

    def query(items: Any) -> ColumnElement[str]:
        value = select(Reference.value).where(Reference.item_id == items.id)
        return value.filter_by(prompt=PHASE, source=source).correlate(items).scalar_subquery()

    def is_it(reference: Reference) -> bool:
        return (reference.prompt, reference.source) == (PHASE, source)

    return hybrid_property(read, write, expr=query)


class Item(Base):
    """One second of one procedure."""

    __tablename__ = "items"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), index=True
    )
    second: Mapped[int]
    status: Mapped[ItemStatus] = mapped_column(default=ItemStatus.ACTIVE)
    # Measures of its still, once that is cut: see video.quality.Quality.
    sharpness: Mapped[float | None]
    brightness: Mapped[float | None]
    flatness: Mapped[float | None]

    references: Mapped[list[Reference]] = relationship(
        lazy="selectin", cascade="all, delete-orphan", passive_deletes=True
    )
    stimuli: Mapped[list["Stimulus"]] = relationship(
        back_populates="item", cascade="all, delete-orphan", passive_deletes=True
    )

    phase = _phase_from(Source.ANNOTATION)
    corrected_phase = _phase_from(Source.CORRECTION)


class Stimulus(Base):
    """An item cut at one length: the still (0 s), or the snippet that ends on it."""

    __tablename__ = "stimuli"
    __table_args__ = (UniqueConstraint("item_id", "length_s"),)

    id: Mapped[Id]
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"))
    length_s: Mapped[int]
    # Relative to the media folder. None until it is cut, and again once it is stale.
    path: Mapped[str | None]

    item: Mapped[Item] = relationship(back_populates="stimuli")
