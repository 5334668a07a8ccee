"""The REST API. The dashboard makes all its changes through it."""

from fastapi import APIRouter

from phasepanel.web.api import (
    account,
    asking,
    features,
    item_list,
    items,
    jobs,
    languages,
    models,
    participants,
    personal_links,
    procedures,
    restrictions,
    results,
    run_imports,
    runs,
    screening,
    studies,
    team,
    uploads,
)
from phasepanel.web.api.shapes import Problem

router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": Problem}})
for module in (
    studies,
    languages,
    uploads,
    procedures,
    items,
    item_list,
    screening,
    participants,
    personal_links,
    runs,
    run_imports,
    features,
    models,
    asking,
    jobs,
    restrictions,
    results,
    team,
    account,
):
    router.include_router(module.router)
