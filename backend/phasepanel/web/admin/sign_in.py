"""The ways in: a password, a one-time link or an invitation."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from phasepanel.accounts import members, tokens
from phasepanel.accounts.models import Researcher, TokenKind
from phasepanel.actions import accounts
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
    return page("admin/sign_in.html", {"next": next_page or "/admin", "link_is_spent": False})


@router.get("/admin/link")
def show_link(store: StoreDep, visitor: Visitor, next_page: Next, token: str = "") -> Response:
    """Only its button spends the link, since mail scanners and chat previews open links too."""
    with store.read() as session:
        researcher = tokens.holder(session, secret=token, kind=TokenKind.LINK)
    if researcher is None:
        return _onward(visitor, next_page)
    return page("admin/link.html", {"name": researcher.name})


@router.post("/admin/link")
def spend_link(
    request: Request, store: StoreDep, visitor: Visitor, next_page: Next, token: str = ""
) -> Response:
    signed_in = accounts.sign_in_by_link(store, token)
    if signed_in is None:
        return _onward(visitor, next_page)
    researcher, secret = signed_in
    response = _onward(researcher, next_page)
    keep_signed_in(request, response, secret)
    return response


def _onward(researcher: Researcher | None, next_page: str | None) -> Response:
    """Where a link leads: into the dashboard, or to the sign-in form if it signed nobody in."""
    if researcher is None:
        values = {"next": next_page or "/admin", "link_is_spent": True}
        return page("admin/sign_in.html", values, status=404)
    usual = "/admin" if researcher.password_hash else "/admin/welcome"
    return RedirectResponse(next_page or usual, 303)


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
        is_needless = visitor and members.has_role(
            session, researcher=visitor, study_id=found.study_id, role=found.role
        )
    values = {"me": visitor, "token": token, "title": title, "role": found.role}
    return page("admin/invitation.html", values | {"is_needless": is_needless})
