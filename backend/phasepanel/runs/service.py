"""Queueing, finding and deleting runs."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from phasepanel.db.store import Store, after_commit
from phasepanel.errors import Code, NotFoundError, UserError
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import cancel, enqueue
from phasepanel.runs import caches
from phasepanel.runs.inputs import Files
from phasepanel.runs.labels import run_label, run_labels
from phasepanel.runs.models import Fold, Run
from phasepanel.runs.outdated import has_all_its_answers
from phasepanel.runs.payloads import FoldJob
from phasepanel.runs.plans import Plan
from phasepanel.studies.models import Study


def request_runs(
    session: Session, *, study: Study, media_dir: Path, plans: Sequence[Plan]
) -> tuple[list[Run], list[Job]]:
    """Find or add each plan's run, and return the runs and the jobs that will finish them.

    The plans were made in this transaction, with one recipe.
    """
    files = Files(media_dir, study.id)
    runs = reusable_runs(session, study=study)
    jobs: dict[tuple[int | None, int], Job] = {}

    @cache
    def cache_jobs() -> list[Job]:
        settings, sources = plans[0].settings, plans[0].sources.values()
        frozen = settings.recipe == "frozen"
        request = caches.request_features if frozen else caches.request_all_frames
        return request(session, files=files, sources=sources, trunk=settings.trunk)

    asked = []
    for plan in plans:
        key = plan.key
        if key not in runs:
            runs[key] = _add_run(session, study, plan, runs[plan.base.key] if plan.base else None)
        run = runs[key]
        run.settings = plan.settings.stored()  # the trunk's file may have moved
        run.pretrained_on = plan.pretrained_on or run.pretrained_on
        run.inputs_changed = False  # they are part of its key
        asked.append(run)
    labels = run_labels(session, study_id=study.id)
    for run in asked:
        for fold in run.folds:
            if fold.record is None:
                base = jobs.get((run.base_id, fold.number))
                job = jobs[run.id, fold.number] = enqueue(
                    session,
                    FoldJob(run=run.public_id, fold=fold.number),
                    study_id=study.id,
                    title=f"{labels[run.id]}, fold {fold.number} of {len(run.folds)}",
                    needs=[base] if base else cache_jobs(),
                )
                fold.job_id = job.id
    return asked, list(jobs.values())


def _add_run(session: Session, study: Study, plan: Plan, base: Run | None) -> Run:
    run = Run(
        study_id=study.id,
        model=plan.model.name,
        recipe=plan.settings.recipe,
        fraction=plan.fraction,
        fixed_split=plan.fixed_split,
        seed=plan.seed,
        settings=plan.settings.stored(),
        phases=list(plan.phases),
        inputs=plan.inputs,
        key=plan.key,
        base=base,
        folds=[Fold(number=n, procedures=vars(one)) for n, one in enumerate(plan.splits, 1)],
    )
    session.add(run)
    session.flush()
    return run


def list_runs(session: Session, *, study: Study) -> Sequence[Run]:
    """The study's runs, oldest first, with their folds loaded."""
    runs = select(Run).where(Run.study_id == study.id).order_by(Run.id)
    return session.scalars(runs.options(selectinload(Run.folds))).all()


def reusable_runs(session: Session, *, study: Study) -> dict[str | None, Run]:
    """The study's runs that can be used again, keyed by the digest of their inputs."""
    runs = select(Run).where(Run.study_id == study.id, has_all_its_answers())
    return {run.key: run for run in session.scalars(runs.options(selectinload(Run.folds)))}


def complete_runs(session: Session, *, study: Study) -> Sequence[Run]:
    runs = select(Run).where(Run.study_id == study.id, Run.completed_at.is_not(None))
    return session.scalars(runs.order_by(Run.id)).all()


def get_run(session: Session, *, public_id: str) -> Run:
    found = select(Run).where(Run.public_id == public_id)
    run = session.scalar(found) if public_id.isprintable() else None
    if run is None:
        raise NotFoundError(f"There is no run {public_id!r}.", Code.NO_SUCH_RUN)
    return run


def run_job_ids(run: Run) -> list[int]:
    return [*filter(None, [run.job_id, *(fold.job_id for fold in run.folds)])]


def stop_for_deletion(session: Session, *, study: Study, run: Run) -> None:
    """Cancel the run's jobs, or refuse if something still needs the run."""
    if reader := session.scalar(select(Run).where(Run.base_id == run.id)):
        raise UserError(
            f"The run {reader.public_id}, {run_label(session, run=reader)}, reads this run's "
            "trunks. Delete that one first."
        )
    if run.public_id in study.definition.analysis.runs.values():
        raise UserError(
            "The study file names this run in “Runs” under Analysis. Remove it there first."
        )
    definition = study.definition
    planned = [each.model for each in definition.conditions]
    planned += [each.model for each in definition.primary_comparisons]
    # No later run could take its place, as one can for a model that the plan names otherwise.
    if any(model and definition.analysis.meaning(model) == run.public_id for model in planned):
        raise UserError(
            "A condition or a primary comparison rests on this very run. Choose another model "
            "there first."
        )
    cancel(session, job_ids=run_job_ids(run))


def delete_run(session: Session, *, study: Study, run: Run) -> None:
    """Delete the run with its weights and predictions. The caller holds the study's lock."""
    stop_for_deletion(session, study=study, run=run)
    session.delete(run)

    def discard(store: Store) -> None:
        files = Files(store.media_dir, study.id)
        for path in (files.run(run), *files.root.glob(f"features/*/{run.public_id}-*")):
            caches.remove(path)

    after_commit(session, discard)
