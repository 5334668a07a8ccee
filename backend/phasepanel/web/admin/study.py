"""A study's overview, file, results and team."""

from zipfile import ZipFile

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from phasepanel.accounts.models import StudyRole
from phasepanel.actions.reporting import ReportJob
from phasepanel.analysis.assistance_check import shown_runs
from phasepanel.analysis.maps import maps_for_points
from phasepanel.analysis.overview import overview
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.precision import expected_precision
from phasepanel.analysis.recruitment import recruitment
from phasepanel.analysis.scope import Scope
from phasepanel.exports.service import FORMATS, TABLES
from phasepanel.items.screening.gate import waiting, what_waits
from phasepanel.jobs.service import latest_job
from phasepanel.procedures.timelines import stretches_without_label
from phasepanel.reports.stored import (
    PAGE,
    Freshness,
    freshness,
    has_stills,
    report_file,
    report_to_hand_out,
)
from phasepanel.runs.choice import unknown_models
from phasepanel.runs.payloads import ActivationJob
from phasepanel.runs.service import complete_runs
from phasepanel.studies.links import has_shared_link
from phasepanel.studies.service import NEXT_STATUSES
from phasepanel.survey.pool import load_pool
from phasepanel.survey.previews import previewable
from phasepanel.survey.service import check_design
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.admin.layout import ShownCohort, study_page
from phasepanel.web.admin.study_form import study_form
from phasepanel.web.api import studies, team
from phasepanel.web.context import stored_file
from phasepanel.web.survey import preview
from phasepanel.web.survey.common import FormDep

router = APIRouter(prefix="/admin/studies/{slug}")

# The report is one file with its styles and figures inside, and no script.
_REPORT_POLICY = (
    "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)
_BEHIND = b'<p class="notice warn">This report is out of date: it lacks the latest answers.</p>'


@router.get("")
def home(request: Request, access: Viewer, cohort: ShownCohort) -> Response:
    study = access.study
    with access.store.read() as session:
        scope = Scope.of(session, study, cohort)
        people = participant_rows(scope)
        return study_page(
            request,
            session,
            access,
            "overview",
            cohort=cohort,
            recruitment=recruitment(scope, people),
            overview=overview(scope, people),
            link=studies.get_link(access, request)["link"] if has_shared_link(study) else None,
            previewable=previewable(session, study=study),
            next_statuses=NEXT_STATUSES[study.status],
        )


@router.get("/checklist")
def checklist(request: Request, access: Editor) -> Response:
    with access.store.read() as session:
        pool = load_pool(session, study=access.study)
        runs = complete_runs(session, study=access.study)
        precision = "" if pool.problems else expected_precision(session, study=access.study)
        return study_page(
            request,
            session,
            access,
            "checklist",
            pool=pool,
            shown_runs=shown_runs(session, study=access.study),
            unknown_models=unknown_models(access.study, runs),
            precision=precision,
            design_problems=check_design(session, study=access.study),
            previewable=previewable(session, study=access.study),
            waiting=what_waits(waiting(session, study=access.study)),
        )


@router.get("/preview")
def preview_consent(request: Request, access: Editor, procedure: str = "") -> Response:
    return preview.consent(request, access.caller, slug=access.study.slug, procedure=procedure)


@router.post("/preview")
def start_preview(request: Request, access: Editor, form: FormDep, procedure: str = "") -> Response:
    return preview.start(request, access.caller, form, slug=access.study.slug, procedure=procedure)


@router.get("/file")
def study_file(
    request: Request, access: Viewer, saved: bool = False, encoding: str = ""
) -> Response:
    # The form can add masks. It does not list those in force, since saving would not lift them.
    form = study_form(access.study.definition.with_masks(()))
    with access.store.read() as session:
        return study_page(
            request,
            session,
            access,
            "file",
            form=form,
            saved=saved,
            is_guessed=bool(encoding),
            kept_stretches=stretches_without_label(session, study=access.study),
        )


@router.get("/results")
def results_page(request: Request, access: Viewer, cohort: ShownCohort) -> Response:
    study = access.study
    with access.store.read() as session:
        scope = Scope.of(session, study, cohort)
        state = freshness(scope, access.store.media_dir)
        return study_page(
            request,
            session,
            access,
            "results",
            cohort=cohort,
            job=latest_job(
                session, ReportJob, study_id=study.id, where=lambda job: job.cohort == cohort
            ),
            freshness=state,
            can_have_stills=scope.scores_phase and 0 in study.definition.lengths_s,
            has_stills=state in (Freshness.CURRENT, Freshness.BEHIND)
            and has_stills(report_file(access.store.media_dir, study_id=study.id, cohort=cohort)),
            maps=maps_for_points(scope),
            map_job=latest_job(session, ActivationJob, study_id=study.id),
            tables=TABLES,
            formats=FORMATS,
        )


@router.get("/report")
def report(access: Viewer, cohort: ShownCohort) -> Response:
    with access.store.read() as session:
        scope = Scope.of(session, access.study, cohort)
        path, state = report_to_hand_out(scope, access.store.media_dir)
    with ZipFile(stored_file(path).path) as packed:
        page = packed.read(PAGE)
    if state == Freshness.BEHIND:
        page = page.replace(b"<body>", b"<body>" + _BEHIND, 1)
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/team")
def team_page(request: Request, access: Viewer, window: Paged) -> Response:
    values = {
        "members": team.list_members(access),
        "invitations": team.list_invitations(access) if access.role == StudyRole.OWNER else [],
        "events": team.list_events(access, window),
    }
    with access.store.read() as session:
        return study_page(request, session, access, "team", **values)
