"""Adding, finding, cancelling and retrying jobs."""

from collections.abc import Callable, Collection, Iterable

from sqlalchemy import ColumnElement, Select, func, select, update
from sqlalchemy.orm import Session, aliased

from phasepanel.db.store import after_commit, database_now
from phasepanel.errors import Code, NotFoundError
from phasepanel.hashing import digest
from phasepanel.jobs.broker import send_ready
from phasepanel.jobs.models import STOPPED, UNFINISHED, Dependency, Job, JobStatus
from phasepanel.jobs.payloads import Payload, PayloadT


def enqueue(
    session: Session, payload: Payload, *, study_id: int, title: str, needs: Iterable[Job] = ()
) -> Job:
    """Add a job that waits for `needs`. An unfinished job with the same payload is reused."""
    fields = payload.model_dump(mode="json")
    key = digest(study_id, payload.kind, fields)
    job = session.scalar(select(Job).where(Job.key == key, Job.status.in_(UNFINISHED)))
    if job is None:
        job = Job(
            study_id=study_id,
            kind=payload.kind,
            title=title,
            queue=payload.queue,
            payload=fields,
            key=key,
        )
        session.add(job)
        session.flush()
        session.add_all(Dependency(job_id=job.id, needs_id=id_) for id_ in {j.id for j in needs})
    after_commit(session, send_ready)
    return job


def get_job(session: Session, *, public_id: str, study_id: int | None = None) -> Job:
    job = session.scalar(select(Job).where(Job.public_id == public_id))
    if job is None or study_id not in (None, job.study_id):
        raise NotFoundError(f"There is no job {public_id}.", Code.NO_SUCH_JOB)
    return job


def jobs_of(*, study_id: int, status: JobStatus | None = None) -> Select[Job]:
    """The query for a study's jobs, newest first."""
    jobs = select(Job).where(Job.study_id == study_id).order_by(Job.id.desc())
    return jobs.where(Job.status == status) if status else jobs


def is_kind(kind: type[Payload]) -> ColumnElement[bool]:
    """The condition that a job's payload is of this class."""
    return Job.kind == kind.kind


def latest_job(
    session: Session,
    kind: type[PayloadT],
    *,
    study_id: int,
    where: Callable[[PayloadT], bool] | None = None,
) -> Job | None:
    """The study's newest job of this kind, or the newest whose payload satisfies `where`."""
    jobs = jobs_of(study_id=study_id).where(is_kind(kind))
    if where is None:
        return session.scalar(jobs.limit(1))
    for job_id, fields in session.execute(jobs.with_only_columns(Job.id, Job.payload)).all():
        if where(kind.model_validate(fields)):
            return session.get(Job, job_id)
    return None


def cancel(session: Session, *, job_ids: Collection[int]) -> None:
    """Stop these jobs and those that wait for them. A running one notices within seconds."""
    end_unfinished(
        session, related(session, job_ids, downstream=True), JobStatus.CANCELLED, "Cancelled."
    )


def retry(session: Session, *, job_ids: Collection[int], skipped: Collection[int] = ()) -> set[int]:
    """Queue failed or cancelled jobs again, with what waits for them and what those need.

    Where the same work was asked for again meanwhile, only the later job counts, so that nothing is
    queued twice. The `skipped` jobs stay as they are. Returns the ids of all jobs involved.
    """
    waiting = related(session, job_ids, downstream=True)
    fresh, ids = waiting - successors(session, waiting).keys() - set(skipped), set[int]()
    while fresh:
        ids |= fresh
        needs = session.scalars(select(Dependency).where(Dependency.job_id.in_(fresh))).all()
        later = successors(session, {one.needs_id for one in needs})
        for one in needs:
            one.needs_id = later.get(one.needs_id, one.needs_id)
        fresh = {one.needs_id for one in needs} - ids
    session.execute(
        update(Job)
        .where(Job.id.in_(ids), Job.status.in_(STOPPED))
        .values(
            status=JobStatus.QUEUED,
            silences=0,
            message="",
            result=None,
            sent_at=None,
            ended_at=None,
        )
    )
    after_commit(session, send_ready)
    return ids


def successors(session: Session, job_ids: Collection[int]) -> dict[int, int]:
    """For each of these jobs that stopped and was asked for again, the id of the newest twin."""
    twin = aliased(Job)
    newest = (
        select(Job.id, func.max(twin.id))
        .join(twin, (twin.key == Job.key) & (twin.id > Job.id))
        .where(Job.id.in_(job_ids), Job.status.in_(STOPPED))
        .group_by(Job.id)
    )
    return dict(session.execute(newest).all())


def end_unfinished(session: Session, ids: Collection[int], status: JobStatus, message: str) -> None:
    session.execute(
        update(Job)
        .where(Job.id.in_(ids), Job.status.in_(UNFINISHED))
        .values(status=status, message=message, ended_at=database_now(session))
    )


def related(session: Session, job_ids: Collection[int], *, downstream: bool) -> set[int]:
    """These jobs with all that wait for them (downstream), or with all that they wait for."""
    near, far = Dependency.needs_id, Dependency.job_id
    if not downstream:
        near, far = far, near
    found: set[int] = set()
    fresh = set(job_ids)
    while fresh:
        found |= fresh
        fresh = set(session.scalars(select(far).where(near.in_(fresh)))) - found
    return found
