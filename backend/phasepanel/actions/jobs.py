"""Cancelling and retrying jobs.

These do not take the study's lock: a running job locks its own row first, and the study after it.
"""

from phasepanel.accounts import audit, events
from phasepanel.actions.change import Caller
from phasepanel.jobs import service
from phasepanel.jobs.models import Job


def cancel_job(caller: Caller, public_id: str) -> Job:
    """Jobs that wait for it are cancelled too."""
    with caller.store.write() as session:
        job = service.get_job(session, public_id=public_id, study_id=caller.study_id)
        service.cancel(session, job_ids=[job.id])
        audit.record(
            session, events.JobCancelled(job=job.title), actor=caller.name, study_id=job.study_id
        )
    return job


def retry_job(caller: Caller, public_id: str) -> set[int]:
    """Queue it again, with what waits for it and what those need. Returns the ids of them all."""
    with caller.store.write() as session:
        job = service.get_job(session, public_id=public_id, study_id=caller.study_id)
        audit.record(
            session, events.JobRetried(job=job.title), actor=caller.name, study_id=job.study_id
        )
        return service.retry(session, job_ids=[job.id])
