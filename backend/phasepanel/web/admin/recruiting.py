"""A study's participants, its targets and its personal links."""

from fastapi import APIRouter, Request, Response

from phasepanel.actions.personal_links import MOST_AT_ONCE
from phasepanel.analysis.funnel import language_name
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.personal_links import batch_rows
from phasepanel.analysis.precision import gains_so_far
from phasepanel.analysis.recruitment import recruitment
from phasepanel.analysis.scope import Scope
from phasepanel.db.paging import page_of
from phasepanel.exports.personal_links import MOST_ON_A_SHEET
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.admin.layout import ShownCohort, study_page
from phasepanel.web.api.participants import get_targets
from phasepanel.web.api.personal_links import Chosen, list_links

router = APIRouter(prefix="/admin/studies/{slug}")


@router.get("/participants")
def participants(request: Request, access: Viewer, window: Paged, cohort: ShownCohort) -> Response:
    with access.store.read() as session:
        scope = Scope.of(session, access.study, cohort)
        people = participant_rows(scope)
        return study_page(
            request,
            session,
            access,
            "participants",
            cohort=cohort,
            recruitment=recruitment(scope, people),
            language_name=language_name,
            participants=page_of(people[::-1], window),
        )


@router.get("/targets")
def targets(request: Request, access: Viewer, cohort: ShownCohort, saved: bool = False) -> Response:
    values = {"cohort": cohort, "targets": get_targets(access, cohort), "saved": saved}
    with access.store.read() as session:
        gains = gains_so_far(Scope.of(session, access.study, cohort))
        return study_page(request, session, access, "targets", gains=gains, **values)


@router.get("/links")
def links(request: Request, access: Editor, choice: Chosen, window: Paged) -> Response:
    page = list_links(access, request, choice, window)
    with access.store.read() as session:
        return study_page(
            request,
            session,
            access,
            "links",
            links=page,
            choice=choice,
            batches=batch_rows(session, study=access.study),
            most_at_once=MOST_AT_ONCE,
            most_on_a_sheet=MOST_ON_A_SHEET,
        )
