"""The pages of a study's items."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response

from phasepanel.analysis import explorer
from phasepanel.analysis.annotators import has_annotators
from phasepanel.analysis.item_detail import item_detail
from phasepanel.analysis.scope import Scope
from phasepanel.items import review
from phasepanel.procedures.models import Procedure
from phasepanel.runs.activation import latest_map_job
from phasepanel.web.access import Paged, Viewer
from phasepanel.web.admin.layout import ShownCohort, study_page
from phasepanel.web.api.items import Filtered

router = APIRouter(prefix="/admin/studies/{slug}")


@router.get("/items")
def items(
    request: Request, access: Viewer, filters: Filtered, window: Paged, shown: ShownCohort
) -> Response:
    filters = replace(filters, cohort=shown)
    with access.store.read() as session:
        found = explorer.find_items(session, study=access.study, filters=filters, window=window)
        return study_page(
            request,
            session,
            access,
            "items",
            items=found,
            filters=filters,
            cohort=filters.cohort,
            has_annotators=has_annotators(Scope.of(session, access.study)),
        )


@router.get("/review")
def worst_stills(request: Request, access: Viewer, window: Paged) -> Response:
    with access.store.read() as session:
        ratings = review.worst_first(session, study=access.study, window=window)
        return study_page(request, session, access, "review", ratings=ratings)


@router.get("/items/{item_id}")
def item(item_id: str, request: Request, access: Viewer, cohort: ShownCohort) -> Response:
    study, media_dir = access.study, access.store.media_dir
    with access.store.read() as session:
        found = review.get_item(session, study=study, public_id=item_id)
        return study_page(
            request,
            session,
            access,
            "item",
            cohort=cohort,
            detail=item_detail(
                session, study=study, item=found, cohort=cohort, media_dir=media_dir
            ),
            shown=session.get_one(Procedure, found.procedure_id).shown,
            job=latest_map_job(session, study=study, item=found),
        )
