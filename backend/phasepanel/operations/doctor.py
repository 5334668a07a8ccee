"""What could stop a study, or lose its data, checked quickly enough for every dashboard page."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from phasepanel.db import inbox
from phasepanel.db.backup_names import backups_until
from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.items.folders import stimulus_paths
from phasepanel.jobs.models import Queue
from phasepanel.jobs.presence import GONE_AFTER, served_queues
from phasepanel.procedures.models import Procedure, RecordingPart
from phasepanel.restrictions.copies import folders_with_copies, read_copy
from phasepanel.studies.models import Study, StudyStatus

LEAST_FREE_BYTES = 2 * 10**9
_BROKER_TIMEOUT_S = 2
_BACKUP_GRACE = timedelta(minutes=10)


class Finding(NamedTuple):
    subject: str
    well: bool
    # When it is not well: the cause and the fix.
    text: str


def problems(store: Store) -> list[Finding]:
    return [finding for finding in examine(store) if not finding.well]


def examine(
    store: Store, slow: Mapping[str, Callable[[Store], str]] | None = None
) -> Iterator[Finding]:
    """Run every check, and the `slow` ones that only the command has time for.

    Each returns a sentence on what it found, or raises `UserError`.
    """
    checks: dict[str, Callable[[Store], str]] = {
        "Database": check_database,
        "Broker": _broker,
        "Workers": _workers,
        "ffmpeg": _ffmpeg,
        "Media folder": lambda store: _room_in(store.media_dir),
        "Stimuli": _stimuli,
        "Recordings": _recordings,
        "Screening": _screening_weights,
        "Backups": _backups,
        "Restrictions": _copies_of_restrictions,
    }
    for subject, check in {**checks, **(slow or {})}.items():
        try:
            yield Finding(subject, True, check(store))
        except (UserError, OSError) as error:
            yield Finding(subject, False, str(error))
        except SQLAlchemyError:
            yield Finding("Database", False, "It cannot be reached. Check that its server runs.")
            return


def check_database(store: Store) -> str:
    with store.read() as session:
        session.scalars(select(Installation.id)).one()
    inbox.entries(store)
    return "SQLite." if store.is_sqlite else "PostgreSQL."


def in_words(duration: timedelta) -> str:
    seconds = max(duration.total_seconds(), 0)
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"


def _broker(store: Store) -> str:
    if store.settings.broker_url is None:
        return "None is needed: jobs are embedded."
    from redis import AuthenticationError, Redis, RedisError

    limits = {"socket_timeout": _BROKER_TIMEOUT_S, "socket_connect_timeout": _BROKER_TIMEOUT_S}
    try:
        with Redis.from_url(store.settings.broker_url, retry=None, **limits) as broker:
            broker.ping()
    except AuthenticationError:
        raise UserError("Redis refuses the password. Correct PHASEPANEL_BROKER_URL.") from None
    except RedisError:
        raise UserError(
            "Redis cannot be reached. The survey goes on and jobs wait. Start it, or correct "
            "PHASEPANEL_BROKER_URL."
        ) from None
    return "Redis answers."


def _workers(store: Store) -> str:
    with store.read() as session:
        unserved = [queue for queue in Queue if queue not in served_queues(session)]
        served_at = session.scalar(select(Installation.served_at))
        open_slug = session.scalar(select(Study.slug).where(Study.status == StudyStatus.OPEN))
    is_serving = served_at is not None and utcnow() - served_at < GONE_AFTER
    if open_slug and not is_serving:
        raise UserError(f"{open_slug} is open, but no server runs. Start `phasepanel serve`.")
    if store.settings.broker_url is None:
        return "Jobs run in the server, or in the command that asks for them."
    if unserved:
        starts = " and ".join(f"`phasepanel worker --queue {queue}`" for queue in unserved)
        raise UserError(f"No worker takes {' or '.join(unserved)} jobs. Start {starts}.")
    return "Both queues have a worker."


def _ffmpeg(_: Store) -> str:
    from phasepanel.video.ffmpeg import find_ffmpeg

    return find_ffmpeg()


def _room_in(folder: Path) -> str:
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(
            f"Cannot write in {folder}: {error.strerror}. Check that its disk is mounted, and "
            "that it belongs to the user who runs PhasePanel."
        ) from error
    free = shutil.disk_usage(folder).free
    if free < LEAST_FREE_BYTES:
        raise UserError(f"Only {free / 1e9:.1f} GB are free for {folder}. Make room on that disk.")
    return f"{free / 1e9:.0f} GB are free for {folder}."


def _stimuli(store: Store) -> str:
    with store.read() as session:
        paths = stimulus_paths(session)
    for folder in store.media_dir.glob("studies/*/stimuli"):
        _room_in(folder)
    missing = [path for path in paths if not (store.media_dir / path).exists()]
    if missing:
        raise UserError(
            f"{len(missing)} of {len(paths)} files are missing, such as {min(missing)}. Put them "
            "back with `phasepanel restore --files BACKUP`, or cut them with `phasepanel prepare`."
        )
    return f"All {len(paths)} files are there."


def _recordings(store: Store) -> str:
    """Check that the recordings are there. A closed study's may be archived elsewhere."""
    parts = select(RecordingPart.path).join(Procedure).join(Study)
    with store.read() as session:
        paths = set(session.scalars(parts.where(Study.status != StudyStatus.CLOSED)))
    missing = [path for path in paths if not Path(path).exists()]
    if missing:
        raise UserError(
            f"{len(missing)} of {len(paths)} files are missing. The survey goes on, but cutting "
            "and training need them. Mount their disk, or import them again from where they are."
        )
    return f"All {len(paths)} files are there."


def _screening_weights(store: Store) -> str:
    path = store.settings.screening_weights
    if path is None:
        return "Its weights are downloaded, unless PHASEPANEL_SCREENING_WEIGHTS names their file."
    if not path.exists():
        raise UserError(f"{path} does not exist. Correct PHASEPANEL_SCREENING_WEIGHTS.")
    return f"Its weights are read from {path}."


def _backups(store: Store) -> str:
    folder, every = store.settings.backups, timedelta(hours=store.settings.backup_every_hours)
    if not every:
        return "The schedule is turned off."
    with store.read() as session:
        collecting = Study.status.in_((StudyStatus.PILOT, StudyStatus.OPEN, StudyStatus.PAUSED))
        since = session.scalar(select(func.min(Study.status_changed_at)).where(collecting))
    room = f" {_room_in(folder)}" if folder.exists() else ""
    last = max(backups_until(folder, utcnow()), default=None)
    age = f"The last is {in_words(utcnow() - last)} old." if last else "There is none yet."
    if since and utcnow() - max(last or since, since) > 2 * every + _BACKUP_GRACE:
        raise UserError(
            f"{age} A running server writes them to {folder}, and its log says why it cannot. "
            "Take one now with `phasepanel backup --out FILE`."
        )
    return age + room


def _copies_of_restrictions(store: Store) -> str:
    for folder in folders_with_copies(store.settings):
        if damage := read_copy(folder).damage:
            raise UserError(f"{damage} Move it away, and the next backup writes it anew.")
    return "The copies of their record can be read."
