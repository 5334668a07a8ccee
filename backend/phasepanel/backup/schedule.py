"""The backups that a running server takes by itself, and how long they are kept."""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import select

from phasepanel.backup.format import SHARED_FOLDER, damaged_files, read_manifest
from phasepanel.backup.writing import SCRATCH_PREFIX, write_backup
from phasepanel.db.backup_names import (
    BEFORE_RESTORE_NAME,
    SCHEDULED_NAME,
    backups_in,
    backups_until,
)
from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.studies.models import Study

_DAY = timedelta(days=1)


def back_up_if_due(store: Store, *, now: datetime | None = None) -> Path | None:
    settings, now = store.settings, now or utcnow()
    earlier = backups_until(settings.backups, now)
    every = timedelta(hours=settings.backup_every_hours)
    if not every or (earlier and now - max(earlier) < every):
        return None
    with store.read() as session:
        mark = session.scalar(select(Installation.mark))
        is_empty = session.scalar(select(Study.id).limit(1)) is None
    # An empty installation may be about to restore these backups, and must not age them out.
    if is_empty and (not earlier or read_manifest(earlier[max(earlier)]).mark != mark):
        return None
    settings.backups.mkdir(mode=0o750, parents=True, exist_ok=True)
    out = settings.backups / now.strftime(SCHEDULED_NAME)
    write_backup(store, out=out, share_files=True)
    keep, now = settings.backup_keep_days * _DAY, _trusted(now, earlier, every)
    _prune(settings.backups, now=now, keep=keep)
    _delete_older(store.media_dir.glob("before-upgrade-from-*.sqlite3"), than=now - keep)
    _delete_older(store.media_dir.glob(f"{SCRATCH_PREFIX}*"), than=now - _DAY)
    return out


def _trusted(now: datetime, earlier: Collection[datetime], every: timedelta) -> datetime:
    """The time from which backups' ages are counted.

    A clock that has leapt ahead looks just like a server that was off. So after a gap, no backup
    grows older until the server has been taking new ones for a day.
    """
    before = max((at for at in earlier if now - at >= _DAY), default=now)
    return before if now - before > _DAY + 2 * every else now


def check_last_backup(store: Store) -> str:
    """Read the newest scheduled backup through. That takes too long for a page to do it."""
    taken = backups_until(store.settings.backups, utcnow())
    if not taken:
        return "There is no scheduled backup to read yet."
    path = taken[max(taken)]
    if damaged := damaged_files(path):
        raise UserError(
            f"{len(damaged)} files of {path.name} are damaged, such as {damaged[0]}. The next "
            "scheduled backup writes them again. Check the disk of the backup folder."
        )
    return f"{path.name} reads back whole."


def to_keep(times: Collection[datetime], *, now: datetime, keep: timedelta) -> set[datetime]:
    """The times of the backups that stay: all of the last 24 hours, then each day's first."""
    first_of_day = {at.date(): at for at in sorted(times, reverse=True)}.values()
    return {at for at in times if now - at < _DAY or (at in first_of_day and now - at < keep)}


def _prune(folder: Path, *, now: datetime, keep: timedelta) -> None:
    scheduled = backups_in(folder)
    for at in scheduled.keys() - to_keep(scheduled, now=now, keep=keep):
        scheduled[at].unlink()
    for at, path in backups_in(folder, named=BEFORE_RESTORE_NAME).items():
        if now - at >= keep:
            path.unlink()
    needed: set[str | None] = set()
    for path in folder.glob("*.zip"):
        with suppress(UserError):  # A damaged backup needs nothing.
            needed.update(read_manifest(path).files.values())
    spare = [path for path in folder.glob(f"{SHARED_FOLDER}/*") if path.name not in needed]
    # What is under a day old may belong to a backup that is still being written.
    unfinished = [*folder.glob(f"{SCRATCH_PREFIX}*"), *folder.glob(".*.zip")]
    _delete_older(spare + unfinished, than=now - _DAY)


def _delete_older(paths: Iterable[Path], *, than: datetime) -> None:
    for path in paths:
        if path.stat().st_mtime < than.timestamp():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
