"""Pages outside any one study."""

from typing import Any

from fastapi import APIRouter, Request, Response

from phasepanel.accounts.members import may_create_studies
from phasepanel.web.access import Paged, SignedIn
from phasepanel.web.admin.layout import admin_page
from phasepanel.web.api import account, studies
from phasepanel.web.context import StoreDep, page

router = APIRouter()


@router.get("/admin")
def list_studies(request: Request, store: StoreDep, me: SignedIn, window: Paged) -> Response:
    with store.read() as session:
        may_create = may_create_studies(session, researcher=me)
    found = studies.list_studies(store, me, window)
    return admin_page(request, me, "studies", studies=found, may_create=may_create)


@router.get("/admin/account")
def my_account(request: Request, store: StoreDep, me: SignedIn, window: Paged) -> Response:
    events = account.list_installation_events(store, me, window) if me.is_owner else None
    return admin_page(request, me, "account", tokens=account.list_tokens(store, me), events=events)


@router.get("/api/v1/docs")
def api_docs(request: Request) -> Response:
    description = request.app.openapi()
    tags: dict[str, list[dict[str, Any]]] = {}
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            entry = {"path": path, "method": method.upper(), **operation}
            tags.setdefault(operation["tags"][0], []).append(entry)
    return page("admin/api.html", {"tags": tags, "schemas": description["components"]["schemas"]})
