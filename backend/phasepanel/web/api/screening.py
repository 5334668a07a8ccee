"""Screening the stimuli, and deciding on its flags."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from phasepanel.actions import flags, screening
from phasepanel.db.paging import Page, page_of
from phasepanel.errors import NotFoundError
from phasepanel.items.models import FlagState
from phasepanel.items.screening import evidence
from phasepanel.items.screening.flags import FlagRow, get_flags, open_flags, tally
from phasepanel.items.screening.gate import Waiting, waiting
from phasepanel.items.screening.requests import jobs_at_work
from phasepanel.studies.definition.picture import Mask
from phasepanel.video.recording import Rect
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import JobRow, Label, Stretch
from phasepanel.web.context import stored_file

router = APIRouter(prefix="/studies/{slug}", tags=["Screening"])


class Standing(BaseModel):
    open_flags: int
    decided_flags: int
    # Stimuli are being cut or screened, so more flags may come.
    is_at_work: bool
    # The procedures with unscreened items or open flags.
    waiting: list[Waiting]


class Flags(BaseModel):
    flags: Annotated[list[Label], Field(min_length=1, max_length=1000)]


class Acceptance(Flags):
    picture: Label | None = None


class FlagMask(Flags):
    rectangle: Mask | None = None
    all_procedures: bool = False
    reason: Label | None = None


class FlagExclusion(Flags):
    stretch: Stretch | None = None
    reason: Label | None = None


class Reopening(Flags):
    only_fine: bool = Field(False, description="Answer 409 rather than lift a mask or a stretch.")


class Seen(BaseModel):
    pictures: Label | None = Field(None, description="The sign-off page's digest of what it shows.")


@router.get("/screening")
def get_standing(access: Viewer) -> Standing:
    """What screening holds back, and how far the review is."""
    with access.store.read() as session:
        counts = tally(session, study=access.study)
        return Standing(
            open_flags=counts.count(FlagState.OPEN),
            decided_flags=counts.decided,
            is_at_work=bool(jobs_at_work(session, study=access.study)),
            waiting=waiting(session, study=access.study),
        )


@router.post("/screening", status_code=202)
def screen(access: Editor) -> list[JobRow]:
    """Screen what is cut and not screened. There is no job if nothing is left."""
    return [*map(JobRow.of, screening.screen(access.caller))]


@router.post("/procedures/{name}/sign-off", status_code=204)
def sign_off(name: str, given: Seen, access: Editor) -> None:
    """In place of the detectors: you have looked at all its unscreened stills and snippets, and
    they identify nobody. It goes into the audit log and the report, and closes no flag."""
    screening.sign_off(access.caller, [name], pictures=given.pictures)


@router.get("/flags")
def list_flags(access: Viewer, window: Paged) -> Page[FlagRow]:
    """The open flags. Times are seconds of the procedure, and rectangles are written as masks."""
    with access.store.read() as session:
        return page_of(open_flags(session, study=access.study), window)


@router.get("/flags/{flag_id}/frame.jpg", response_class=Response)
def get_flag_frame(flag_id: str, access: Viewer) -> Response:
    """The frame that shows it best, with the present crop and masks."""
    with access.store.read() as session:
        (flag,) = get_flags(session, study=access.study, public_ids=[flag_id])
        picture = evidence.picture_of(session, study=access.study, flag=flag)
    return Response(evidence.frame_jpeg(picture, flag.frame_s), media_type="image/jpeg")


@router.get("/flags/{flag_id}/snippet.mp4", response_class=Response)
def get_flag_snippet(flag_id: str, access: Viewer) -> Response:
    """The longest snippet of its item, with the present crop and masks."""
    with access.store.read() as session:
        (flag,) = get_flags(session, study=access.study, public_ids=[flag_id])
        picture = evidence.picture_of(session, study=access.study, flag=flag)
        path = evidence.stored_stimulus(session, flag=flag)
    if not picture.length_s:
        raise NotFoundError("This study shows only stills.")
    if path:
        return stored_file(access.store.media_dir / path)
    return Response(evidence.snippet_mp4(picture, flag.second), media_type="video/mp4")


@router.post("/flags/acceptance", status_code=204)
def accept(given: Acceptance, access: Editor) -> None:
    """These flags are fine. With `picture` from their list, it is 409 if that has changed."""
    flags.accept(access.caller, given.flags, picture=given.picture)


@router.post("/flags/acceptance/all", status_code=204)
def accept_all(access: Editor) -> None:
    """Every open flag is fine. The audit log and the report say that they went all at once."""
    flags.accept_all(access.caller)


@router.post("/flags/mask", status_code=202)
def mask(given: FlagMask, access: Editor) -> list[JobRow]:
    """Mask each flag's rectangle, or the given one. The jobs cut and screen the same items again.

    Once live participants have seen the picture, it is an amendment and needs a `reason`.
    """
    jobs = flags.mask(
        access.caller,
        given.flags,
        rectangle=Rect(**dict(given.rectangle)) if given.rectangle else None,
        all_procedures=given.all_procedures,
        reason=given.reason,
    )
    return [*map(JobRow.of, jobs)]


@router.post("/flags/exclusion", status_code=202)
def leave_out(given: FlagExclusion, access: Editor) -> list[JobRow]:
    """Leave out each flag's `leave_out_s`, or the given stretch, and replace the items in it.

    Once a live participant has the procedure they are withdrawn instead, which needs a `reason`.
    """
    stretch_s = (given.stretch.start_s, given.stretch.end_s) if given.stretch else None
    jobs = flags.leave_out(access.caller, given.flags, stretch_s=stretch_s, reason=given.reason)
    return [*map(JobRow.of, jobs)]


@router.post("/flags/reopening", status_code=202)
def reopen(given: Reopening, access: Editor) -> list[JobRow]:
    """Take back the decisions on these flags, and lift the masks and stretches made for them."""
    jobs = flags.reopen(access.caller, given.flags, only_fine=given.only_fine)
    return [*map(JobRow.of, jobs)]
