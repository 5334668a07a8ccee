"""Asking for the frame and feature caches to be filled, and deleting what is stale in them."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.hashing import digest
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue
from phasepanel.procedures.service import recording_of
from phasepanel.runs.inputs import Files, Source, usable_procedures
from phasepanel.runs.payloads import AllFramesJob, FeaturesJob, FramesJob
from phasepanel.runs.settings import RunTrunk
from phasepanel.studies.models import Study

# Each job starts a process, which takes seconds. Each is also a unit that workers can share.
FRAMES_PER_FEATURE_JOB = 20_000


class ChangedError(UserError):
    """A job's inputs are no longer those that it was queued for."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} changed after this was asked for. Train again.")


def request_frames(
    session: Session, *, files: Files, sources: Iterable[Source], trunk: RunTrunk
) -> list[Job]:
    return [
        enqueue(
            session,
            FramesJob(
                procedure_id=source.procedure_id,
                recording=source.recording.key,
                image_size=trunk.image_size,
            ),
            study_id=files.study_id,
            title=f"Frames of {source.name}",
        )
        for source in sources
        if not files.frames(source.recording.key, trunk.image_size).exists()
    ]


def request_all_frames(
    session: Session, *, files: Files, sources: Iterable[Source], trunk: RunTrunk
) -> list[Job]:
    """One job that ends when all the frames are cached, or none if they are already.

    Without it, each of 80 folds would be linked to every procedure's job.
    """
    needs = request_frames(session, files=files, sources=sources, trunk=trunk)
    if not needs:
        return []
    job = enqueue(
        session,
        AllFramesJob(jobs=digest([one.id for one in needs])),
        study_id=files.study_id,
        title="Frames of all procedures",
        needs=needs,
    )
    return [job]


def request_features(
    session: Session, *, files: Files, sources: Iterable[Source], trunk: RunTrunk
) -> list[Job]:
    missing = (
        one for one in sources if not files.frozen_features(one.recording.key, trunk).exists()
    )
    return [
        enqueue(
            session,
            FeaturesJob(recordings=tuple(source.recording.key for source in batch), trunk=trunk),
            study_id=files.study_id,
            title=f"Features of {batch[0].name}" + (f" to {batch[-1].name}" if batch[1:] else ""),
            needs=request_frames(session, files=files, sources=batch, trunk=trunk),
        )
        for batch in _batches(missing)
    ]


def _batches(sources: Iterable[Source]) -> Iterator[list[Source]]:
    batch: list[Source] = []
    for source in sources:
        batch.append(source)
        if sum(one.recording.seconds for one in batch) >= FRAMES_PER_FEATURE_JOB:
            yield batch
            batch = []
    if batch:
        yield batch


def discard_stale_files(store: Store, *, study_id: int) -> None:
    """Delete what was made from pictures or procedures that the study no longer has."""
    root = Files(store.media_dir, study_id).root
    # Listed before the procedures are read, so that what a job adds in between is safe.
    folders = [*root.glob("frames/*"), *root.glob("features/*"), *root.glob("imported-features/*")]
    answers = list(root.glob("runs/*/answers/[!.]*"))
    if not folders and not answers:
        return
    with store.read() as session:
        study = session.get(Study, study_id)
        procedures = usable_procedures(session, study=study) if study else ()
    keys = {recording_of(one, study.definition).key for one in procedures if study}
    keys |= {digest(one.name) for one in procedures}
    for path in (*folders, *answers):
        if path.stem not in keys:
            remove(path)


@contextmanager
def deleting_stale_files(attempt: Attempt) -> Iterator[None]:
    """Clean up after a job, which may write files for a picture that changed while it ran."""
    try:
        yield
    finally:
        discard_stale_files(attempt.store, study_id=attempt.study_id)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
