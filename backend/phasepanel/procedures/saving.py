"""Storing one procedure of a plan."""

from dataclasses import astuple, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.procedures.attributes import merged
from phasepanel.procedures.duplicates import duplicate
from phasepanel.procedures.models import Procedure, RecordingPart
from phasepanel.procedures.plan import Change, Planned, compared
from phasepanel.procedures.service import find_procedure, study_masks
from phasepanel.procedures.sources import with_hash
from phasepanel.procedures.timelines import keep_written_spans, set_timeline
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Study
from phasepanel.video.crop import detect_crop
from phasepanel.video.recording import Recording, Rect

NEW_PICTURE = {Change.NEW, Change.RECORDING, Change.CROP}


def measured(planned: Planned, definition: Definition) -> tuple[Planned, Rect | None]:
    """The slow part, for outside a transaction: hashes, and the crop of a new picture."""
    planned = replace(planned, sources=tuple(map(with_hash, planned.sources)))
    if not NEW_PICTURE.intersection(planned.changes):
        return planned, None
    parts = tuple(source.part for source in planned.sources)
    return planned, detect_crop(
        Recording(parts, masks=study_masks(definition), eye=definition.picture.eye)
    )


def save(session: Session, *, study: Study, planned: Planned, crop: Rect | None) -> None:
    """Add or update the procedure. The caller holds the study's lock.

    The rules are checked again, since a reader may have started after the plan was made.
    """
    _refuse_duplicate(session, study, planned)
    procedure = find_procedure(session, study=study, name=planned.name)
    planned = compared(planned, procedure, study.definition)
    changes = set(planned.changes)
    if procedure is None:
        procedure = Procedure(study_id=study.id, name=planned.name, attributes={})
        # In a study with a list of items, nothing of it is sampled either.
        others = select(Procedure.listed).filter_by(study_id=study.id).limit(1)
        procedure.listed = None if session.scalar(others) is None else {}
        session.add(procedure)
    if changes & NEW_PICTURE:
        procedure.crop = list(astuple(crop)) if crop else None
        procedure.crop_eye = study.definition.picture.eye
    if changes & {Change.NEW, Change.RECORDING, Change.LOCATION, Change.FORMAT}:
        procedure.parts = [
            RecordingPart(
                position=position,
                path=str(source.path),
                hash=source.hash,
                duration_s=source.info.duration_s,
                width=source.info.width,
                height=source.info.height,
                fps=float(source.info.fps),
                size=source.size,
                modified_ns=source.modified_ns,
            )
            for position, source in enumerate(planned.sources)
        ]
    if changes & {Change.NEW, Change.LABELS}:
        set_timeline(session, study=study, procedure=procedure, timeline=planned.timeline)
    if planned.written is not None:
        keep_written_spans(procedure, planned.written)
    procedure.attributes = merged(procedure.attributes, planned.attributes)


def _refuse_duplicate(session: Session, study: Study, planned: Planned) -> None:
    paths = {source.hash: source.path for source in planned.sources}
    twin = session.execute(
        select(RecordingPart.hash, Procedure.name)
        .join(Procedure)
        .where(Procedure.study_id == study.id, Procedure.name != planned.name)
        .where(RecordingPart.hash.in_(paths))
    ).first()
    if twin:
        raise duplicate(paths[twin.hash], twin.name)
