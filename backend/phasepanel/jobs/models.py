"""The tables of jobs, of what each waits for, and of the workers that are alive."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from phasepanel.db.base import Base, Created, Id, PublicId


class Queue(StrEnum):
    MEDIA = auto()
    ML = auto()


class JobStatus(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


UNFINISHED = (JobStatus.QUEUED, JobStatus.RUNNING)
STOPPED = (JobStatus.FAILED, JobStatus.CANCELLED)


class Job(Base):
    __tablename__ = "jobs"

    id: Mapped[Id]
    public_id: Mapped[PublicId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    # Names the `Payload` class that reads `payload`.
    kind: Mapped[str]
    title: Mapped[str]
    queue: Mapped[Queue]
    payload: Mapped[dict[str, Any]]
    # A digest of study, kind and payload, by which a repeated request finds this job.
    key: Mapped[str] = mapped_column(index=True)
    status: Mapped[JobStatus] = mapped_column(default=JobStatus.QUEUED, index=True)
    attempt: Mapped[int] = mapped_column(default=0)
    # How often its worker stopped sending heartbeats.
    silences: Mapped[int] = mapped_column(default=0)
    progress: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="")
    log: Mapped[str] = mapped_column(default="", deferred=True)
    # What a job has to tell beyond its log, such as the findings of a dry run.
    result: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    created_at: Mapped[Created]
    # When its message was last sent to the broker, or found to be waiting there.
    sent_at: Mapped[datetime | None]
    started_at: Mapped[datetime | None]
    heartbeat_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]

    @property
    def left_s(self) -> float | None:
        """The seconds that a running job still needs at its pace so far. None at first."""
        if self.status != JobStatus.RUNNING or not (self.started_at and self.heartbeat_at):
            return None
        spent_s = (self.heartbeat_at - self.started_at).total_seconds()
        return spent_s * (1 / self.progress - 1) if spent_s > 5 and self.progress > 0.01 else None


class Dependency(Base):
    """The job `job_id` cannot start until the job `needs_id` is done."""

    __tablename__ = "job_dependencies"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    needs_id: Mapped[int] = mapped_column(
        ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True, index=True
    )


class Worker(Base):
    """The last sign of life of a process that works on a queue."""

    __tablename__ = "workers"

    id: Mapped[Id]
    name: Mapped[str]
    host: Mapped[str]
    queue: Mapped[Queue]
    seen_at: Mapped[datetime]
