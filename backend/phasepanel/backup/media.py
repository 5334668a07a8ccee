"""Making the media folder match a restored database."""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.backup.format import read_manifest
from phasepanel.backup.writing import UPLOADED_RECORDINGS, study_folders
from phasepanel.db.store import Store, after_commit
from phasepanel.items.folders import sweep
from phasepanel.reports.stored import delete_reports
from phasepanel.runs.caches import discard_stale_files
from phasepanel.studies.folders import study_folder


def move_in(names: Collection[str], *, source: Path, media_dir: Path) -> int:
    """Move these files into the media folder. Returns how many of them it still lacks."""
    for name in names:
        (media_dir / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.move(source / name, media_dir / name)
    return sum(not (media_dir / name).exists() for name in names)


def delete_stale_files(session: Session, *, study_id: int) -> None:
    """After the commit, delete the study's reports, and stimuli and caches that no row names."""
    delete_reports(session, study_id=study_id)
    after_commit(session, partial(sweep, study_id=study_id))
    after_commit(session, partial(discard_stale_files, study_id=study_id))


def set_recordings_aside(store: Store, *, replaced: Path, study_ids: Iterable[int]) -> Path | None:
    """Move the uploaded recordings of these studies to a folder named after the backup `replaced`.

    No backup holds recordings, and a later study with the same id must not inherit them.
    """
    aside = store.media_dir / replaced.stem
    for study_id in study_ids:
        uploaded = study_folder(store.media_dir, study_id) / UPLOADED_RECORDINGS
        if uploaded.exists():
            target = study_folder(aside, study_id) / UPLOADED_RECORDINGS
            target.parent.mkdir(parents=True)
            uploaded.rename(target)
    return aside if aside.exists() else None


def delete_leftovers(store: Store, *, replaced: Path, kept: Collection[str]) -> None:
    """Delete the files that only the replaced database named. The backup `replaced` has them.

    Nobody could otherwise ever delete that patient video.
    """
    for name in read_manifest(replaced).files.keys() - set(kept):
        (store.media_dir / name).unlink(missing_ok=True)
    with store.read() as session:
        present = {store.media_dir / folder for folder in study_folders(session)}
    for folder in set(store.media_dir.glob("studies/*")) - present:
        shutil.rmtree(folder, ignore_errors=True)


def delete_folders(store: Store, *, study_ids: Iterable[int]) -> None:
    for study_id in study_ids:
        shutil.rmtree(study_folder(store.media_dir, study_id), ignore_errors=True)
