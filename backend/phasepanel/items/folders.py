"""Where stimuli lie. Files enter and leave these folders only under the study's lock."""

import shutil
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.db.base import random_id
from phasepanel.db.store import Store, after_commit
from phasepanel.items.models import Draw, Stimulus
from phasepanel.jobs.models import Job, JobStatus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.folders import study_folder
from phasepanel.studies.service import lock_study


def _root(study_id: int) -> Path:
    return study_folder(Path(), study_id) / "stimuli"


def stimuli_folder(study_id: int, name: str) -> Path:
    """The folder of one procedure's stimuli, relative to the media folder."""
    return _root(study_id) / name


def cutting_folder(study_id: int, job_id: int, attempt: int) -> Path:
    """Where one attempt cuts, before its files are stored."""
    return _root(study_id) / f"cutting-{job_id}-{attempt}"


def screening_folder(study_id: int) -> Path:
    """Where the detectors keep features of the stimuli. It may be deleted at any time."""
    return study_folder(Path(), study_id) / "screening"


def delete_screening_features(session: Session, *, study_id: int) -> None:
    """After the commit. The next screening computes again those that it needs."""

    def delete(store: Store) -> None:
        shutil.rmtree(store.media_dir / screening_folder(study_id), ignore_errors=True)

    after_commit(session, delete)


def stimulus_paths(session: Session) -> set[str]:
    """The files of every study's stimuli, relative to the media folder."""
    return set(filter(None, session.scalars(select(Stimulus.path))))


def sweep(store: Store, *, study_id: int) -> None:
    """Delete stale stimuli, those of removed procedures, and what killed workers left."""
    root = store.media_dir / _root(study_id)
    if not root.is_dir():
        return
    with store.write() as session:
        lock_study(session, study_id=study_id)
        keys = select(Draw.folder).join(Procedure).where(Procedure.study_id == study_id)
        running = select(Job.id, Job.attempt).where(Job.status == JobStatus.RUNNING)
        # Listed before the jobs are read, so that a job that starts in between is safe.
        found = {folder.name for folder in root.iterdir()}
        found -= set(session.scalars(keys))
        found -= {cutting_folder(study_id, *job).name for job in session.execute(running)}
        # Renaming is quick; deleting gigabytes would hold up participants' answers.
        doomed = []
        for name in found:
            with suppress(FileNotFoundError):  # Another sweep, or its own job, was deleting it.
                doomed.append((root / name).rename(root / f"stale-{random_id()}"))
    for folder in doomed:
        shutil.rmtree(folder, ignore_errors=True)
