"""Asking a model the questions that readers get."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events
from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.jobs import service as jobs
from phasepanel.jobs.attempts import Attempt, begin_attempt
from phasepanel.jobs.models import Job
from phasepanel.runs.asking.job import AskJob
from phasepanel.runs.asking.plans import Order, plan_asking, run_of_plan, stimuli_named
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.models import Run
from phasepanel.runs.service import run_job_ids


def order_runs(caller: Caller, order: Order) -> list[Run]:
    """Add or update a run for each length of the order. Nothing is sent until a job begins."""
    superseded = []
    with changing(caller, procedures=NO_PROCEDURE) as change:
        session, study, runs = change.session, change.study, []
        for plan in plan_asking(session, study=study, order=order):
            if plan.run and Asking.of(plan.run) != order.asking:
                superseded += run_job_ids(plan.run)
            runs.append(run_of_plan(session, study=study, order=order, plan=plan))
    # Jobs are changed only while the study is not locked. `actions.jobs` says why.
    with caller.store.write() as session:
        jobs.cancel(session, job_ids=superseded)
    return runs


def ask_in_background(caller: Caller, order: Order) -> list[Job]:
    """Queue a job for each length, one after the other. The order must name a receiver."""
    runs, queued = order_runs(caller, order), list[Job]()
    with caller.store.write() as session:
        for run in runs:
            queued.append(_enqueue(session, caller, run, needs=queued[-1:]))
    return queued


def ask_here(caller: Caller, run: Run) -> Attempt:
    """Begin the run's job for this very process to do, in place of any that is under way.

    No worker can take it, so "this machine", its keys and its Python functions are the caller's.
    """
    with caller.store.write() as session:
        jobs.cancel(session, job_ids=run_job_ids(session.get_one(Run, run.id)))
        return begin_attempt(caller.store, session, _enqueue(session, caller, run))


def _enqueue(session: Session, caller: Caller, run: Run, needs: Sequence[Job] = ()) -> Job:
    run = session.get_one(Run, run.id)
    stimuli = stimuli_named(run.asked_length_s or 0)
    title = f"Ask {run.model} about {stimuli}"
    payload = AskJob(run=run.public_id)
    job = jobs.enqueue(session, payload, study_id=run.study_id, title=title, needs=needs)
    if job.id != run.job_id:  # A second click finds the first one's job, and changes nothing.
        run.job_id = job.id
        destination = Asking.of(run).destination
        asked = events.ModelAsked(run=run.model, stimuli=stimuli, destination=destination)
        audit.record(session, asked, actor=caller.name, study_id=run.study_id)
    return job
