from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from phasepanel.db.store import Store
from phasepanel.web import admin, api, health, survey
from phasepanel.web.context import STATIC_DIR, static_prefix
from phasepanel.web.guards import Guards
from phasepanel.web.problems import add_problem_handlers

LARGEST_BODY_BYTES = 1_000_000


def create_app(store: Store) -> FastAPI:
    app = FastAPI(
        title="PhasePanel",
        version=version("phasepanel"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        max_body_size=LARGEST_BODY_BYTES,
        # Traces would hold participants' addresses and user agents.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.store = store
    app.add_middleware(Guards)
    add_problem_handlers(app)
    app.router.routes[:0] = survey.FREQUENT_ROUTES
    app.include_router(survey.router, include_in_schema=False)
    app.include_router(admin.router, include_in_schema=False)
    app.include_router(api.router)
    app.include_router(health.router)
    app.mount(static_prefix(), StaticFiles(directory=STATIC_DIR))
    return app
