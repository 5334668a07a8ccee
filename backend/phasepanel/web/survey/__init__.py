"""The participants' pages."""

from fastapi import APIRouter

from phasepanel.web.survey import answering, entry, pages, washout
from phasepanel.web.survey.answering import FREQUENT_ROUTES

__all__ = ["FREQUENT_ROUTES", "router"]

router = APIRouter()
# Routes are tried in order, and most requests are for the first.
for module in (answering, entry, pages, washout):
    router.include_router(module.router)
