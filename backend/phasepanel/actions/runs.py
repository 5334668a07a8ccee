"""Training, importing, stopping and deleting runs."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import delete

from phasepanel.accounts import audit, events
from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.analysis.run_list import run_of
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.jobs import service as jobs
from phasepanel.jobs.models import STOPPED, UNFINISHED, Job, JobStatus
from phasepanel.runs import external, service
from phasepanel.runs.estimates import request_estimate
from phasepanel.runs.labels import run_label
from phasepanel.runs.models import Run
from phasepanel.runs.plans import Plan, plan_training
from phasepanel.studies.models import Study
from phasepanel.survey.models import Participant
from phasepanel.survey.suggestions import require_not_shown, was_shown

Planner = Callable[..., list[Plan]]
"""Such as `plan_training` with its choices filled in. It is given session, study and media_dir."""


class Training(NamedTuple):
    """The runs that were asked for, new or not, and the jobs that finish them."""

    runs: list[Run]
    jobs: list[Job]


def train(
    caller: Caller, plan: Planner = plan_training, *, with_estimate: bool = False
) -> Training:
    """Queue the planned runs. `with_estimate` puts a job before a long one that times it."""
    media_dir = caller.store.media_dir
    with changing(caller, procedures=NO_PROCEDURE) as change:
        session, study = change.session, change.study
        plans = plan(session, study=study, media_dir=media_dir)
        first = with_estimate and request_estimate(
            session, study=study, media_dir=media_dir, plans=plans
        )
        runs, folds = service.request_runs(session, study=study, media_dir=media_dir, plans=plans)
        change.record(events.TrainingStarted())
    return Training(runs, [first, *folds] if first else folds)


def estimate_training(caller: Caller, plan: Planner) -> Job | None:
    """A job whose log says how long training would take. None if there is little to do."""
    media_dir = caller.store.media_dir
    with caller.store.write() as session:
        study = session.get_one(Study, caller.study_id)
        plans = plan(session, study=study, media_dir=media_dir)
        return request_estimate(session, study=study, media_dir=media_dir, plans=plans)


def import_run(
    caller: Caller,
    path: Path,
    *,
    name: str,
    options: ReadOptions,
    findings: Findings,
    trunk: str | None = None,
    pretrained_on: str | None = None,
) -> Run | None:
    """Store a model's own predictions as a run. None where `findings` has problems."""
    run = external.import_predictions(
        caller.store,
        study_id=caller.study_id,
        name=name,
        path=path,
        options=options,
        findings=findings,
        trunk=trunk,
        pretrained_on=pretrained_on,
    )
    if run:
        caller.note(events.RunImported(run=run.model))
    return run


def cancel_run(caller: Caller, public_id: str) -> None:
    _change_jobs(caller, public_id, jobs.cancel, UNFINISHED, events.RunCancelled)


def retry_run(caller: Caller, public_id: str) -> None:
    """Queue the run's unfinished folds again. They go on from their last epoch."""
    _change_jobs(caller, public_id, jobs.retry, STOPPED, events.RunRetried)


def delete_run(caller: Caller, public_id: str) -> None:
    """Delete a run with its weights and predictions, unless people are or were shown its answers.

    Simulated participants and previews that had its suggestions go with it.
    """
    # Its jobs are stopped before the study is locked. `actions.jobs` says why.
    with caller.store.write() as session:
        study = session.get_one(Study, caller.study_id)
        run = run_of(session, study=study, public_id=public_id)
        require_not_shown(session, study=study, run=run)
        service.stop_for_deletion(session, study=study, run=run)
    with changing(caller, procedures=NO_PROCEDURE) as change:
        run = run_of(change.session, study=change.study, public_id=public_id)
        require_not_shown(change.session, study=change.study, run=run)
        change.session.execute(delete(Participant).where(was_shown(run)))
        change.record(events.RunDeleted(run=run_label(change.session, run=run)))
        service.delete_run(change.session, study=change.study, run=run)


def _change_jobs(
    caller: Caller,
    public_id: str,
    change: Callable[..., object],
    acts_on: Collection[JobStatus],
    event: type[events.RunCancelled | events.RunRetried],
) -> None:
    """Cancel or retry a run's jobs. `actions.jobs` says why this takes no lock on the study."""
    with caller.store.write() as session:
        run = run_of(session, study=session.get_one(Study, caller.study_id), public_id=public_id)
        job_ids = service.run_job_ids(run)
        if not any(session.get_one(Job, id_).status in acts_on for id_ in job_ids):
            return  # A second click changes nothing, so the audit log says nothing.
        change(session, job_ids=job_ids)
        happened = event(run=run_label(session, run=run))
        audit.record(session, happened, actor=caller.name, study_id=caller.study_id)
