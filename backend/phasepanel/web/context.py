"""What every route needs: the store and the templates."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from phasepanel.db.store import Store
from phasepanel.errors import NotFoundError
from phasepanel.hashing import digest

STATIC_DIR = Path(str(files("phasepanel_frontend") / "static"))


@cache
def static_prefix() -> str:
    """Changes with the files, so that browsers may keep them and never mix two versions."""
    sizes = [
        (path.name, path.stat().st_mtime, path.stat().st_size) for path in STATIC_DIR.rglob("*")
    ]
    return f"/static/{digest(sorted(sizes))[:8]}"


templates = Environment(
    loader=PackageLoader("phasepanel_frontend"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["static"] = lambda path: f"{static_prefix()}/{path}"


async def store_of(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


StoreDep = Annotated[Store, Depends(store_of)]


def page(template: str, values: Mapping[str, Any], *, status: int = 200) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(values), status)


def stored_file(path: Path) -> FileResponse:
    if not path.is_file():
        raise NotFoundError("This file has not been made yet, or is out of date. Make it first.")
    return FileResponse(path)


def attachment(name: str) -> dict[str, str]:
    """The header for a download. Its name must be made of slugs and our words, not users' text."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def absolute_url(request: Request, path: str) -> str:
    store: Store = request.app.state.store
    return (store.settings.public_url or str(request.base_url)).rstrip("/") + path


def set_cookie(
    request: Request, response: Response, name: str, value: str, *, path: str, max_age_s: int
) -> None:
    response.set_cookie(
        name,
        value,
        max_age=max_age_s,
        path=path,
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )
