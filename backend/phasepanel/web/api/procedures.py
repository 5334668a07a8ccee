"""Importing procedures, and correcting their picture."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from phasepanel.actions import import_jobs, pictures, preparing, procedures, stretches, studies
from phasepanel.analysis.procedures import ProcedureRow, procedure_page
from phasepanel.db.paging import Page
from phasepanel.errors import NotFoundError
from phasepanel.items.chart import timeline_svg
from phasepanel.items.withdrawn import is_withdrawn
from phasepanel.procedures.import_request import ImportRequest
from phasepanel.procedures.service import get_procedure, recording_of
from phasepanel.studies.definition.picture import Mask
from phasepanel.video.recording import Recording, Rect
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import JobRow, Label, Reason, Stretch

router = APIRouter(prefix="/studies/{slug}", tags=["Procedures"])

Masks = Annotated[list[Mask], Field(max_length=50)]


class LabelMeanings(BaseModel):
    aliases: dict[Label, Label] = {}
    exclude: list[Label] = []
    ignore: list[Label] = []


class Preparation(BaseModel):
    allow_exclusions: bool = False
    adopt_proposal: bool = False
    cut_only: bool = False


class NewPicture(BaseModel):
    crop: Mask | None = None
    masks: Masks = []
    lift: Annotated[list[Label], Field(max_length=50)] = []
    all_procedures: bool = False


class NewMasks(Reason):
    masks: Annotated[Masks, Field(min_length=1)]
    all_procedures: bool = False


class NewStretch(Stretch):
    reason: Label | None = None


def _rect(mask: Mask) -> Rect:
    return Rect(**dict(mask))


@router.post("/imports", status_code=202)
def start_import(given: ImportRequest, access: Editor) -> JobRow:
    """The job's `result` lists what matches what, problems and unknown labels."""
    return JobRow.of(import_jobs.request_import(access.caller, given))


@router.post("/labels", status_code=204)
def map_labels(given: LabelMeanings, access: Editor) -> None:
    """Add unknown labels to the study file: as a phase's alias, to exclude or to ignore."""
    studies.map_labels(access.caller, **dict(given))


@router.post("/preparation", status_code=202)
def prepare(given: Preparation, access: Editor) -> list[JobRow]:
    """Sample items and cut their stimuli, with a job for each procedure that needs one.

    A last job screens them, unless `cut_only` leaves that for later.

    If over 10% of the procedures are too short, it refuses and proposes other settings. Ask again
    with `adopt_proposal` to write those into the study file, or with `allow_exclusions`.
    """
    return [*map(JobRow.of, preparing.prepare(access.caller, **dict(given)))]


@router.get("/procedures")
def list_procedures(access: Viewer, window: Paged) -> Page[ProcedureRow]:
    with access.store.read() as session:
        return procedure_page(session, study=access.study, window=window)


@router.delete("/procedures/{name}", status_code=204)
def remove(name: str, access: Editor, with_pilot: bool = False) -> None:
    """Only one that no live participant was given. Its recording stays, and imports skip it."""
    procedures.remove_procedure(access.caller, name, with_pilot=with_pilot)


@router.get("/procedures/{name}/timeline.svg", response_class=Response)
def get_timeline(name: str, access: Viewer) -> Response:
    with access.store.read() as session:
        procedure = get_procedure(session, study=access.study, name=name)
        svg = timeline_svg(session, study=access.study, procedure=procedure)
    return Response(svg, media_type="image/svg+xml")


@router.get("/procedures/{name}/frame.jpg", response_class=Response)
def get_frame(name: str, access: Editor, second: Annotated[int, Query(ge=0)]) -> Response:
    """The whole picture, before crop and masks, for drawing them."""
    from phasepanel.video.cut import cut

    with access.store.read() as session:
        procedure = get_procedure(session, study=access.study, name=name)
        recording = recording_of(procedure, access.study.definition)
        if second >= recording.seconds or is_withdrawn(session, procedure_id=procedure.id):
            raise NotFoundError(f"{name} has no frame to show at {second} s.")
    with TemporaryDirectory() as scratch:
        still = Path(scratch, "frame.jpg")
        cut(Recording(recording.parts, eye=recording.eye), second, still=still, snippets={})
        return Response(still.read_bytes(), media_type="image/jpeg")


@router.put("/procedures/{name}/picture", status_code=202)
def set_picture(name: str, given: NewPicture, access: Editor) -> list[JobRow]:
    """Set the crop and add masks, in fractions of the frame, until a live participant has it.

    Its other masks stay, unless `lift` names their restrictions. With `all_procedures`, the masks
    are added to the study's instead.
    """
    jobs = pictures.set_picture(
        access.caller,
        name,
        crop=_rect(given.crop) if given.crop else None,
        masks=[*map(_rect, given.masks)],
        lift=given.lift,
        all_procedures=given.all_procedures,
    )
    return [*map(JobRow.of, jobs)]


@router.post("/procedures/{name}/masks", status_code=202)
def add_masks(name: str, given: NewMasks, access: Editor) -> list[JobRow]:
    """An amendment: serving stops at once, the items stay, and the jobs cut them again."""
    masks = [*map(_rect, given.masks)]
    jobs = pictures.add_masks(
        access.caller, name, masks, all_procedures=given.all_procedures, reason=given.reason
    )
    return [*map(JobRow.of, jobs)]


@router.post("/procedures/{name}/stretches", status_code=202)
def leave_out(name: str, given: NewStretch, access: Editor) -> list[JobRow]:
    """Leave a stretch out, as a restriction. The jobs replace the items that showed it.

    Once a live participant has the procedure they are withdrawn instead, which needs a `reason`.
    """
    return [*map(JobRow.of, stretches.leave_out(access.caller, name, **dict(given)))]


@router.post("/procedures/{name}/withdrawal", status_code=204)
def withdraw_procedure(name: str, given: Reason, access: Editor) -> None:
    """An amendment: it is served no more, and leaves the analysis for people and models."""
    procedures.withdraw_procedure(access.caller, name, reason=given.reason)
