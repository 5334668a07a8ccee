"""The list of runs: how far each has got, and how it did on the items."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.analysis.runs import RunRow, run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import analysed_only, run_trials
from phasepanel.db.paging import Page, Window, page_of
from phasepanel.errors import NotFoundError
from phasepanel.jobs.models import UNFINISHED, Job, JobStatus
from phasepanel.jobs.service import is_kind
from phasepanel.runs.asking.job import AskJob
from phasepanel.runs.models import Run
from phasepanel.runs.payloads import FoldJob
from phasepanel.runs.service import get_run, list_runs, run_job_ids
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import PHASE, Choice


class ItemScore(NamedTuple):
    """How a run did on the items in use. An abstention counts as wrong."""

    items: int
    accuracy: float
    abstentions: int


@dataclass(frozen=True)
class RunProgress(RunRow):
    """A run with the state of its training and, once it is complete, its score on the items."""

    status: JobStatus
    progress: float
    message: str
    left_s: float | None
    item_accuracy: float | None
    item_abstentions: int | None
    # The study's own prompts that it answers, each with its accuracy if it has one.
    prompt_accuracy: dict[str, float | None]


def item_scores(
    scope: Scope, run_ids: Collection[str], *, prompt: str = PHASE
) -> dict[str, ItemScore]:
    """The score of each of these runs that answers the prompt on an item with a reference."""
    trials = analysed_only(run_trials(scope, run_ids, prompt=prompt)).order_by(None).subquery().c
    sums = select(trials.reader, func.count(), func.sum(trials.score), func.count(trials.answer))
    sums = sums.where(trials.reference.is_not(None))
    return {
        run: ItemScore(items, right / items, items - answered)
        for run, items, right, answered in scope.session.execute(sums.group_by(trials.reader))
    }


def prompt_scores(scope: Scope, runs: Collection[Run]) -> dict[str, dict[str, ItemScore | None]]:
    """For each run's id, its score on each of the study's own prompts that it answers.

    Only a choice or a yes or no with references has one.
    """
    found: dict[str, dict[str, ItemScore | None]] = {run.public_id: {} for run in runs}
    for key, prompt in scope.prompts.items():
        ids = [run.public_id for run in runs if key in run.settings.get("prompts", ())]
        scores = item_scores(scope, ids, prompt=key) if ids and isinstance(prompt, Choice) else {}
        for run_id in ids:
            found[run_id][key] = scores.get(run_id)
    return found


def run_progress(session: Session, *, study: Study, window: Window) -> Page[RunProgress]:
    """One page of the study's runs, newest first."""
    scope = Scope.of(session, study)
    page = page_of(run_rows(scope)[::-1], window)
    folds = select(Job).where(Job.study_id == study.id, is_kind(FoldJob) | is_kind(AskJob))
    jobs = {job.id: job for job in session.scalars(folds)}
    stored = {run.public_id: run for run in list_runs(session, study=study)}
    scores = item_scores(scope, [run.id for run in page.rows if run.complete])
    on_prompts = prompt_scores(scope, [stored[run.id] for run in page.rows])

    def with_progress(run: RunRow) -> RunProgress:
        own = [jobs[id_] for id_ in run_job_ids(stored[run.id])]
        # The fold's job that says most about the run: a running one before a failed one, and so on.
        job = min(own, key=lambda job: _URGENCY.index(job.status), default=None)
        # An asked run has one job and no folds.
        score, fold_count = scores.get(run.id), len(stored[run.id].folds) or 1
        return RunProgress(
            **vars(run),
            status=JobStatus.DONE if run.complete else job.status if job else JobStatus.CANCELLED,
            progress=1 if run.complete else sum(job.progress for job in own) / fold_count,
            message=job.message if job and not run.complete else "",
            left_s=_left_s(job, own) if job and job.left_s else None,
            item_accuracy=score.accuracy if score else None,
            item_abstentions=score.abstentions if score else None,
            prompt_accuracy={k: s.accuracy if s else None for k, s in on_prompts[run.id].items()},
        )

    return Page([*map(with_progress, page.rows)], page.total, page.limit, page.offset)


_URGENCY = (*reversed(UNFINISHED), JobStatus.FAILED, JobStatus.CANCELLED, JobStatus.DONE)


def run_of(session: Session, *, study: Study, public_id: str) -> Run:
    run = get_run(session, public_id=public_id)
    if run.study_id != study.id:
        raise NotFoundError(f"The study has no run {public_id!r}.")
    return run


def _left_s(running: Job, folds: list[Job]) -> float:
    """The seconds left if the remaining folds go one by one, at the pace of the running one."""
    fold_s = (running.left_s or 0) / (1 - running.progress)
    return fold_s * sum(1 - job.progress for job in folds)
