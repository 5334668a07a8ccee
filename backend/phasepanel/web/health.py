"""Health, for monitors. A stranger learns whether all is well, and nothing more."""

import threading
import time

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from phasepanel.operations.doctor import Finding, check_database, problems
from phasepanel.web.context import StoreDep

_REUSED_S = 10
_examining = threading.Lock()

router = APIRouter(prefix="/health", include_in_schema=False)


def recent_problems(request: Request) -> list[Finding]:
    """One examination serves all who ask within a few seconds, so asking is no way to load us."""
    state = request.app.state
    # While one is under way, which a dead disk can make long, others take the last one.
    if _examining.acquire(blocking=not hasattr(state, "problems")):
        try:
            if time.monotonic() >= getattr(state, "problems_until", 0):
                state.problems = problems(state.store)
                state.problems_until = time.monotonic() + _REUSED_S
        finally:
            _examining.release()
    return list(state.problems)


@router.api_route("", methods=["GET", "HEAD"])
def installation(request: Request) -> JSONResponse:
    well = not recent_problems(request)
    return JSONResponse({"well": well}, 200 if well else 503)


@router.api_route("/web", methods=["GET", "HEAD"])
def web(store: StoreDep) -> JSONResponse:
    """This server can take answers. Workers start only after it, so it must not ask for them."""
    check_database(store)
    return JSONResponse({"well": True})
