"""Putting back the files that the media folder has lost, and leaving the database as it is."""

from pathlib import Path
from typing import NamedTuple

from sqlalchemy.orm import Session

from phasepanel.backup.format import read_manifest, unpack
from phasepanel.backup.gathering import gather
from phasepanel.backup.reapplying import complete_record, enforce_record
from phasepanel.backup.staging import staging
from phasepanel.db.store import Store
from phasepanel.items.folders import stimulus_paths
from phasepanel.restrictions.copies import complete_copies, stored_entries
from phasepanel.studies.folders import study_folder
from phasepanel.studies.service import list_studies


class PutBack(NamedTuple):
    files: int
    # Those that are lost, and that the backup cannot give back whole either.
    damaged_files: list[str]
    # How many entries the copies of the record have and the database lacks.
    unknown_restrictions: int
    # A sentence on each copy of the record that could not be read whole.
    damage: list[str]


def restore_files(store: Store, *, backup: Path) -> PutBack:
    """A file comes back only if the database wants it, and a whole restore would bring it too."""
    manifest, gathered = read_manifest(backup), gather(store.settings, backup=backup)
    with (
        staging(backup, within=store.media_dir) as staged,
        staged.write() as corrected,
        store.read() as present,
    ):
        added = complete_record(
            corrected, present=present, gathered=gathered, taken_at=manifest.taken_at
        )
        enforce_record(corrected, added=added)
        stimuli = stimulus_paths(corrected) & stimulus_paths(present)
        folders = tuple(folder for _, folder in _folders(corrected) & _folders(present))
        known = {entry.public_id for entry in stored_entries(present)}
    lost = {
        name: shared
        for name, shared in manifest.files.items()
        if name in stimuli or (name.startswith(folders) and "/stimuli/" not in name)
        if not (store.media_dir / name).exists()
    }
    damaged = unpack(backup, files=lost, into=store.media_dir)
    complete_copies(store)
    unknown = {entry.public_id for entry in gathered.entries} - known
    return PutBack(len(lost) - len(damaged), damaged, len(unknown), gathered.damage)


def _folders(session: Session) -> set[tuple[str, str]]:
    """Each study's key and folder. After a restore, a deleted study's folder may be another's."""
    return {(s.key, f"{study_folder(Path(), s.id).as_posix()}/") for s in list_studies(session)}
