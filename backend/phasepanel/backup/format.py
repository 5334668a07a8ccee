"""The form of a backup: a ZIP file with a manifest, the database as SQLite, and the media files.

Scheduled backups share their media files. Each of those is a ZIP of its own in the folder
`files` beside them, so that it has a checksum too.
"""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal
from zipfile import BadZipFile, ZipFile

from pydantic import AfterValidator, AwareDatetime, BaseModel, StringConstraints, ValidationError

from phasepanel.errors import UserError
from phasepanel.files import written_aside

MANIFEST, DATABASE, MEDIA, SHARED_FOLDER = "manifest.json", "phasepanel.sqlite3", "media", "files"
_DAMAGE = (BadZipFile, KeyError, EOFError, zlib.error, NotImplementedError, ValidationError)


def _in_a_subfolder(path: str) -> str:
    parts = PurePosixPath(path).parts
    if len(parts) < 2 or any(part[0] in "./" for part in parts):
        raise ValueError("is not a path in the media folder")
    return path


class Manifest(BaseModel, frozen=True):
    """Says when and where a backup was taken, and lists its media files."""

    format: Literal[1] = 1
    # The random name that ties the installation's database to its media folder.
    mark: str
    taken_at: AwareDatetime
    # For each path in the media folder, the shared file that holds it, or None if this ZIP does.
    files: dict[
        Annotated[str, AfterValidator(_in_a_subfolder)],
        Annotated[str, StringConstraints(pattern=r"^\w+\.zip$")] | None,
    ]


@contextmanager
def new_zip(path: Path) -> Iterator[ZipFile]:
    """A ZIP file to write, which only its owner may read, and which appears whole or not at all."""
    with written_aside(path) as aside:
        aside.touch(mode=0o600)
        with ZipFile(aside, "w", strict_timestamps=False) as archive:
            yield archive


@contextmanager
def opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except _DAMAGE as error:
        raise UserError(
            f"{path} is damaged, or is not a backup that this version of PhasePanel can read. "
            "Copy it again, or choose another."
        ) from error


def read_manifest(path: Path) -> Manifest:
    with opened(path) as archive:
        return Manifest.model_validate_json(archive.read(MANIFEST))


def unpack(path: Path, *, files: dict[str, str | None], into: Path) -> None:
    """Write these media files under `into`. Reading them checks their checksums."""
    with opened(path) as archive:
        for name, shared in files.items():
            if shared is None:
                extract(archive, f"{MEDIA}/{name}", into / name)
                continue
            source = path.parent / SHARED_FOLDER / shared
            if not source.exists():
                raise UserError(
                    f"{path.name} is a scheduled backup, and needs {source}. Copy the whole "
                    f"backup folder, with `{SHARED_FOLDER}` in it."
                )
            with opened(source) as single:
                extract(single, f"{MEDIA}/{name}", into / name)


def extract(archive: ZipFile, member: str, target: Path) -> None:
    with written_aside(target) as aside, archive.open(member) as source, aside.open("wb") as out:
        shutil.copyfileobj(source, out)
