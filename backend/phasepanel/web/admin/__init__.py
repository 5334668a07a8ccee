"""The dashboard's pages. They only read: their forms go to the REST API."""

from fastapi import APIRouter

from phasepanel.web.admin import (
    asking,
    installation,
    items,
    jobs,
    languages,
    procedures,
    recruiting,
    runs,
    screening,
    sign_in,
    study,
)

router = APIRouter()
for module in (
    sign_in,
    installation,
    study,
    languages,
    procedures,
    items,
    screening,
    recruiting,
    runs,
    asking,
    jobs,
):
    router.include_router(module.router)
