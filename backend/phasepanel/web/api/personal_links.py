"""Personal links. They admit to patient video, so only editors see them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, BeforeValidator, Field

from phasepanel.accounts.events import Downloaded
from phasepanel.actions import personal_links
from phasepanel.analysis.personal_links import EVERY_LINK, Choice, LinkRow, LinkState, link_rows
from phasepanel.db.paging import Page, Window
from phasepanel.exports.personal_links import links_csv, qr_sheet
from phasepanel.web.access import Access, Editor, Paged
from phasepanel.web.api.shapes import Label
from phasepanel.web.context import absolute_url, attachment

router = APIRouter(prefix="/studies/{slug}", tags=["Personal links"])

# The sheet is one file with its styles and pictures inside, and no script.
_SHEET_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
)


class NewLinks(BaseModel):
    count: int
    group: Label | None = None


class Batch(BaseModel):
    batch: int
    links: list[LinkRow]


# A filter that is left at "any" sends an empty value.
_MAY_BE_EMPTY = BeforeValidator(lambda value: value or None)


async def _choice(
    batch: Annotated[Annotated[int, Field(ge=1, le=10**9)] | None, _MAY_BE_EMPTY, Query()] = None,
    group: str | None = None,
    state: Annotated[LinkState | None, _MAY_BE_EMPTY, Query()] = None,
    invitation_id: str = "",
) -> Choice:
    return Choice(batch, group, state, invitation_id.split()[:1])


Chosen = Annotated[Choice, Depends(_choice)]


@router.post("/links", status_code=201)
def make_links(given: NewLinks, access: Editor, request: Request) -> Batch:
    """Up to 10,000 links, which each admit one person to the live cohort."""
    batch = personal_links.make_links(access.caller, count=given.count, group=given.group)
    return Batch(batch=batch, links=[*_links(access, request, Choice(batch=batch)).rows])


@router.get("/links")
def list_links(access: Editor, request: Request, choice: Chosen, window: Paged) -> Page[LinkRow]:
    """Oldest first. `finished` means that its holder needs no reminder."""
    return _links(access, request, choice, window)


@router.get("/links.csv", response_class=Response)
def download_links(access: Editor, request: Request, choice: Chosen) -> Response:
    """For a mail merge. With `state=unfinished`, those to remind."""
    table = links_csv(_links(access, request, choice).rows)
    access.caller.note(Downloaded(name="links.csv"))
    name = f"{access.study.slug}-links.csv"
    return Response(table, media_type="text/csv", headers=attachment(name))


@router.get("/links.html", response_class=HTMLResponse)
def get_sheet(access: Editor, request: Request, choice: Chosen) -> Response:
    """A sheet of up to 1,000 QR codes, to print."""
    sheet = qr_sheet(access.study, _links(access, request, choice).rows)
    access.caller.note(Downloaded(name="links.html"))
    return HTMLResponse(sheet, headers={"Content-Security-Policy": _SHEET_POLICY})


@router.delete("/links/{invitation_id}", status_code=204)
def revoke_link(invitation_id: str, access: Editor) -> None:
    """It admits nobody any more. Whoever has consented by it goes on."""
    personal_links.revoke_links(access.caller, [invitation_id])


@router.post("/links/{invitation_id}/replacement")
def renew_link(invitation_id: str, access: Editor, request: Request) -> LinkRow:
    """Revoke the invitation's link, and give it a fresh one."""
    personal_links.renew_links(access.caller, [invitation_id])
    return _links(access, request, Choice(invitation_ids=[invitation_id])).rows[0]


def _links(
    access: Access, request: Request, choice: Choice, window: Window = EVERY_LINK
) -> Page[LinkRow]:
    address = absolute_url(request, "")
    with access.store.read() as session:
        return link_rows(
            session, study=access.study, base_url=address, choice=choice, window=window
        )
