"""Cancelling and retrying jobs.

These do not take the study's lock: a running job locks its own row first, and the study after it.
"""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.accounts import audit, events
from phasepanel.actions.change import Caller
from phasepanel.errors import ConflictError
from phasepanel.jobs import service
from phasepanel.jobs.models import STOPPED, UNFINISHED, Job
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Run


def cancel_job(caller: Caller, public_id: str) -> Job:
    """Jobs that wait for it are cancelled too. One that has ended stays as it is."""
    with caller.store.write() as session:
        job = service.get_job(session, public_id=public_id, study_id=caller.study_id)
        if job.status in UNFINISHED:
            happened = events.JobCancelled(job=job.title)
            audit.record(session, happened, actor=caller.name, study_id=job.study_id)
        service.cancel(session, job_ids=[job.id])
    return job


def retry_job(caller: Caller, public_id: str) -> set[int]:
    """Queue it again, with what waits for it and what those need. Returns the ids of them all."""
    with caller.store.write() as session:
        job = service.get_job(session, public_id=public_id, study_id=caller.study_id)
        if why := obsolete_jobs(session, [job]).get(job.id):
            raise ConflictError(why)
        if job.status in STOPPED:
            happened = events.JobRetried(job=job.title)
            audit.record(session, happened, actor=caller.name, study_id=job.study_id)
        waiting = Job.id.in_(service.related(session, [job.id], downstream=True))
        skipped = obsolete_jobs(session, session.scalars(select(Job).where(waiting)).all())
        return service.retry(session, job_ids=[job.id], skipped=skipped)


def obsolete_jobs(session: Session, jobs: Sequence[Job]) -> dict[int, str]:
    """Those of the failed and cancelled jobs that cannot be retried, each by its id with why."""
    stopped = [job for job in jobs if job.status in STOPPED]
    if not stopped:
        return {}
    obsolete = dict.fromkeys(
        service.successors(session, [job.id for job in stopped]),
        "This job was asked for again since, and the later one takes its place.",
    )
    for field, column, why in (
        ("run", Run.public_id, "This job's run has been deleted."),
        ("procedure_id", Procedure.id, "This job's procedure has been removed."),
    ):
        named = {job.id: job.payload[field] for job in stopped if field in job.payload}
        there = set(session.scalars(select(column).where(column.in_(set(named.values())))))
        obsolete |= {id_: why for id_, subject in named.items() if subject not in there}
    return obsolete
