from typing import Any

from fastapi import APIRouter

from phasepanel.actions import jobs
from phasepanel.db.paging import Page, paginate
from phasepanel.jobs import service
from phasepanel.jobs.models import JobStatus
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import JobRow

router = APIRouter(prefix="/studies/{slug}/jobs", tags=["Jobs"])


class JobDetail(JobRow):
    log: str
    result: dict[str, Any] | None


@router.get("")
def list_jobs(access: Viewer, window: Paged, status: JobStatus | None = None) -> Page[JobRow]:
    """Newest first."""
    query = service.jobs_of(study_id=access.study.id, status=status)
    with access.store.read() as session:
        return paginate(session, query, window, JobRow.of)


@router.get("/{job_id}")
def get_job(job_id: str, access: Viewer) -> JobDetail:
    with access.store.read() as session:
        return JobDetail.of(service.get_job(session, public_id=job_id, study_id=access.study.id))


@router.post("/{job_id}/cancel", status_code=204)
def cancel_job(job_id: str, access: Editor) -> None:
    """Jobs that wait for it are cancelled too."""
    jobs.cancel_job(access.caller, job_id)


@router.post("/{job_id}/retry", status_code=204)
def retry_job(job_id: str, access: Editor) -> None:
    """Queue a failed or cancelled job again, and those that wait for it.

    Not one that was asked for again since, or whose run or procedure is gone.
    """
    jobs.retry_job(access.caller, job_id)
