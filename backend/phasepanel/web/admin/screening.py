"""The pages on which flags are reviewed, and procedures signed off by eye."""

from fastapi import APIRouter, Request, Response

from phasepanel.items.models import Clearance
from phasepanel.items.screening.by_eye import unscreened_pictures
from phasepanel.items.screening.findings import SHOWN_BEYOND, SHOWN_BEYOND_S
from phasepanel.items.screening.flags import tally
from phasepanel.items.screening.gate import waiting
from phasepanel.items.screening.requests import jobs_at_work
from phasepanel.procedures.service import get_procedure
from phasepanel.web.access import Editor, Viewer
from phasepanel.web.admin.layout import study_page

router = APIRouter(prefix="/admin/studies/{slug}")


@router.get("/screening")
def review(request: Request, access: Viewer) -> Response:
    study = access.study
    with access.store.read() as session:
        items = tally(session, study=study).items
        return study_page(
            request,
            session,
            access,
            "screening",
            unscreened=[one for one in waiting(session, study=study) if one.unscreened],
            is_at_work=bool(jobs_at_work(session, study=study)),
            items=items.total(),
            screened=items[Clearance.SCREENED] + items[Clearance.FLAGGED],
            signed_off=items[Clearance.SIGNED_OFF],
            beyond=SHOWN_BEYOND,
            beyond_s=SHOWN_BEYOND_S,
        )


@router.get("/procedures/{name}/sign-off")
def sign_off(name: str, request: Request, access: Editor) -> Response:
    study = access.study
    with access.store.read() as session:
        procedure = get_procedure(session, study=study, name=name)
        others = [one.procedure for one in waiting(session, study=study) if one.unscreened]
        return study_page(
            request,
            session,
            access,
            "sign_off",
            procedure=procedure,
            unscreened=unscreened_pictures(session, study=study, procedure=procedure),
            following=next((other for other in others if other != name), None),
        )
