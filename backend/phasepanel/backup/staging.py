"""Opening a backup's database in a scratch folder, where it can be corrected."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phasepanel.backup.format import DATABASE, extract, opened, read_manifest
from phasepanel.backup.writing import scratch_folder, store_in
from phasepanel.db.schema import MARK_FILE
from phasepanel.db.store import Store


@contextmanager
def staging(backup: Path, *, within: Path) -> Iterator[Store]:
    """The backup as an installation of its own, at today's schema and without its media files."""
    mark = read_manifest(backup).mark
    within.mkdir(mode=0o750, parents=True, exist_ok=True)
    with scratch_folder(within) as scratch:
        with opened(backup) as archive:
            extract(archive, DATABASE, scratch / DATABASE)
        (scratch / MARK_FILE).write_text(mark)
        with store_in(scratch) as staged:
            yield staged
