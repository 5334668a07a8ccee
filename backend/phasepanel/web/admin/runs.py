"""The pages of a study's runs."""

from fastapi import APIRouter, Request, Response

from phasepanel.analysis.model_list import model_rows
from phasepanel.analysis.notices import plan_changes
from phasepanel.analysis.run_list import run_of, run_progress
from phasepanel.analysis.scope import Scope
from phasepanel.annotations.options import READ_OPTIONS
from phasepanel.items.listed import has_phase_annotations
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import jobs_of, latest_job
from phasepanel.runs.asking.overview import asked_run
from phasepanel.runs.description import describe_runs
from phasepanel.runs.features.service import feature_sets
from phasepanel.runs.payloads import EstimateJob
from phasepanel.runs.scores import run_scores, summary_of
from phasepanel.runs.service import run_job_ids
from phasepanel.web.access import Paged, Viewer
from phasepanel.web.admin.layout import study_page
from phasepanel.web.api.run_imports import FORM_OPTIONS
from phasepanel_spec.models import MODELS, OFFERED_MODELS

router = APIRouter(prefix="/admin/studies/{slug}")


@router.get("/runs")
def runs(request: Request, access: Viewer, window: Paged) -> Response:
    study = access.study
    matched = [condition.model for condition in study.definition.conditions if condition.model]
    with access.store.read() as session:
        return study_page(
            request,
            session,
            access,
            "runs",
            runs=run_progress(session, study=study, window=window),
            matched=matched,
            panel=model_rows(session, study=study),
            is_exploratory=bool(plan_changes(Scope.of(session, study))),
            can_train=has_phase_annotations(session, study=study),
            imported=[model for model in dict.fromkeys(matched) if model not in MODELS],
            read_options=FORM_OPTIONS,
            label_names=READ_OPTIONS["label_names"],
            owns_installation=access.researcher.is_owner,
            features=feature_sets(session, study_id=study.id),
            models=list(dict.fromkeys([*(m for m in matched if m in MODELS), *OFFERED_MODELS])),
            estimate=latest_job(session, EstimateJob, study_id=study.id),
        )


@router.get("/runs/{run_id}")
def run(run_id: str, request: Request, access: Viewer) -> Response:
    study = access.study
    with access.store.read() as session:
        found = run_of(session, study=study, public_id=run_id)
        folds = jobs_of(study_id=study.id).where(Job.id.in_(run_job_ids(found)))
        by_fold = run_scores(session, run=found).by_fold
        return study_page(
            request,
            session,
            access,
            "run",
            run=found,
            asked=asked_run(session, study=study, run=found),
            described=describe_runs(session, study=study)[found.id],
            jobs={job.id: job for job in session.scalars(folds)},
            accuracy={fold: summary_of([matrix]) for fold, matrix in by_fold.items()},
        )
