"""Doing a job: claiming it, showing signs of life, and ending it exactly once."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from phasepanel.db.store import Store, after_commit, database_now
from phasepanel.jobs.broker import is_ready, send_ready
from phasepanel.jobs.models import Job, JobStatus, Queue
from phasepanel.jobs.service import end_unfinished, related

HEARTBEAT_S = 1.0
SWEEP_EVERY_S = 5
SILENT_AFTER = timedelta(seconds=45)
MOST_SILENCES = 3
_LOG_LIMIT = 100_000


class SupersededError(Exception):
    """The job was cancelled, or given to another worker. Let this pass through the handler."""


@dataclass
class Attempt:
    """One try at a job. Its handler reports progress and stores results only through this."""

    store: Store
    job_id: int
    number: int
    study_id: int
    kind: str
    # As stored. The worker checks it, and gives the handler a `Payload`.
    stored_payload: dict[str, Any]
    stopped: threading.Event = field(default_factory=threading.Event)
    _progress: tuple[float, str] = (0.0, "")

    def progress(self, fraction: float, message: str = "") -> None:
        """Note how far the job is. The next heartbeat stores it, so calls are cheap."""
        if self.stopped.is_set():
            raise SupersededError
        self._progress = (fraction, message)

    def log(self, text: str) -> None:
        with self.write() as session:
            job = session.get_one(Job, self.job_id)
            job.log = f"{job.log}{text.rstrip()}\n"[-_LOG_LIMIT:]

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that begins only if this is still the job's current attempt."""
        with self.store.write() as session:
            fraction, message = self._progress
            current = session.scalar(
                update(Job)
                .where(Job.id == self.job_id, Job.attempt == self.number)
                .where(Job.status == JobStatus.RUNNING)
                .values(heartbeat_at=database_now(session), progress=fraction, message=message)
                .returning(Job.id)
            )
            if current is None:
                self.stopped.set()
                raise SupersededError
            yield session

    def finish(self, *, failure: str | None = None) -> None:
        with self.write() as session:
            job = session.get_one(Job, self.job_id)
            if failure is None:
                job.progress = 1.0
                end_unfinished(session, [job.id], JobStatus.DONE, "")
            else:
                _fail(session, job, failure)
            after_commit(session, send_ready)

    def give_back(self) -> None:
        """Queue the job again at once, for a runner that is shutting down."""
        with self.write() as session:
            _requeue(session.get_one(Job, self.job_id))
        self.stopped.set()


def claim(
    store: Store, *, queue: Queue | None = None, among: Collection[int] | None = None
) -> Attempt | None:
    """Take the oldest ready job, if there is one. No two callers get the same attempt."""
    ready = select(Job).where(is_ready()).order_by(Job.id).limit(1)
    if queue is not None:
        ready = ready.where(Job.queue == queue)
    if among is not None:
        ready = ready.where(Job.id.in_(among))
    with store.read() as session:  # Idle runners poll, and must not hold up SQLite's one writer.
        if session.scalar(ready) is None:
            return None
    with store.write() as session:
        job = session.scalar(ready.with_for_update(skip_locked=True, of=Job))
        return None if job is None else begin_attempt(store, session, job)


def begin_attempt(store: Store, session: Session, job: Job) -> Attempt:
    """Take a job that this transaction has locked, or has just added."""
    job.status = JobStatus.RUNNING
    job.attempt += 1
    job.started_at = job.heartbeat_at = database_now(session)
    return Attempt(store, job.id, job.attempt, job.study_id, job.kind, job.payload)


def sweep(store: Store) -> None:
    """Take back jobs whose worker fell silent, and send again what the broker has lost."""
    with store.write() as session:
        silent = select(Job).where(
            Job.status == JobStatus.RUNNING, Job.heartbeat_at < database_now(session) - SILENT_AFTER
        )
        for job in session.scalars(silent.with_for_update(skip_locked=True)).all():
            job.silences += 1
            if job.silences < MOST_SILENCES:
                _requeue(job)
            else:
                _fail(session, job, f"Its worker died {job.silences} times. Is memory running out?")
    send_ready(store)


def _requeue(job: Job) -> None:
    job.status, job.sent_at = JobStatus.QUEUED, None


def _fail(session: Session, job: Job, cause: str) -> None:
    end_unfinished(session, [job.id], JobStatus.FAILED, cause)
    waiting = related(session, [job.id], downstream=True)
    end_unfinished(session, waiting, JobStatus.FAILED, f"{job.title} failed: {cause}")
