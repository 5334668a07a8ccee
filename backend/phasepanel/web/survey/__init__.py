"""The participants' pages."""

from fastapi import APIRouter

from phasepanel.web.survey import answering, entry, pages, washout

__all__ = ["router"]

router = APIRouter()
# Routes are tried in order, and most requests are for the first.
for module in (answering, entry, pages, washout):
    router.include_router(module.router)
