"""Recordings, procedures and items."""

from fastapi import APIRouter, Request, Response

from phasepanel.actions import import_jobs
from phasepanel.analysis import explorer, monitoring
from phasepanel.annotations.options import READ_OPTIONS
from phasepanel.db.paging import Window
from phasepanel.items import review
from phasepanel.items.models import Draw
from phasepanel.items.withdrawn import is_withdrawn
from phasepanel.procedures.import_options import IMPORT_OPTIONS
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import get_procedure, recording_of
from phasepanel.procedures.uploads import Uploads
from phasepanel.runs.activation import latest_map_job
from phasepanel.studies.models import Cohort
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.admin.frame import study_page
from phasepanel.web.api.items import Filtered

router = APIRouter(prefix="/admin/studies/{slug}")


@router.get("/procedures")
def procedures(request: Request, access: Viewer, window: Paged) -> Response:
    with access.store.read() as session:
        found = monitoring.procedures(session, study=access.study, window=window)
        return study_page(request, session, access, "procedures", procedures=found)


@router.get("/import")
def import_page(request: Request, access: Editor) -> Response:
    with access.store.read() as session:
        return study_page(
            request,
            session,
            access,
            "import",
            files=Uploads(access.store.media_dir, access.study.id).files(),
            folders=import_jobs.server_folders(access.store) if access.researcher.is_owner else [],
            job=import_jobs.last_import(session, study=access.study),
            options=IMPORT_OPTIONS,
            read_options=READ_OPTIONS,
        )


@router.get("/procedures/{name}")
def procedure(name: str, request: Request, access: Viewer) -> Response:
    study, filters = access.study, explorer.Filters(procedure=name)
    with access.store.read() as session:
        found = get_procedure(session, study=study, name=name)
        return study_page(
            request,
            session,
            access,
            "procedure",
            procedure=found,
            recording=recording_of(found, study.definition),
            draw=session.get(Draw, found.id),
            withdrawn=is_withdrawn(session, procedure_id=found.id),
            items=explorer.find_items(session, study=study, filters=filters, window=Window(1000)),
        )


@router.get("/items")
def items(request: Request, access: Viewer, filters: Filtered, window: Paged) -> Response:
    with access.store.read() as session:
        found = explorer.find_items(session, study=access.study, filters=filters, window=window)
        return study_page(
            request, session, access, "items", items=found, filters=filters, cohort=filters.cohort
        )


@router.get("/review")
def worst_stills(request: Request, access: Viewer, window: Paged) -> Response:
    with access.store.read() as session:
        ratings = review.worst_first(session, study=access.study, window=window)
        return study_page(request, session, access, "review", ratings=ratings)


@router.get("/items/{item_id}")
def item(item_id: str, request: Request, access: Viewer, cohort: Cohort = Cohort.LIVE) -> Response:
    study, media_dir = access.study, access.store.media_dir
    with access.store.read() as session:
        found = review.get_item(session, study=study, public_id=item_id)
        return study_page(
            request,
            session,
            access,
            "item",
            cohort=cohort,
            detail=explorer.item_detail(
                session, study=study, item=found, cohort=cohort, media_dir=media_dir
            ),
            shown=session.get_one(Procedure, found.procedure_id).shown,
            job=latest_map_job(session, study=study, item=found),
        )
