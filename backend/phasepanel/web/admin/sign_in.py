"""The ways in: a password, a one-time link or an invitation."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from phasepanel.accounts import members, service, tokens
from phasepanel.accounts.models import TokenKind
from phasepanel.errors import NotFoundError
from phasepanel.studies.models import Study
from phasepanel.web.access import SignedIn, Visitor, keep_signed_in
from phasepanel.web.context import StoreDep, page

router = APIRouter()


async def _next(next: str = "") -> str | None:
    """Only a page of the dashboard, so that no link can lead on to another site."""
    return next if re.fullmatch(r"/admin[\w/?=&%+.~-]*", next, re.ASCII) else None


Next = Annotated[str | None, Depends(_next)]


@router.get("/")
def front_door() -> Response:
    return RedirectResponse("/admin", 303)


@router.get("/admin/sign-in")
def sign_in(next_page: Next) -> Response:
    return page("admin/sign_in.html", {"next": next_page or "/admin"})


@router.get("/admin/link")
def follow_link(
    request: Request, store: StoreDep, visitor: Visitor, next_page: Next, token: str = ""
) -> Response:
    with store.write() as session:
        researcher = tokens.spend(session, secret=token, kind=TokenKind.LINK)
        secret = researcher and service.start_session(session, researcher=researcher, how="a link")
    researcher = researcher or visitor
    if researcher is None:
        raise NotFoundError(
            "This link has been used or has expired. Sign in with your password, or run "
            "`phasepanel sign-in` on the server for a new link."
        )
    usual = "/admin" if researcher.password_hash else "/admin/welcome"
    response = RedirectResponse(next_page or usual, 303)
    if secret:
        keep_signed_in(request, response, secret)
    return response


@router.get("/admin/welcome")
def welcome(me: SignedIn) -> Response:
    if me.password_hash:
        return RedirectResponse("/admin/account", 303)
    return page("admin/welcome.html", {"me": me})


@router.get("/admin/invitation")
def invitation(store: StoreDep, visitor: Visitor, token: str = "") -> Response:
    with store.read() as session:
        found = members.get_invitation(session, secret=token)
        title = session.get_one(Study, found.study_id).definition.title
    values = {"me": visitor, "token": token, "title": title, "role": found.role}
    return page("admin/invitation.html", values)
