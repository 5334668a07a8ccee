"""How the files in the backup folder are named, and when each was taken."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

SCHEDULED_NAME = "%Y-%m-%dT%H%M%SZ.zip"
BEFORE_RESTORE_NAME = "%Y-%m-%dT%H%M%S.%fZ-before-restore.zip"


def backups_in(folder: Path, *, named: str = SCHEDULED_NAME) -> dict[datetime, Path]:
    """The backups whose names have this form, keyed by the time in the name."""
    found = {}
    for path in folder.glob("*.zip"):
        with suppress(ValueError):
            found[datetime.strptime(path.name, named).replace(tzinfo=UTC)] = path
    return found


def backups_until(folder: Path, now: datetime) -> dict[datetime, Path]:
    """The scheduled backups, less those that a wrong clock has dated in the future."""
    return {at: path for at, path in backups_in(folder).items() if at <= now}
