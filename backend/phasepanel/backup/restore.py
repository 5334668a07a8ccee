"""Restoring a backup onto either database, while a server may be running.

The backup is unpacked, checked and corrected in a scratch folder. Then one transaction puts it in
place, so a restore that fails has changed no row.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from psycopg.errors import LockNotAvailable
from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import DataError, OperationalError
from sqlalchemy.orm import Session

from phasepanel.backup import media, reapplying, ways_in
from phasepanel.backup.format import read_manifest, unpack
from phasepanel.backup.gathering import gather
from phasepanel.backup.staging import staging
from phasepanel.backup.writing import media_files, write_backup
from phasepanel.db.backup_names import BEFORE_RESTORE_NAME
from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.db.schema import MARK_FILE, open_store
from phasepanel.db.store import Store
from phasepanel.db.tables import hold_back_writers, replace_rows
from phasepanel.errors import UserError
from phasepanel.jobs.models import Job, JobStatus, Worker
from phasepanel.restrictions.copies import Entry, complete_copies
from phasepanel.restrictions.models import Restriction
from phasepanel.settings import Settings
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.service import list_studies, set_status
from phasepanel.survey import inbox

_LOCK_TRIES = 100


@dataclass(frozen=True, slots=True)
class Restored:
    """What a restore did, for the command to tell."""

    taken_at: datetime
    # The restrictions and liftings that the backup lacked.
    added: list[Entry]
    # The date of the newest restriction that was found, if any is newer than the backup.
    newest_restriction_at: datetime | None
    # The media folder was not the one that the backup was taken from.
    is_elsewhere: bool
    # A sentence on each copy of the record that could not be read whole.
    damage: list[str]
    # The slugs of the studies that were left out because they had been deleted.
    left_out: list[str]
    # The slugs of the studies whose replaced link gave way to one that nobody has yet.
    new_links: list[str]
    # The names of the researchers who are left without a password.
    voided_passwords: list[str]
    # Studies that were taking answers, with the status that they have now.
    stopped: dict[str, StudyStatus]
    missing_stimuli: int
    # The backup's media files that could not be read, and that the media folder lacks too.
    damaged_files: list[str]
    # A backup of what was replaced.
    replaced: Path | None
    # Where the recordings went that were uploaded to studies which the backup lacks.
    set_aside: Path | None


def restore(
    settings: Settings, *, backup: Path, replace: bool = False, undelete: Collection[str] = ()
) -> Restored:
    """Every restriction that can be found holds afterwards, but for the deletion of `undelete`."""
    manifest, gathered = read_manifest(backup), gather(settings, backup=backup)
    is_elsewhere = not _has_mark(settings.media_dir, manifest.mark)
    with staging(backup, within=settings.media_dir) as staged:
        with staged.read() as copy:
            reapplying.require_studies(copy, undelete)
        damaged = unpack(backup, files=manifest.files, into=staged.media_dir)
        with _taking_over(settings, manifest.mark) as (store, present):
            before = _studies(present)
            times = [*gathered.times, *present.scalars(select(Restriction.at))]
            if not replace:
                _require_no_studies(present)
            with staged.write() as copy:
                added = reapplying.complete_record(
                    copy, present=present, gathered=gathered, taken_at=manifest.taken_at
                )
                reapplying.undelete_studies(copy, undelete)
                ways_in.end_sign_ins(copy)
                voided = ways_in.settle_passwords(copy, present=present)
                new_links = ways_in.keep_present_links(copy, present=present)
                ways_in.keep_personal_links(copy, present=present)
                left_out = reapplying.enforce_record(copy, added=added)
                reapplying.keep_exclusion_reasons(copy, present=present)
                stopped = _stop_studies(copy)
                _requeue_jobs(copy, present=present)
            replaced = _back_up_present(store) if before else None
            names = _replace_rows(present, staged=staged, taken_at=manifest.taken_at)
            missing = media.move_in(names, source=staged.media_dir, media_dir=store.media_dir)
            gone = [study_id for study_id, _ in before - _studies(present)]
    complete_copies(store)
    set_aside = None
    if replaced:
        set_aside = media.set_recordings_aside(store, replaced=replaced, study_ids=gone)
        media.delete_leftovers(
            store,
            replaced=replaced,
            kept=names | {name for name in damaged if "/stimuli/" not in name},
        )
    media.delete_folders(store, study_ids=[study.id for study in left_out])
    store.engine.dispose()
    deleted = [study.slug for study in left_out]
    return Restored(
        taken_at=manifest.taken_at,
        added=added,
        newest_restriction_at=max((at for at in times if at > manifest.taken_at), default=None),
        is_elsewhere=is_elsewhere,
        damage=gathered.damage,
        left_out=deleted,
        new_links=[slug for slug in new_links if slug not in deleted],
        voided_passwords=voided,
        stopped=stopped,
        missing_stimuli=missing,
        damaged_files=[name for name in damaged if not (store.media_dir / name).exists()],
        replaced=replaced,
        set_aside=set_aside,
    )


def _has_mark(media_dir: Path, mark: str) -> bool:
    mark_file = media_dir / MARK_FILE
    return mark_file.exists() and mark_file.read_text().strip() == mark


@contextmanager
def _taking_over(settings: Settings, mark: str) -> Iterator[tuple[Store, Session]]:
    """A transaction beside which nobody else writes, so that no answer or withdrawal slips by."""
    store = open_store(settings, heir_of=mark)
    for _ in range(_LOCK_TRIES):
        try:
            with inbox.shut(store), store.write() as session:
                hold_back_writers(session.connection())
                yield store, session
            return
        except OperationalError as error:
            if not isinstance(error.orig, LockNotAvailable):
                raise UserError(f"The database was lost: {error.orig}\nRestore again.") from error
        except DataError as error:
            raise UserError(f"This database cannot hold the backup: {error.orig}") from error
    raise UserError("The database stayed too busy. Stop the server, and restore again.")


def _require_no_studies(present: Session) -> None:
    if slugs := [study.slug for study in list_studies(present)]:
        raise UserError(
            f"This installation has studies already: {', '.join(slugs)}. With --replace they are "
            "backed up and then replaced. Or restore into a new media folder and database."
        )


def _back_up_present(store: Store) -> Path:
    out = store.settings.backups / utcnow().strftime(BEFORE_RESTORE_NAME)
    write_backup(store, out=out, share_files=True)
    return out


def _stop_studies(copy: Session) -> dict[str, StudyStatus]:
    halted = {StudyStatus.OPEN: StudyStatus.PAUSED, StudyStatus.PILOT: StudyStatus.DRAFT}
    studies = copy.scalars(select(Study).where(Study.status.in_(halted))).all()
    for study in studies:
        set_status(study=study, status=halted[study.status])
    return {study.slug: study.status for study in studies}


def _requeue_jobs(copy: Session, *, present: Session) -> None:
    """Forget which worker was doing which job, so that each unfinished one starts again."""
    copy.execute(delete(Worker))
    # No attempt that still runs here may pass for the current one of a restored job.
    highest = present.scalar(select(func.max(Job.attempt))) or 0
    copy.execute(
        update(Job)
        .where(Job.status.in_((JobStatus.QUEUED, JobStatus.RUNNING)))
        .values(status=JobStatus.QUEUED, sent_at=None, attempt=Job.attempt + highest)
    )


def _replace_rows(present: Session, *, staged: Store, taken_at: datetime) -> set[str]:
    """Returns the paths of the media files that belong to the new rows."""
    with staged.read() as copy:
        replace_rows(source=copy.connection(), target=present.connection())
        names = media_files(copy, staged.media_dir)
    present.expunge_all()
    # Participants' idle time does not run on from the backup until now.
    present.execute(update(Installation).values(served_at=taken_at))
    for study in list_studies(present):
        media.delete_stale_files(present, study_id=study.id)
    return names


def _studies(session: Session) -> set[tuple[int, str]]:
    """Each study's id and key. Another installation's backup may give that id to another study."""
    return {(study.id, study.key) for study in list_studies(session)}
