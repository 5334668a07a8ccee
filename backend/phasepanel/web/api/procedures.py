"""Importing procedures, and correcting their picture."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from phasepanel.accounts.audit import MASK_AMENDMENT
from phasepanel.db.paging import Page
from phasepanel.errors import NotFoundError, UserError
from phasepanel.items.admission import TooManyLeftOutError
from phasepanel.items.chart import timeline_svg
from phasepanel.items.withdrawn import is_withdrawn
from phasepanel.procedures import service
from phasepanel.procedures.import_request import ImportRequest
from phasepanel.procedures.service import get_procedure, recording_of
from phasepanel.studies.definition.picture import Mask
from phasepanel.video.recording import Recording, Rect
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import JobRow, Label, Problem, Reason
from phasepanel.web.api.wording import without_commands
from phasepanel.workflows import amending, intake, monitoring
from phasepanel.workflows.preparing import request_preparation
from phasepanel.workflows.procedures import remove_procedure, set_crop, set_masks
from phasepanel.workflows.studies import update_study

router = APIRouter(prefix="/studies/{slug}", tags=["Procedures"])

Masks = Annotated[list[Mask], Field(max_length=50)]


class LabelMeanings(BaseModel):
    aliases: dict[Label, Label] = {}
    exclude: list[Label] = []
    ignore: list[Label] = []


class Preparation(BaseModel):
    allow_exclusions: bool = False
    adopt_proposal: bool = False


class NewPicture(BaseModel):
    crop: Mask | None = None
    masks: Masks = []
    all_procedures: bool = False


class NewMasks(Reason):
    masks: Annotated[Masks, Field(min_length=1)]
    all_procedures: bool = False


def _rect(mask: Mask) -> Rect:
    return Rect(**dict(mask))


@router.post("/imports", status_code=202)
def start_import(given: ImportRequest, access: Editor) -> JobRow:
    """The job's `result` lists what matches what, problems and unknown labels."""
    # Every study's recordings may lie in the server folder.
    if (given.videos_folder, given.annotations_folder) != (
        None,
        None,
    ) and not access.researcher.is_owner:
        raise HTTPException(403, "Only the installation's owner imports from the server's folder.")
    with access.change("Checked an import" if given.dry_run else "Imported") as (session, study):
        return JobRow.of(
            intake.request_import(session, store=access.store, study=study, intake=given)
        )


@router.post("/labels", status_code=204)
def map_labels(given: LabelMeanings, access: Editor) -> None:
    """Add unknown labels to the study file: as a phase's alias, to exclude or to ignore."""
    with access.change("Mapped labels") as (session, study):
        intake.map_labels(session, study=study, **dict(given))


@router.post("/preparation", status_code=202, response_model=list[JobRow])
def prepare(given: Preparation, access: Editor) -> list[JobRow] | Response:
    """Sample items and cut their stimuli, with a job for each procedure that needs one.

    If over 10% of the procedures are too short, it refuses and proposes other settings. Ask again
    with `adopt_proposal` to write those into the study file, or with `allow_exclusions`.
    """
    try:
        with access.change("Prepared items") as (session, study):
            request = partial(
                request_preparation, session, study=study, media_dir=access.store.media_dir
            )
            try:
                jobs = request(allow_exclusions=given.allow_exclusions)
            except TooManyLeftOutError as error:
                if not (given.adopt_proposal and error.proposal):
                    raise
                update_study(session, study=study, definition=error.proposal.definition)
                access.record(session, "Edited the study file: adopted the proposed settings")
                jobs = request(allow_exclusions=True)
            return [JobRow.of(job) for job in jobs]
    except TooManyLeftOutError as error:
        remedies = {"allow_exclusions": "Leave them out"}
        if error.proposal and not access.study.frozen_at:
            remedies = {"adopt_proposal": "Use these settings"} | remedies
        problem = Problem(detail=without_commands(str(error)), remedies=remedies)
        return JSONResponse(problem.model_dump(), 400)


@router.get("/procedures")
def list_procedures(access: Viewer, window: Paged) -> Page[monitoring.ProcedureRow]:
    with access.store.read() as session:
        return monitoring.procedures(session, study=access.study, window=window)


@router.delete("/procedures/{name}", status_code=204)
def remove(name: str, access: Editor, with_pilot: bool = False) -> None:
    """Only one that no live participant was given. Its recording stays."""
    with access.change(f"Removed the procedure {name}") as (session, study):
        remove_procedure(session, study=study, name=name, with_pilot=with_pilot)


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
    """Replace the crop and masks, in fractions of the frame, until a live participant has it.

    With `all_procedures`, the masks are added to the study's instead.
    """
    masks = [_rect(mask) for mask in given.masks]
    scope = "all procedures" if given.all_procedures else name
    with access.change(f"Set the crop of {name}, and masks of {scope}") as (session, study):
        procedure = get_procedure(session, study=study, name=name)
        if given.all_procedures and any(
            p.shown for p in service.list_procedures(session, study=study)
        ):
            raise UserError(
                "Live participants have seen some procedures, so a mask on all is an amendment and "
                "needs a reason. Add it on the page of one that was shown."
            )
        set_crop(session, study=study, name=name, crop=_rect(given.crop) if given.crop else None)
        set_masks(session, study=study, name=name, masks=[])
        only = None if given.all_procedures else procedure
        jobs = amending.add_masks(session, study=study, masks=masks, procedure=only)
        return [JobRow.of(job) for job in jobs]


@router.post("/procedures/{name}/masks", status_code=202)
def add_masks(name: str, given: NewMasks, access: Editor) -> list[JobRow]:
    """An amendment: serving stops at once, the items stay, and the jobs cut them again."""
    scope = "all procedures" if given.all_procedures else name
    with access.change(f"{MASK_AMENDMENT} {scope}. {given.reason}") as (session, study):
        procedure = get_procedure(session, study=study, name=name)
        jobs = amending.add_masks(
            session,
            study=study,
            masks=[_rect(mask) for mask in given.masks],
            procedure=None if given.all_procedures else procedure,
        )
        return [JobRow.of(job) for job in jobs]


@router.post("/procedures/{name}/withdrawal", status_code=204)
def withdraw_procedure(name: str, given: Reason, access: Editor) -> None:
    """An amendment: it is served no more, and leaves the analysis for people and models."""
    with access.change(f"Amendment: withdrew {name}. {given.reason}") as (session, study):
        procedure = get_procedure(session, study=study, name=name)
        amending.withdraw_procedure(session, study=study, procedure=procedure)
