"""Copies of the record outside the database, so that a restore cannot undo a restriction.

One lies beside the stimuli and one beside the backups, since either disk may be the one lost. Each
holds one JSON object a line.
"""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import AwareDatetime, BaseModel, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.db.store import Store
from phasepanel.restrictions.models import Restriction
from phasepanel.settings import Settings

FILE = "restrictions.jsonl"

logger = logging.getLogger(__name__)


class Entry(BaseModel, frozen=True):
    """A row of the record, as a line of a copy holds it."""

    public_id: str
    at: AwareDatetime
    study: str
    subject: str
    kind: str
    details: dict[str, Any]
    lifts: str | None = None

    @classmethod
    def of(cls, row: Restriction) -> Self:
        return cls.model_validate(row, from_attributes=True)


class Copy(NamedTuple):
    """What could be read of one copy. `damage` is a sentence on what could not."""

    entries: list[Entry]
    damage: str | None = None


def stored_entries(session: Session) -> list[Entry]:
    """The whole record in the database, oldest first."""
    return [*map(Entry.of, session.scalars(select(Restriction).order_by(Restriction.id)))]


def folders_with_copies(settings: Settings) -> tuple[Path, Path]:
    return settings.media_dir, settings.backups


def read_copy(folder: Path) -> Copy:
    """The copy in this folder. It is empty if the folder has none."""
    path = folder / FILE
    try:
        lines = path.read_bytes().splitlines()
    except FileNotFoundError:
        return Copy([])
    except OSError as error:
        return Copy([], f"{path} cannot be read: {error.strerror}.")
    entries, whole, broken = [], [], {}
    for number, line in enumerate(lines, start=1):
        try:
            entries.append(Entry.model_validate_json(line))
            whole.append(line)
        except ValidationError:
            broken[number] = line.strip()
    # Nothing is lost with a blank line, or with one that was cut short and then written again.
    lost = [n for n, cut in broken.items() if cut and not any(w.startswith(cut) for w in whole)]
    return Copy(entries, damage_in(path, lost))


def damage_in(path: Path, line_numbers: Sequence[int]) -> str | None:
    """A sentence on the lines of a file that could not be read. None if there are none."""
    if not line_numbers:
        return None
    more = f" and {len(line_numbers) - 1} more" if line_numbers[1:] else ""
    return f"{path} is damaged in line {line_numbers[0]}{more}."


def complete_copies(store: Store) -> None:
    """Add what the copies lack. A disk that fails is logged, and made up for the next time."""
    with store.read() as session:
        entries = stored_entries(session)
    for folder in folders_with_copies(store.settings) if entries else ():
        known = {entry.public_id for entry in read_copy(folder).entries}
        _append_or_log(folder, [entry for entry in entries if entry.public_id not in known])


def add_to_copies(store: Store, *, entries: Sequence[Entry]) -> None:
    """Write new entries without reading the copies, unless one of them has yet to be begun."""
    folders = folders_with_copies(store.settings)
    if not all((folder / FILE).is_file() for folder in folders):
        return complete_copies(store)
    for folder in folders:
        _append_or_log(folder, entries)
    return None


def _append_or_log(folder: Path, entries: Sequence[Entry]) -> None:
    try:
        if entries:
            _append(folder, entries)
    except OSError as error:
        logger.error("Cannot record a restriction in %s: %s.", folder, error.strerror)


def _append(folder: Path, entries: Sequence[Entry]) -> None:
    folder.mkdir(mode=0o750, parents=True, exist_ok=True)
    # Opened for reading too, or a copy that cannot be read would get every entry each time.
    with (folder / FILE).open("a+", encoding="utf-8") as copy:
        # The line break comes first, to end a line that a crash may have cut short.
        copy.write("".join(f"\n{entry.model_dump_json()}" for entry in entries))
        copy.flush()
        os.fsync(copy.fileno())
