"""Items, their references and their stimuli, and what screening has made of those."""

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
    OUTDATED = auto()  # the timeline, the sampling settings or the list changed
    WITHDRAWN = auto()  # by an amendment: it is no longer served or analysed


class Clearance(StrEnum):
    """Whether an item's stimuli may go to participants. `screening.states` derives it."""

    UNSCREENED = auto()
    FLAGGED = auto()
    SCREENED = auto()  # by the detectors, and none of its flags is open
    SIGNED_OFF = auto()  # by a researcher's eye, in place of the detectors


CLEARED = (Clearance.SCREENED, Clearance.SIGNED_OFF)


class Draw(Base):
    """The outcome of sampling one procedure, or of following its part of the list of items."""

    __tablename__ = "draws"

    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), primary_key=True
    )
    # A digest of all that the sampler was given, to tell when the items are outdated.
    key: Mapped[str]
    # The same for all that its stimuli are cut from.
    cut_key: Mapped[str] = mapped_column(default="")
    # The same for the listed entries that its items follow. None where they are sampled.
    list_key: Mapped[str | None]
    # The name of the folder that holds its stimuli. Each new cut has a new one.
    folder: Mapped[str] = mapped_column(default=random_id)
    # The rejected seconds that this draw has taken account of, in the order of their rejection.
    rejected: Mapped[list[Any]] = mapped_column(default=list)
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
    clearance: Mapped[Clearance] = mapped_column(default=Clearance.UNSCREENED)
    # It was in a live study before PhasePanel screened anything. Readers who have it keep getting
    # it, and so do new readers until its procedure is flagged.
    carried_over: Mapped[bool] = mapped_column(default=False)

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


class Screening(Base):
    """The detectors have looked at the stimuli of an item that had this picture."""

    __tablename__ = "screenings"

    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), primary_key=True
    )
    # See `Picture.key_at`.
    key: Mapped[str] = mapped_column(primary_key=True)


class SignOff(Base):
    """A researcher has looked at the stimuli of these seconds, in place of the detectors."""

    __tablename__ = "sign_offs"

    id: Mapped[Id]
    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), index=True
    )
    seconds: Mapped[list[Any]]
    # The `Picture` that they saw.
    view: Mapped[str]
    masks: Mapped[list[Any]]
    length_s: Mapped[int]


class FlagKind(StrEnum):
    SCENE = auto()
    TEXT = auto()


class FlagState(StrEnum):
    OPEN = auto()
    FINE = auto()
    MASKED = auto()
    LEFT_OUT = auto()
    GONE = auto()  # no item shows its picture now; it counts again if one does


class Flag(Base):
    """Something that the detectors found in the stimuli of the item at `second`.

    It belongs to a picture and not to an item's row, so that it outlasts a new cut or draw.
    """

    __tablename__ = "flags"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), index=True
    )
    second: Mapped[int]
    # The `Picture` that it was found in.
    view: Mapped[str]
    masks: Mapped[list[Any]]

    kind: Mapped[FlagKind]
    # Times in the procedure: the stretch, and the frame that shows it best.
    start_s: Mapped[float]
    end_s: Mapped[float]
    frame_s: Mapped[float]
    score: Mapped[float]
    # Where text is, as masks are written: [x, y, width, height], before the crop.
    rectangle: Mapped[list[Any] | None]

    # The masks that were on the picture when a researcher found it fine. None if nobody has.
    fine_with: Mapped[list[Any] | None]
    # They did so by accepting all open flags at once.
    in_bulk: Mapped[bool] = mapped_column(default=False)
    # The public id of the mask or the stretch that a researcher chose for it.
    restriction: Mapped[str | None]
    # `screening.states` derives it.
    state: Mapped[FlagState] = mapped_column(default=FlagState.OPEN)
