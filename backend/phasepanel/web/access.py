"""Who is asking, and whether they may. Every researchers' route depends on one of these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from phasepanel.accounts import tokens
from phasepanel.accounts.members import role_in
from phasepanel.accounts.models import Researcher, StudyRole, TokenKind
from phasepanel.actions.change import Caller
from phasepanel.db.paging import Window
from phasepanel.db.store import Store
from phasepanel.studies.models import Study
from phasepanel.studies.service import get_study, no_such_study
from phasepanel.survey.inbox import try_to_take_in
from phasepanel.web.context import StoreDep, set_cookie

SESSION_COOKIE = "phasepanel_session"

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _visitor(request: Request, store: StoreDep, bearer: _Bearer) -> Researcher | None:
    if bearer:
        secret, kind = bearer.credentials, TokenKind.API
    else:
        secret, kind = request.cookies.get(SESSION_COOKIE, ""), TokenKind.SESSION
    with store.read() as session:
        return tokens.holder(session, secret=secret, kind=kind)


Visitor = Annotated[Researcher | None, Depends(_visitor)]


async def _signed_in(researcher: Visitor) -> Researcher:
    if researcher is None:
        message = "Sign in, or send an API token as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    return researcher


SignedIn = Annotated[Researcher, Depends(_signed_in)]


def keep_signed_in(request: Request, response: Response, secret: str) -> None:
    max_age_s = int(tokens.LIFETIMES[TokenKind.SESSION].total_seconds())
    set_cookie(request, response, SESSION_COOKIE, secret, path="/", max_age_s=max_age_s)


@dataclass(frozen=True)
class Access:
    """A researcher in one study."""

    store: Store
    researcher: Researcher
    study: Study
    role: StudyRole
    keeps_items: bool = False

    @property
    def caller(self) -> Caller:
        return Caller(self.store, self.study.id, self.researcher, self.keeps_items)


def access_to(store: Store, researcher: Researcher, slug: str, needed: StudyRole) -> Access:
    with store.read() as session:
        study = get_study(session, slug=slug)
        role = role_in(session, researcher=researcher, study_id=study.id)
    if role is None:
        raise no_such_study(slug)
    if not role.includes(needed):
        raise HTTPException(403, f"This needs the {needed} role. Yours in this study is {role}.")
    return Access(store, researcher, study, role)


def _needs(role: StudyRole) -> Callable[..., Access]:
    def check(slug: str, request: Request, store: StoreDep, researcher: SignedIn) -> Access:
        keeps_items = request.headers.get("PhasePanel-Keep-Items") == "true"
        access = access_to(store, researcher, slug, role)
        try_to_take_in(store)  # Pages and exports count every answer that was confirmed.
        return replace(access, keeps_items=keeps_items)

    return check


Viewer = Annotated[Access, Depends(_needs(StudyRole.VIEWER))]
Editor = Annotated[Access, Depends(_needs(StudyRole.EDITOR))]
Owner = Annotated[Access, Depends(_needs(StudyRole.OWNER))]


async def _window(
    limit: Annotated[int, Query(ge=1, le=1000)] = Window.limit,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Window:
    return Window(limit, offset)


Paged = Annotated[Window, Depends(_window)]
