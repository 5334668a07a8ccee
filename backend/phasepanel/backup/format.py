"""The form of a backup: a ZIP file with a manifest, the database as SQLite, and the media files.

Scheduled backups share their media files. Each of those is a ZIP of its own in the folder
`files` beside them, so that it has a checksum too.
"""

import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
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


def unpack(path: Path, *, files: dict[str, str | None], into: Path) -> list[str]:
    """Write these media files under `into`. Returns those that are damaged, and were left out.

    No picture or model is worth refusing the answers for.
    """
    if any(files.values()) and not (path.parent / SHARED_FOLDER).is_dir():
        raise UserError(
            f"{path.name} is a scheduled backup, and needs the folder `{SHARED_FOLDER}` beside it. "
            "Copy the whole backup folder. If that is lost, make an empty one, to restore the rest."
        )
    return _read_each(
        path, files, lambda archive, name: extract(archive, f"{MEDIA}/{name}", into / name)
    )


def damaged_files(path: Path) -> list[str]:
    """The backup's media files that cannot be read back. Raises if its database cannot."""
    with opened(path) as archive:
        _read_through(archive, DATABASE)
    files = read_manifest(path).files
    return _read_each(path, files, lambda archive, name: _read_through(archive, f"{MEDIA}/{name}"))


def is_intact(shared_file: Path) -> bool:
    try:
        with ZipFile(shared_file) as archive:
            return bool(archive.namelist()) and archive.testzip() is None
    except (*_DAMAGE, OSError):
        return False


def _read_each(
    path: Path, files: dict[str, str | None], read: Callable[[ZipFile, str], None]
) -> list[str]:
    """Read each media file from the ZIP that holds it. Returns those that failed their checksum."""
    damaged = []
    with opened(path) as archive:
        for name, shared in files.items():
            try:
                holder = (
                    ZipFile(path.parent / SHARED_FOLDER / shared)
                    if shared
                    else nullcontext(archive)
                )
                with holder as source:
                    read(source, name)
            except (*_DAMAGE, FileNotFoundError):
                damaged.append(name)
    return damaged


def _read_through(archive: ZipFile, member: str) -> None:
    with archive.open(member) as source:
        while source.read(1 << 20):
            pass


def extract(archive: ZipFile, member: str, target: Path) -> None:
    with written_aside(target) as aside, archive.open(member) as source, aside.open("wb") as out:
        shutil.copyfileobj(source, out)
