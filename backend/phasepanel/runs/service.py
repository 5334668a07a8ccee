"""Asking for runs, and finding them again."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session, selectinload

from phasepanel.db.store import Store, after_commit
from phasepanel.errors import NotFoundError, UserError
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import cancel, enqueue
from phasepanel.runs import caches
from phasepanel.runs.inputs import Files, source_names, sources_of
from phasepanel.runs.models import EXTERNAL, Fold, HeldOut, Prediction, Run
from phasepanel.runs.payloads import (
    FoldJob,
)
from phasepanel.runs.plans import Plan, plan_training
from phasepanel.studies.models import Study


def request_training(
    session: Session,
    *,
    study: Study,
    media_dir: Path,
    models: Sequence[str] | None = None,
    recipe: str | None = None,
    fractions: Sequence[float] | None = None,
) -> list[Job]:
    """The jobs of the folds that are still to train. The caller holds the study's lock."""
    plans = plan_training(
        session, study=study, media_dir=media_dir, models=models, recipe=recipe, fractions=fractions
    )
    return request_runs(session, study=study, media_dir=media_dir, plans=plans)[1]


def request_runs(
    session: Session, *, study: Study, media_dir: Path, plans: Sequence[Plan]
) -> tuple[list[Run], list[Job]]:
    """Each plan's run, new or not, and the jobs that finish them.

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
        run.settings = plan.settings.stored()  # the same, but the trunk's file may have moved
        run.inputs_changed = False  # they are part of its key
        asked.append(run)
        for fold in run.folds:
            if fold.record is None:
                base = jobs.get((run.base_id, fold.number))
                job = jobs[run.id, fold.number] = enqueue(
                    session,
                    FoldJob(run=run.public_id, fold=fold.number),
                    study_id=study.id,
                    title=f"{run_title(run)}, fold {fold.number} of {len(run.folds)}",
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


def run_title(run: Run) -> str:
    details = [run.recipe]
    if run.fraction != 1:
        details.append(f"{run.fraction * 100:g}%")
    if run.fixed_split:
        details.append(f"{run.fixed_split}, seed {run.seed}")
    return f"{run.model} ({', '.join(details)})"


def list_runs(session: Session, *, study: Study) -> Sequence[Run]:
    """Oldest first, each with its folds: their jobs and their loss so far."""
    runs = select(Run).where(Run.study_id == study.id).order_by(Run.id)
    return session.scalars(runs.options(selectinload(Run.folds))).all()


def reusable_runs(session: Session, *, study: Study) -> dict[str | None, Run]:
    """By key."""
    runs = select(Run).where(Run.study_id == study.id, _is_whole())
    return {run.key: run for run in session.scalars(runs.options(selectinload(Run.folds)))}


def _is_whole() -> ColumnElement[bool]:
    return Run.answered == select(func.count()).where(HeldOut.run_id == Run.id).scalar_subquery()


def complete_runs(session: Session, *, study: Study) -> Sequence[Run]:
    runs = select(Run).where(Run.study_id == study.id, Run.completed_at.is_not(None))
    return session.scalars(runs.order_by(Run.id)).all()


def get_run(session: Session, *, public_id: str) -> Run:
    found = select(Run).where(Run.public_id == public_id)
    run = session.scalar(found) if public_id.isprintable() else None
    if run is None:
        raise NotFoundError(f"There is no run {public_id!r}. `phasepanel runs list` shows them.")
    return run


def run_job_ids(run: Run) -> list[int]:
    return [fold.job_id for fold in run.folds if fold.job_id]


def outdated_run_ids(session: Session, *, study: Study) -> set[int]:
    """Runs made from other procedures, pictures, labels or phases than the study has now.

    Pages ask this, so pictures and labels are compared when they change. The names are compared
    here, since neither an import of new procedures nor a restore calls `discard_stale`.
    """
    names = source_names(session, study=study)
    columns = (Run.id, Run.recipe, Run.phases, Run.inputs, _is_whole() & ~Run.inputs_changed)
    # Row by row: all runs' inputs at once are enough objects to set off a full garbage collection.
    runs = session.connection().execute(select(*columns).where(Run.study_id == study.id))
    phases, outdated = set(study.definition.phase_names), set()
    for run_id, recipe, known, inputs, intact in runs:
        # An external run never claimed to cover every procedure.
        covers = inputs.keys() <= names if recipe == EXTERNAL else inputs.keys() == names
        if not (intact and covers and set(known) == phases):
            outdated.add(run_id)
    return outdated


def _note_changed_inputs(session: Session, study: Study) -> None:
    ours = Run.study_id == study.id
    runs = session.execute(select(Run.id, Run.inputs).where(ours)).all()
    sources = sources_of(session, study=study) if runs else {}
    now = {name: source.digests for name, source in sources.items()}
    changed = [run_id for run_id, inputs in runs if not inputs.items() <= now.items()]
    session.execute(update(Run).where(ours).values(inputs_changed=Run.id.in_(changed)))


def discard_stale(session: Session, *, study: Study) -> None:
    _note_changed_inputs(session, study)
    after_commit(session, partial(caches.discard_stale_files, study_id=study.id))
    session.execute(
        delete(Prediction).where(
            Prediction.run_id.in_(select(Run.id).where(Run.study_id == study.id)),
            Prediction.answer.not_in(study.definition.phase_names),
        )
    )


def delete_run(session: Session, *, study: Study, run: Run) -> None:
    """With its weights and predictions. The caller holds the study's lock."""
    if reader := session.scalar(select(Run).where(Run.base_id == run.id)):
        raise UserError(
            f"The run {reader.public_id}, {run_title(reader)}, reads this run's trunks. "
            "Delete that one first."
        )
    if run.public_id in study.definition.analysis.runs.values():
        raise UserError("The study file names this run under analysis.runs. Remove it there first.")
    cancel(session, job_ids=run_job_ids(run))
    session.delete(run)

    def discard(store: Store) -> None:
        files = Files(store.media_dir, study.id)
        for path in (files.run(run), *files.root.glob(f"features/*/{run.public_id}-*")):
            caches.remove(path)

    after_commit(session, discard)
