"""Gathering the restrictions for a restore from every folder that may hold some."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from phasepanel.backup.withdrawals_file import Withdrawals, read_withdrawals
from phasepanel.errors import UserError
from phasepanel.restrictions import copies
from phasepanel.restrictions.copies import Entry
from phasepanel.restrictions.kinds import KINDS
from phasepanel.settings import Settings


@dataclass
class Gathered:
    """What the copies of the record hold, and the files that release 0.1 kept in their place."""

    entries: list[Entry] = field(default_factory=list)
    withdrawals: list[Withdrawals] = field(default_factory=list)
    # A sentence on each file that could not be read whole.
    damage: list[str] = field(default_factory=list)

    @property
    def times(self) -> list[datetime]:
        """When each line that has a date was written."""
        notes = (note for file in self.withdrawals for note in file.notes)
        return [*(entry.at for entry in self.entries), *(note.at for note in notes)]


def gather(settings: Settings, *, backup: Path) -> Gathered:
    """Look in the media folder, in the backup folder and beside the backup."""
    found = Gathered()
    folders = (*copies.folders_with_copies(settings), backup.parent)
    for folder in dict.fromkeys(each.resolve() for each in folders):
        copy, withdrawals = copies.read_copy(folder), read_withdrawals(folder)
        require_known_kinds(copy.entries, source=folder / copies.FILE)
        found.entries += copy.entries
        found.withdrawals.append(withdrawals)
        found.damage += filter(None, (copy.damage, withdrawals.damage))
    return found


def require_known_kinds(entries: Iterable[Entry], *, source: Path | str) -> None:
    """Going on without a restriction that a later release made could show what it hides."""
    for entry in entries:
        try:
            KINDS[entry.kind](**entry.details)
        except (KeyError, TypeError):
            raise UserError(
                f"{source} holds a restriction that this version of PhasePanel does not know "
                f"({entry.kind!r}, {entry.public_id}), and so could not enforce. Nothing was "
                "restored. Install the version that wrote it, and restore with that."
            ) from None
