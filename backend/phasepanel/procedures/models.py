from typing import Any

from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from phasepanel.db.base import Base, Id


class RecordingPart(Base):
    __tablename__ = "recording_parts"

    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str]
    hash: Mapped[str] = mapped_column(index=True)
    duration_s: Mapped[float]
    # The upright picture and its mean rate. None if an earlier release imported the file.
    width: Mapped[int | None]
    height: Mapped[int | None]
    fps: Mapped[float | None]
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    modified_ns: Mapped[int] = mapped_column(BigInteger, default=0)

    @property
    def state(self) -> tuple[str, int, int]:
        """While a file keeps this, it is not hashed again."""
        return self.path, self.size, self.modified_ns


class Segment(Base):
    """A run of one phase, or an excluded span with its reason as the label."""

    __tablename__ = "segments"

    id: Mapped[Id]
    procedure_id: Mapped[int] = mapped_column(
        ForeignKey("procedures.id", ondelete="CASCADE"), index=True
    )
    label: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float]
    excluded: Mapped[bool] = mapped_column(default=False)


class Procedure(Base):
    __tablename__ = "procedures"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    name: Mapped[str]
    attributes: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # Rectangles are [x, y, width, height], in fractions of the upright picture.
    crop: Mapped[list[Any] | None]
    # The study's eye when the crop was found. For another eye, the crop means nothing.
    crop_eye: Mapped[str] = mapped_column(default="both")
    # These two, and the excluded segments, follow the record of restrictions: `actions.enforcing`.
    masks: Mapped[list[Any]] = mapped_column(default=list)
    withdrawn: Mapped[bool] = mapped_column(default=False)
    # Each annotator's spans with their labels as written, from which the timeline can be made
    # again when a label gets another meaning. None if release 0.1 imported them.
    annotations: Mapped[list[Any] | None] = mapped_column(deferred=True)
    # Its part of the researcher's list of items: see `items.listed`. None where items are sampled.
    listed: Mapped[dict[str, Any] | None]
    # A live participant has been given some of its items, so it and they no longer change.
    shown: Mapped[bool] = mapped_column(default=False)

    parts: Mapped[list[RecordingPart]] = relationship(
        order_by=RecordingPart.position, cascade="all, delete-orphan", passive_deletes=True
    )
    segments: Mapped[list[Segment]] = relationship(
        order_by=Segment.start_s, cascade="all, delete-orphan", passive_deletes=True
    )
