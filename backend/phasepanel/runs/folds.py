"""The job that trains one fold."""

from pathlib import Path

import numpy as np
from sqlalchemy import update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.hashing import seed_from
from phasepanel.jobs.attempts import Attempt
from phasepanel.ml_process import perform
from phasepanel.runs.caches import ChangedError, deleting_stale_files
from phasepanel.runs.inputs import Files, Source, sources_of
from phasepanel.runs.models import Fold, HeldOut, Run
from phasepanel.runs.payloads import FoldJob
from phasepanel.runs.predictions import add_predictions, count_answers
from phasepanel.runs.service import get_run
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study
from phasepanel_spec import tasks
from phasepanel_spec.events import Epoch, EpochEnded, Resumed


def train_fold(attempt: Attempt, job: FoldJob) -> None:
    with deleting_stale_files(attempt):
        _train_and_store(attempt, job)


def _train_and_store(attempt: Attempt, job: FoldJob) -> None:
    files, number = Files(attempt.store.media_dir, attempt.study_id), job.fold
    with attempt.store.read() as session:
        run = get_run(session, public_id=job.run)
        fold = session.get_one(Fold, (run.id, number))
        if fold.record is not None:
            return
        sources = _unchanged_sources(session, run, fold)
        task = _task(files, run, fold, sources)
    epochs: list[Epoch] = []
    this_fold = update(Fold).where(Fold.run_id == run.id, Fold.number == number)

    def on_event(event: Resumed | EpochEnded) -> None:
        if isinstance(event, Resumed):
            epochs.extend(event.epochs)
            attempt.log(f"Resumed after epoch {len(epochs)}.")
            return
        epochs.append(event.epoch)
        with attempt.write() as session:
            session.execute(this_fold.values(epochs=[one.stored() for one in epochs]))

    record = perform(task, attempt.progress, on_event)
    held_out = [sources[name] for name in fold.procedures["held_out"]]
    counts = [
        count_answers(source, np.load(files.answers(run, source.name)), run.phases)
        for source in held_out
    ]
    with attempt.write() as session:
        study = lock_study(session, study_id=attempt.study_id)
        stored = session.get_one(Fold, (run.id, number))
        if stored.record is not None:
            return
        # A procedure may have been removed meanwhile. Other changes only mark the run as outdated.
        current = sources_of(session, study=study)
        rows = [
            HeldOut(run_id=run.id, procedure_id=now.procedure_id, fold=number, counts=table)
            for source, table in zip(held_out, counts, strict=True)
            if (now := current.get(source.name))
        ]
        session.add_all(rows)
        stored.epochs = [one.stored() for one in record.epochs]
        stored.record = record.model_dump(mode="json", exclude={"epochs"})
        procedure_ids = [row.procedure_id for row in rows]
        add_predictions(
            session, study=study, media_dir=files.media_dir, procedure_ids=procedure_ids
        )
        run = session.get_one(Run, run.id)
        run.answered += len(held_out)
        if all(one.record for one in run.folds):
            run.completed_at = utcnow()


def _unchanged_sources(session: Session, run: Run, fold: Fold) -> dict[str, Source]:
    sources = sources_of(session, study=session.get_one(Study, run.study_id))
    for names in fold.procedures.values():
        for name in names:
            if name not in sources or sources[name].digests != run.inputs[name]:
                raise ChangedError(f"The recording or the labels of {name}")
    return sources


def _task(files: Files, run: Run, fold: Fold, sources: dict[str, Source]) -> tasks.Train:
    settings = run.training

    def cached(name: str) -> dict[str, Path]:
        key = sources[name].recording.key
        return {
            "frames": files.frames(key, settings.trunk.image_size),
            "features": files.features(key, run, fold.number),
        }

    def labelled(names: list[str]) -> list[tasks.Labelled]:
        return [
            tasks.Labelled(**cached(name), labels=sources[name].labels(run.phases))
            for name in names
        ]

    return tasks.Train(
        model=run.model,
        settings=settings.for_task(files.media_dir),
        classes=run.phases,
        seed=seed_from(run.seed, fold.number) % 2**31,
        folder=files.fold(run, fold.number),
        base=files.fold(run.base, fold.number) if run.base else None,
        training=labelled(fold.procedures["training"]),
        validation=labelled(fold.procedures["validation"]),
        held_out=[
            tasks.HeldOut(**cached(name), probabilities=files.answers(run, name))
            for name in fold.procedures["held_out"]
        ],
    )
