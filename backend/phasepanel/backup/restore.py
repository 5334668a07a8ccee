"""Restoring a backup onto either database, while a server may be running.

The backup is unpacked, checked and corrected in a scratch folder. Then one transaction puts it in
place, so a restore that fails has changed no row.
"""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from psycopg.errors import LockNotAvailable
from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import DataError, OperationalError
from sqlalchemy.orm import Session

from phasepanel.accounts.models import Invitation, Token, TokenKind
from phasepanel.backup.format import DATABASE, extract, opened, read_manifest, unpack
from phasepanel.backup.reapplying import reapply
from phasepanel.backup.writing import (
    UPLOADED_RECORDINGS,
    media_files,
    scratch_folder,
    store_in,
    study_folders,
    write_backup,
)
from phasepanel.db.backup_names import BEFORE_RESTORE_NAME
from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.db.schema import MARK_FILE, open_store
from phasepanel.db.store import Store
from phasepanel.db.tables import hold_back_writers, replace_rows
from phasepanel.errors import UserError
from phasepanel.items.folders import stimulus_paths
from phasepanel.jobs.models import Job, JobStatus, Worker
from phasepanel.reports.stored import delete_reports
from phasepanel.restrictions.copies import Entry, complete_copies, read_copy, stored_entries
from phasepanel.settings import Settings
from phasepanel.studies.folders import study_folder
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.service import list_studies, set_status

_LOCK_TRIES = 100


@dataclass(frozen=True, slots=True)
class Restored:
    taken_at: datetime
    # Studies that were taking answers, with the status that they have now.
    stopped: dict[str, StudyStatus]
    added: list[Entry]
    missing_stimuli: int
    # A backup of what was replaced.
    replaced: Path | None
    # Where the recordings went that were uploaded to studies which the backup lacks.
    set_aside: Path | None


def restore(settings: Settings, *, backup: Path, replace: bool = False) -> Restored:
    manifest = read_manifest(backup)
    settings.media_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
    with scratch_folder(settings.media_dir) as scratch:
        with opened(backup) as archive:
            extract(archive, DATABASE, scratch / DATABASE)
        (scratch / MARK_FILE).write_text(manifest.mark)
        unpack(backup, files=manifest.files, into=scratch)
        with store_in(scratch) as staged, _taking_over(settings, manifest.mark) as (store, session):
            replaced = _back_up_present(store, session, allowed=replace)
            before = _studies(session)
            folders = (store.media_dir, settings.backups, backup.parent)
            record = [*stored_entries(session), *(e for each in folders for e in read_copy(each))]
            with staged.write() as correcting:
                added = reapply(correcting, record)
                stopped = _stop_studies(correcting)
                _reset_processes(correcting, session)
            with staged.read() as source:
                replace_rows(source=source.connection(), target=session.connection())
                names = media_files(source, scratch)
            # Participants' idle time does not run on from the backup until now.
            session.execute(update(Installation).values(served_at=manifest.taken_at))
            found = _move_in(names, scratch, store.media_dir)
            after = _studies(session)
            for study_id, _ in after:
                delete_reports(session, study_id=study_id)
    complete_copies(store)
    set_aside = None
    if replaced:
        set_aside = _set_recordings_aside(store, replaced, [each for each, _ in before - after])
        _delete_leftovers(store, replaced, kept=names)
    store.engine.dispose()
    return Restored(manifest.taken_at, stopped, added, len(names) - found, replaced, set_aside)


def restore_files(store: Store, *, backup: Path) -> int:
    """Put back the files that the media folder has lost, and leave the database as it is."""
    with store.read() as session:
        stimuli, folders = stimulus_paths(session), tuple(f"{f}/" for f in study_folders(session))
    lost = {
        name: shared
        for name, shared in read_manifest(backup).files.items()
        # A stimulus that is no longer named was withdrawn, or lacks a mask.
        if name in stimuli or (name.startswith(folders) and "/stimuli/" not in name)
        if not (store.media_dir / name).exists()
    }
    unpack(backup, files=lost, into=store.media_dir)
    return len(lost)


@contextmanager
def _taking_over(settings: Settings, mark: str) -> Iterator[tuple[Store, Session]]:
    """A transaction beside which nobody else writes, so that no answer or withdrawal slips by."""
    store = open_store(settings, heir_of=mark)
    for _ in range(_LOCK_TRIES):
        try:
            with store.write() as session:
                hold_back_writers(session.connection())
                yield store, session
            return
        except OperationalError as error:
            if not isinstance(error.orig, LockNotAvailable):
                raise UserError(f"The database was lost: {error.orig}\nRestore again.") from error
        except DataError as error:
            raise UserError(f"This database cannot hold the backup: {error.orig}") from error
    raise UserError("The database stayed too busy. Stop the server, and restore again.")


def _back_up_present(store: Store, session: Session, *, allowed: bool) -> Path | None:
    slugs = session.scalars(select(Study.slug).order_by(Study.slug)).all()
    if not slugs:
        return None
    if not allowed:
        raise UserError(
            f"This installation has studies already: {', '.join(slugs)}. With --replace they are "
            "backed up and then replaced. Or restore into a new media folder and database."
        )
    out = store.settings.backups / utcnow().strftime(BEFORE_RESTORE_NAME)
    write_backup(store, out=out, share_files=True)
    return out


def _stop_studies(session: Session) -> dict[str, StudyStatus]:
    halted = {StudyStatus.OPEN: StudyStatus.PAUSED, StudyStatus.PILOT: StudyStatus.DRAFT}
    studies = session.scalars(select(Study).where(Study.status.in_(halted))).all()
    for study in studies:
        set_status(study=study, status=halted[study.status])
    return {study.slug: study.status for study in studies}


def _reset_processes(session: Session, present: Session) -> None:
    """Forget sessions, links that may have been used since, and who was doing which job."""
    session.execute(delete(Token).where(Token.kind != TokenKind.API))
    session.execute(delete(Invitation))
    session.execute(delete(Worker))
    # No attempt that still runs here may pass for the current one of a restored job.
    highest = present.scalar(select(func.max(Job.attempt))) or 0
    session.execute(
        update(Job)
        .where(Job.status.in_((JobStatus.QUEUED, JobStatus.RUNNING)))
        .values(status=JobStatus.QUEUED, sent_at=None, attempt=Job.attempt + highest)
    )


def _move_in(names: Collection[str], scratch: Path, media_dir: Path) -> int:
    """How many of these files the media folder has afterwards."""
    for name in names:
        (media_dir / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.move(scratch / name, media_dir / name)
    return sum((media_dir / name).exists() for name in names)


def _studies(session: Session) -> set[tuple[int, datetime]]:
    """Another installation's backup may give the same id to another study."""
    return {(study.id, study.created_at) for study in list_studies(session)}


def _set_recordings_aside(store: Store, replaced: Path, study_ids: Collection[int]) -> Path | None:
    """No backup holds them, and a later study with the same id must not inherit them."""
    aside = store.media_dir / replaced.stem
    for study_id in study_ids:
        uploaded = study_folder(store.media_dir, study_id) / UPLOADED_RECORDINGS
        if uploaded.exists():
            target = study_folder(aside, study_id) / UPLOADED_RECORDINGS
            target.parent.mkdir(parents=True)
            uploaded.rename(target)
    return aside if aside.exists() else None


def _delete_leftovers(store: Store, replaced: Path, *, kept: Collection[str]) -> None:
    """Patient video that no row names could never be deleted. The backup `replaced` has it."""
    for name in read_manifest(replaced).files.keys() - set(kept):
        (store.media_dir / name).unlink(missing_ok=True)
    with store.read() as session:
        present = {store.media_dir / folder for folder in study_folders(session)}
    for folder in set(store.media_dir.glob("studies/*")) - present:
        shutil.rmtree(folder, ignore_errors=True)
