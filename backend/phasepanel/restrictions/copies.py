"""Copies of the record outside the database, so that a restore cannot undo a restriction.

One lies beside the stimuli and one beside the backups, since either disk may be the one lost. Each
holds one JSON object a line.
"""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import AwareDatetime, BaseModel, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.db.store import Store
from phasepanel.restrictions.models import Restriction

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


def stored_entries(session: Session) -> list[Entry]:
    """The whole record in the database, oldest first."""
    return [*map(Entry.of, session.scalars(select(Restriction).order_by(Restriction.id)))]


def read_copy(folder: Path) -> list[Entry]:
    """Empty if the folder has no copy."""
    entries, path = [], folder / FILE
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValidationError):  # A blank line, or one that a crash cut short.
            entries.append(Entry.model_validate_json(line))
    return entries


def append_to_copies(store: Store, *, entries: Sequence[Entry]) -> None:
    for folder in _folders(store):
        _append(folder, entries)


def complete_copies(store: Store) -> None:
    """Add what the copies lack: after an upgrade, a restore, a crash or a disk that was away."""
    with store.read() as session:
        entries = stored_entries(session)
    for folder in _folders(store):
        known = {entry.public_id for entry in read_copy(folder)}
        _append(folder, [entry for entry in entries if entry.public_id not in known])


def _folders(store: Store) -> Iterable[Path]:
    return store.media_dir, store.settings.backups


def _append(folder: Path, entries: Sequence[Entry]) -> None:
    if not entries:
        return
    try:
        folder.mkdir(mode=0o750, parents=True, exist_ok=True)
        with (folder / FILE).open("a", encoding="utf-8") as copy:
            # The line break comes first, to end a line that a crash may have cut short.
            copy.write("".join(f"\n{entry.model_dump_json()}" for entry in entries))
            copy.flush()
            os.fsync(copy.fileno())
    except OSError as error:
        # The restriction itself stands, and the next backup completes the copy.
        logger.error("Cannot record a restriction in %s: %s.", folder, error.strerror)
