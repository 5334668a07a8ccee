"""The pages of a study's jobs."""

from fastapi import APIRouter, Request, Response

from phasepanel.actions.jobs import obsolete_jobs
from phasepanel.db.paging import paginate
from phasepanel.jobs.models import JobStatus
from phasepanel.jobs.service import get_job, jobs_of
from phasepanel.web.access import Paged, Viewer
from phasepanel.web.admin.layout import study_page

router = APIRouter(prefix="/admin/studies/{slug}")


@router.get("/jobs")
def jobs(
    request: Request, access: Viewer, window: Paged, status: JobStatus | None = None
) -> Response:
    with access.store.read() as session:
        query = jobs_of(study_id=access.study.id, status=status)
        found = paginate(session, query, window, lambda job: job)
        obsolete = obsolete_jobs(session, found.rows)
        return study_page(
            request, session, access, "jobs", jobs=found, status=status, obsolete=obsolete
        )


@router.get("/jobs/{job_id}")
def job(job_id: str, request: Request, access: Viewer) -> Response:
    with access.store.read() as session:
        found = get_job(session, public_id=job_id, study_id=access.study.id)
        obsolete = obsolete_jobs(session, [found])
        return study_page(request, session, access, "job", job=found, obsolete=obsolete)
