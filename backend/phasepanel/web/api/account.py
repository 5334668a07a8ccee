"""Signing in, one's own password and API tokens."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, StringConstraints

from phasepanel.accounts import audit, members, passwords, service, tokens
from phasepanel.actions import accounts, team
from phasepanel.db.paging import Page, paginate
from phasepanel.errors import UserError
from phasepanel.web.access import SESSION_COOKIE, Paged, SignedIn, Visitor, keep_signed_in
from phasepanel.web.api.shapes import AuditRow, Label, Row
from phasepanel.web.context import StoreDep

router = APIRouter(tags=["Account"])

Secret = Annotated[str, StringConstraints(max_length=500)]


class Credentials(BaseModel):
    name: Label
    password: Secret


class NewCredentials(Credentials):
    current_password: Secret = ""


class Acceptance(BaseModel):
    token: Secret
    name: Label | None = None
    password: Secret = ""


class NewToken(BaseModel):
    name: Label


class TokenRow(Row):
    name: str
    created_at: datetime


@router.post("/session", status_code=204)
def sign_in(given: Credentials, store: StoreDep, request: Request, response: Response) -> None:
    """Sign a browser in with a cookie. Programs send a bearer token instead."""
    secret = service.sign_in(store, name=given.name, password=given.password)
    keep_signed_in(request, response, secret)


@router.delete("/session", status_code=204)
def sign_out(store: StoreDep, request: Request, response: Response) -> None:
    accounts.sign_out(store, request.cookies.get(SESSION_COOKIE, ""))
    response.delete_cookie(SESSION_COOKIE)


@router.post("/invitations/accept")
def accept_invitation(
    given: Acceptance, store: StoreDep, visitor: Visitor, request: Request, response: Response
) -> dict[str, str]:
    """Join a study: as the researcher who is signed in, or with a new name and password."""
    with store.read() as session:
        members.get_invitation(session, secret=given.token)
    password_hash = "" if visitor else passwords.hash_password(given.password)
    study, secret = team.accept_invitation(
        store, given.token, researcher=visitor, name=given.name, password_hash=password_hash
    )
    if secret:
        keep_signed_in(request, response, secret)
    return {"slug": study.slug}


@router.put("/account", status_code=204)
def set_name_and_password(
    given: NewCredentials, store: StoreDep, me: SignedIn, request: Request, response: Response
) -> None:
    """Other browsers are signed out."""
    if me.password_hash and not passwords.matches(given.current_password, me.password_hash):
        raise UserError("The current password is wrong.")
    password_hash = passwords.hash_password(given.password)
    secret = accounts.set_credentials(store, me, name=given.name, password_hash=password_hash)
    keep_signed_in(request, response, secret)


@router.get("/tokens")
def list_tokens(store: StoreDep, me: SignedIn) -> list[TokenRow]:
    with store.read() as session:
        return [TokenRow.of(token) for token in tokens.api_tokens(session, researcher=me)]


@router.post("/tokens", status_code=201)
def make_token(given: NewToken, store: StoreDep, me: SignedIn) -> dict[str, str]:
    """The token has your rights, and is shown only this once."""
    with store.write() as session:
        return {"token": accounts.make_token(session, me, name=given.name, actor=me.name)}


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, store: StoreDep, me: SignedIn) -> None:
    accounts.revoke_token(store, me, token_id)


@router.get("/audit")
def list_installation_events(store: StoreDep, me: SignedIn, window: Paged) -> Page[AuditRow]:
    """Sign-ins, tokens and deleted studies."""
    if not me.is_owner:
        raise HTTPException(403, "Only the installation's owner sees this log.")
    with store.read() as session:
        return paginate(session, audit.events(study_id=None), window, AuditRow.of)
