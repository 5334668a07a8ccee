"""Errors as a page for people, and as JSON for programs."""

from dataclasses import asdict, replace
from urllib.parse import urlencode, urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from phasepanel.errors import Code, ConflictError, ForbiddenError, NotFoundError, UserError
from phasepanel.studies.mistakes import Mistake, MistakesError, mistakes_of
from phasepanel.web.advice import REMEDIES, with_advice
from phasepanel.web.context import page
from phasepanel.web.survey.language import problem_page

_TITLES = {
    403: "This is not open to you",
    404: "There is nothing here",
    503: "One moment, please",
}


def add_problem_handlers(app: FastAPI) -> None:
    for kind in (
        UserError,
        HTTPException,
        RequestValidationError,
        OperationalError,
        PoolTimeoutError,
    ):
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    status, message = _explain(error)
    wants_page = "text/html" in request.headers.get("accept", "")
    if status == 401 and (wants_page or request.url.path.startswith("/admin")):
        return RedirectResponse(f"/admin/sign-in?{urlencode({'next': _way_back(request)})}", 303)
    if wants_page and not request.url.path.startswith(("/admin", "/api")):
        response = problem_page(request, status, message)
    elif wants_page:
        title = _TITLES.get(status, "That did not work")
        values = {"title": title, "message": message, "is_for_researchers": True}
        response = page("problem.html", values, status=status)
    else:
        response = JSONResponse({"detail": message} | _for_programs(error), status)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _for_programs(error: Exception) -> dict[str, object]:
    told: dict[str, object] = {}
    if mistakes := _mistakes(error):
        told = {"code": Code.INVALID, "mistakes": [*map(asdict, mistakes)]}
    if isinstance(error, UserError):
        remedies = REMEDIES.get(error.code, {})
        told |= {"code": error.code, "values": error.values, "remedies": remedies}
    return told


def _mistakes(error: Exception) -> list[Mistake]:
    if isinstance(error, RequestValidationError):
        # Each location starts with the part of the request, such as its body or its query.
        return [replace(one, location=one.location[1:]) for one in mistakes_of(error.errors())]
    return [*error.mistakes] if isinstance(error, MistakesError) else []


def _way_back(request: Request) -> str:
    """The page that was asked for. After a download or a form, the page that it was on."""
    is_page = request.method == "GET" and request.url.path.startswith("/admin")
    url = urlsplit(str(request.url) if is_page else request.headers.get("referer", ""))
    return f"{url.path}?{url.query}".removesuffix("?")


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case NotFoundError():
            return 404, with_advice(error)
        case ForbiddenError():
            return 403, with_advice(error)
        case ConflictError():
            return 409, with_advice(error)
        case UserError():
            return 400, with_advice(error)
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, "Check that you have the whole link."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 422, "\n".join(map(str, _mistakes(error)))
    return 503, "The database cannot be reached just now. Nothing is lost: try again shortly."
