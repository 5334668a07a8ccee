"""The REST API. The dashboard makes all its changes through it."""

from fastapi import APIRouter

from phasepanel.web.api import (
    account,
    items,
    jobs,
    participants,
    procedures,
    restrictions,
    results,
    runs,
    studies,
    team,
    uploads,
)
from phasepanel.web.api.shapes import Problem

router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": Problem}})
for module in (
    studies,
    uploads,
    procedures,
    items,
    participants,
    runs,
    jobs,
    restrictions,
    results,
    team,
    account,
):
    router.include_router(module.router)
