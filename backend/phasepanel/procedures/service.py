"""Stored procedures as the plain values that the science works on."""

from collections.abc import Collection, Sequence
from dataclasses import astuple
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload, undefer

from phasepanel.errors import Code, NotFoundError, UserError
from phasepanel.procedures.models import Procedure
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.picture import Mask
from phasepanel.studies.models import Study
from phasepanel.timeline import Span, Timeline
from phasepanel.video.recording import Part, Recording, Rect


def list_procedures(
    session: Session, *, study: Study, names: Collection[str] | None = None, written: bool = False
) -> Sequence[Procedure]:
    """All of them, or those named, with parts and segments. `written` loads the annotations too."""
    found = select(Procedure).where(Procedure.study_id == study.id).order_by(Procedure.name)
    found = found.options(selectinload(Procedure.parts), selectinload(Procedure.segments))
    if names is not None:
        found = found.where(Procedure.name.in_(names))
    return session.scalars(
        found.options(undefer(Procedure.annotations)) if written else found
    ).all()


def find_procedure(session: Session, *, study: Study, name: str) -> Procedure | None:
    named = select(Procedure).where(Procedure.study_id == study.id, Procedure.name == name)
    return session.scalar(named) if name.isprintable() else None


def get_procedure(session: Session, *, study: Study, name: str) -> Procedure:
    if procedure := find_procedure(session, study=study, name=name):
        return procedure
    raise NotFoundError(f"There is no procedure {name!r}.", Code.NO_SUCH_PROCEDURE, slug=study.slug)


def was_shown(session: Session, *, study: Study, name: str | None = None) -> bool:
    """Whether a live participant has been given this procedure, or without a name any."""
    shown = select(Procedure.id).where(Procedure.study_id == study.id, Procedure.shown)
    return bool(session.scalar((shown.filter_by(name=name) if name else shown).limit(1)))


def require_unshown(procedure: Procedure, what: str) -> None:
    if procedure.shown:
        raise UserError(
            f"A live participant has been given {procedure.name}, so its {what} cannot change. "
            "An amendment can withdraw it, add a mask or correct an item's label."
        )


def timeline_of(procedure: Procedure) -> Timeline:
    def spans(*, excluded: bool) -> tuple[Span, ...]:
        rows = (row for row in procedure.segments if row.excluded == excluded)
        return tuple(Span(row.label, row.start_s, row.end_s) for row in rows)

    return Timeline(segments=spans(excluded=False), excluded=spans(excluded=True))


def recording_of(procedure: Procedure, definition: Definition) -> Recording:
    crop = procedure.crop if procedure.crop_eye == definition.picture.eye else None
    return Recording(
        parts=tuple(Part(Path(part.path), part.hash, part.duration_s) for part in procedure.parts),
        crop=Rect(*crop) if crop else None,
        masks=(*study_masks(definition), *(Rect(*mask) for mask in procedure.masks)),
        eye=definition.picture.eye,
    )


def study_masks(definition: Definition) -> tuple[Rect, ...]:
    return tuple(Rect(m.x, m.y, m.width, m.height) for m in definition.picture.masks)


def parse_rect(text: str) -> Rect:
    try:
        values = dict(zip(Mask.model_fields, text.split(","), strict=True))
        return Rect(**Mask.model_validate(values).model_dump())
    except ValueError:
        raise UserError(
            f"{text!r} is no rectangle inside the picture. Give X,Y,WIDTH,HEIGHT in fractions "
            "from the top left: 0,0.9,1,0.1 is the bottom tenth."
        ) from None


def format_rect(rect: Rect) -> str:
    return ",".join(f"{value:.4g}" for value in astuple(rect))
