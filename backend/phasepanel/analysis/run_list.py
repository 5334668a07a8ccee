"""Runs as a list shows them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.db.paging import Page, Window, page_of
from phasepanel.errors import NotFoundError
from phasepanel.jobs.models import UNFINISHED, Job, JobStatus
from phasepanel.jobs.service import is_kind
from phasepanel.runs.labels import run_labels
from phasepanel.runs.models import Run
from phasepanel.runs.outdated import (
    Outdated,
    outdated_runs,
)
from phasepanel.runs.payloads import FoldJob
from phasepanel.runs.scores import item_scores
from phasepanel.runs.service import get_run, list_runs, run_job_ids
from phasepanel.studies.models import Study


@dataclass(frozen=True)
class RunRow:
    id: str
    title: str
    model: str
    recipe: str
    fraction: float
    status: JobStatus
    progress: float
    message: str
    # Pooled over the items in use.
    item_accuracy: float | None
    outdated: bool
    outdated_reason: Outdated | None
    created_at: datetime
    left_s: float | None


def run_rows(session: Session, *, study: Study, window: Window) -> Page[RunRow]:
    """Newest first."""
    folds = select(Job).where(Job.study_id == study.id, is_kind(FoldJob))
    jobs = {job.id: job for job in session.scalars(folds)}
    scores = item_scores(session, study_id=study.id)
    labels, outdated = run_labels(session, study_id=study.id), outdated_runs(session, study=study)

    def row(run: Run) -> RunRow:
        own = [jobs[id_] for id_ in run_job_ids(run)]
        telling = min(own, key=lambda job: _URGENCY.index(job.status), default=None)
        right, answered = scores.get(run.id, (0, 0))
        return RunRow(
            id=run.public_id,
            title=labels[run.id],
            model=run.model,
            recipe=run.recipe,
            fraction=run.fraction,
            status=telling.status if telling and not run.completed_at else JobStatus.DONE,
            progress=1 if run.completed_at else sum(job.progress for job in own) / len(run.folds),
            message=telling.message if telling and not run.completed_at else "",
            item_accuracy=right / answered if answered and run.completed_at else None,
            outdated=run.id in outdated,
            outdated_reason=outdated.get(run.id),
            created_at=run.created_at,
            left_s=_left_s(telling, own) if telling and telling.left_s else None,
        )

    return page_of([row(run) for run in reversed(list_runs(session, study=study))], window)


_URGENCY = (*reversed(UNFINISHED), JobStatus.FAILED, JobStatus.CANCELLED, JobStatus.DONE)


def run_of(session: Session, *, study: Study, public_id: str) -> Run:
    run = get_run(session, public_id=public_id)
    if run.study_id != study.id:
        raise NotFoundError(f"The study has no run {public_id!r}.")
    return run


def _left_s(running: Job, folds: list[Job]) -> float:
    """If the remaining folds go one by one, at the pace of this one."""
    fold_s = (running.left_s or 0) / (1 - running.progress)
    return fold_s * sum(1 - job.progress for job in folds)
