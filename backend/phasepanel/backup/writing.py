"""Taking a backup while the study runs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.backup.format import (
    DATABASE,
    MANIFEST,
    MEDIA,
    SHARED_FOLDER,
    Manifest,
    is_intact,
    new_zip,
    read_manifest,
)
from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.db.schema import open_store
from phasepanel.db.store import Store
from phasepanel.db.tables import replace_rows
from phasepanel.disk import RESERVED_BYTES
from phasepanel.errors import UserError
from phasepanel.hashing import digest
from phasepanel.items.folders import stimulus_paths
from phasepanel.restrictions.copies import complete_copies
from phasepanel.settings import Settings
from phasepanel.studies.folders import study_folder
from phasepanel.studies.models import Study

SCRATCH_PREFIX = ".backup-"
UPLOADED_RECORDINGS = "uploads/recordings"
# Caches and reports are made again, stimuli are taken by their rows, and recordings are too large.
_NOT_WALKED = (
    "frames",
    "features",
    "reports",
    "screening",
    "stimuli",
    "uploads/unfinished",
    UPLOADED_RECORDINGS,
)


class Backup(NamedTuple):
    files: int
    # Files that the database names and the media folder lacks.
    missing: int
    # Where the file that was to be replaced went, if it was another installation's backup.
    kept: Path | None


def write_backup(store: Store, *, out: Path, share_files: bool = False) -> Backup:
    """Write the rows of one instant, and then their files, which never change under one name.

    With `share_files`, each file is stored once for all backups in the folder of `out`.
    """
    if out.is_dir():
        raise UserError(f"{out} is a folder. Name the file, such as {out / 'phasepanel.zip'}.")
    if _is_database(out):
        raise UserError(f"{out} is a database, which a backup must not replace. Name a ZIP file.")
    _require_worth_keeping(store, out)
    complete_copies(store)
    with new_zip(out) as archive, scratch_folder(out.parent) as scratch:
        mark, taken_at, names = _add_database(store, archive, scratch)
        files: dict[str, str | None] = {}
        for name in sorted(names):
            source = store.media_dir / name
            try:
                if share_files:
                    files[name] = _share(source, name, out.parent / SHARED_FOLDER)
                else:
                    _add_file(archive, source, name, out.parent)
                    files[name] = None
            except FileNotFoundError:
                if source.exists():  # Then it is the backup's own folder that has gone.
                    raise
        manifest = Manifest(mark=mark, taken_at=taken_at, files=files)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1), ZIP_DEFLATED)
        kept = _keep_if_anothers(out, mark)
    return Backup(len(files), len(names) - len(files), kept)


def media_files(session: Session, media_dir: Path) -> set[str]:
    """What a backup holds, as paths in the media folder."""
    others = (name for folder in study_folders(session) for name in _files_under(media_dir, folder))
    return {*stimulus_paths(session), *others}


def study_folders(session: Session) -> list[str]:
    return [study_folder(Path(), each).as_posix() for each in session.scalars(select(Study.id))]


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder in `parent`, since the system's own may be small, or less private."""
    with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=parent) as folder:
        yield Path(folder)


@contextmanager
def store_in(folder: Path) -> Iterator[Store]:
    """The SQLite database in this folder, at today's schema, whatever the environment says."""
    store = open_store(Settings.model_construct(media_dir=folder))
    try:
        yield store
    finally:
        store.engine.dispose()  # Closing folds the write-ahead log into the file.


def _keep_if_anothers(path: Path, mark: str) -> Path | None:
    """Move another installation's backup aside: the command may have run in the wrong folder."""
    with suppress(UserError, FileNotFoundError):  # no backup, or a damaged one
        if (old := read_manifest(path)).mark != mark:
            return path.rename(path.with_stem(f"{path.stem}-{old.taken_at:%Y-%m-%dT%H%M%SZ}"))
    return None


def _is_database(path: Path) -> bool:
    """Told by its name, since closing an SQLite file would end this process's locks on it."""
    return path.exists() and path.suffix.startswith((".sqlite", ".db"))


def _add_database(store: Store, archive: ZipFile, scratch: Path) -> tuple[str, datetime, set[str]]:
    # The copy, its write-ahead log and the packed copy all lie there for a moment.
    _require_room(scratch, 3 * store.database_bytes())
    with store_in(scratch) as copy, copy.write() as target, store.read() as source:
        one_instant = {} if store.is_sqlite else {"isolation_level": "REPEATABLE READ"}
        connection = source.connection(execution_options=one_instant)
        taken_at = utcnow()
        mark = source.scalars(select(Installation.mark)).one()
        replace_rows(source=connection, target=target.connection())
        target.scalars(select(Installation)).one().mark = mark
        names = media_files(source, store.media_dir)
    archive.write(scratch / DATABASE, DATABASE, ZIP_DEFLATED)
    return mark, taken_at, names


def _files_under(media_dir: Path, folder: str) -> Iterator[str]:
    """The files to back up in a study's folder. Hidden ones are checkpoints, or unfinished."""
    left_out = {Path(folder, name) for name in _NOT_WALKED}
    for parent, folders, names in os.walk(media_dir / folder):
        within = Path(parent).relative_to(media_dir)
        folders[:] = [name for name in folders if within / name not in left_out and name[0] != "."]
        yield from ((within / name).as_posix() for name in names if name[0] != ".")


def _share(source: Path, name: str, folder: Path) -> str:
    """Store the file among the shared files, unless it is intact there. Returns its name there."""
    status = source.stat()
    shared = folder / f"{digest(name, status.st_size, status.st_mtime_ns)}.zip"
    # Every backup that holds this file shares this one copy, so writing it again mends them all.
    if not is_intact(shared):
        with new_zip(shared) as single:
            _add_file(single, source, name, folder)
    return shared.name


def _add_file(archive: ZipFile, source: Path, name: str, folder: Path) -> None:
    _require_room(folder, source.stat().st_size)
    archive.write(source, f"{MEDIA}/{name}")


def _require_room(folder: Path, size_bytes: int) -> None:
    if shutil.disk_usage(folder).free - size_bytes < RESERVED_BYTES:
        raise UserError(f"The backup would fill the disk of {folder}. Make room, or use another.")


def _require_worth_keeping(store: Store, out: Path) -> None:
    """An installation without studies is most often one that was begun in the wrong folder."""
    with store.read() as session:
        if out.exists() and not study_folders(session):
            raise UserError(
                f"The installation in {store.media_dir} has no study, so {out} was not replaced. "
                "Check the folder that this runs in, and PHASEPANEL_MEDIA_DIR."
            )
