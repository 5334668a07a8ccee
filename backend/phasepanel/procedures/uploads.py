"""Files that arrive through the browser. Each kind has a folder, where imports read it."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict, Field

from phasepanel.db.base import random_id
from phasepanel.errors import ConflictError, NotFoundError, UserError
from phasepanel.files import written_aside
from phasepanel.studies.folders import study_folder

LARGEST_BYTES = 200 * 10**9
# An upload must never take the room that the database needs for answers.
SPARE_BYTES = 2 * 10**9
_KEPT_UNFINISHED_S = 7 * 24 * 3600
_LONGEST_NAME_BYTES = 200


class UploadKind(StrEnum):
    """What an uploaded file is for. The values name folders, and the API calls them `shelf`."""

    RECORDINGS = auto()
    ANNOTATIONS = auto()
    TABLES = auto()  # of attributes, or of label names


class Transfer(BaseModel):
    """The file that an upload announced. It is stored beside the bytes, for resuming."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    kind: UploadKind = Field(validation_alias="shelf", serialization_alias="shelf")
    name: str
    size: int
    finished: bool = False


@dataclass(frozen=True)
class UploadedFile:
    """A file that has arrived whole. `shelf` is its kind."""

    shelf: UploadKind
    name: str
    size: int


@dataclass(frozen=True)
class Uploads:
    """One study's uploaded files, and the uploads that are under way."""

    media_dir: Path
    study_id: int

    def folder(self, kind: UploadKind) -> Path:
        return self._root / kind

    def path(self, kind: UploadKind, name: str) -> Path:
        """Where a file of this name lies. The name may hold folders, for an operation's parts."""
        parts = name.split("/")
        plain = name.isprintable() and "\\" not in name and len(parts) <= 4
        if not plain or not all(_is_file_name(part) for part in parts):
            raise UserError(
                f"{name!r} cannot be a file's name. Use at most 200 letters and three folders, "
                "no backslash and no dot at the start."
            )
        return self.folder(kind).joinpath(*parts)

    def files(self) -> list[UploadedFile]:
        return [
            UploadedFile(kind, path.relative_to(self.folder(kind)).as_posix(), path.stat().st_size)
            for kind in UploadKind
            for path in sorted(self.folder(kind).rglob("*"))
            if path.is_file()
        ]

    def begin(self, transfer: Transfer) -> str:
        self._require_free_name(transfer)
        self._unfinished.mkdir(parents=True, exist_ok=True)
        for old in self._unfinished.iterdir():
            if old.stat().st_mtime < time.time() - _KEPT_UNFINISHED_S:
                old.unlink(missing_ok=True)
        self._require_room(transfer.size, transfer)
        upload_id = random_id()
        (self._unfinished / upload_id).touch()
        self._record(upload_id, transfer)
        if transfer.size == 0:
            self._finish(upload_id, transfer)
        return upload_id

    def state(self, upload_id: str) -> tuple[Transfer, int]:
        """What the upload announced, and how many bytes have arrived."""
        data = self._unfinished / upload_id
        if upload_id.isalnum() and len(upload_id) < 99 and data.with_suffix(".json").exists():
            transfer = Transfer.model_validate_json(data.with_suffix(".json").read_bytes())
            with suppress(FileNotFoundError):  # A server may have stopped before it moved the file.
                return transfer.model_copy(update={"finished": False}), data.stat().st_size
            if transfer.finished:
                return transfer, transfer.size
        raise NotFoundError("There is no such upload. Start it again.")

    def resume(self, upload_id: str) -> tuple[Transfer, int]:
        """As `state`, but a file whose every byte has arrived is first put in its place.

        A server may have stopped just after the last byte, and its client will send no more.
        """
        transfer, offset = self.state(upload_id)
        if offset == transfer.size and not transfer.finished:
            with self.appending(upload_id, offset=offset):
                pass
        return transfer, offset

    @contextmanager
    def appending(self, upload_id: str, *, offset: int) -> Iterator[BinaryIO]:
        """The upload's file, to add bytes to. They are kept even if the block ends in an error."""
        transfer, _ = self.state(upload_id)
        data = self._unfinished / upload_id
        try:
            file = data.open("r+b")
        except FileNotFoundError:
            raise ConflictError("This upload is complete.") from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ConflictError("Another connection is still sending this file.") from None
            if not data.exists():  # The connection that held the lock has completed it.
                raise ConflictError("This upload is complete.")
            if file.seek(0, os.SEEK_END) != offset:
                raise ConflictError(f"This upload goes on at byte {file.tell()}.")
            if offset < transfer.size:
                self._require_room(transfer.size - offset, transfer)
            try:
                yield file
            finally:
                file.flush()
                os.fsync(file.fileno())
                self._record(upload_id, transfer)
                if file.tell() == transfer.size:
                    self._finish(upload_id, transfer)

    @property
    def _root(self) -> Path:
        return study_folder(self.media_dir, self.study_id) / "uploads"

    @property
    def _unfinished(self) -> Path:
        return self._root / "unfinished"

    def _record(self, upload_id: str, transfer: Transfer) -> None:
        with written_aside(self._unfinished / f"{upload_id}.json") as path:
            path.write_text(transfer.model_dump_json())

    def _finish(self, upload_id: str, transfer: Transfer) -> None:
        try:
            target = self._require_free_name(transfer)
        except UserError:
            (self._unfinished / f"{upload_id}.json").unlink()
            (self._unfinished / upload_id).unlink()
            raise
        target.parent.mkdir(parents=True, exist_ok=True)
        self._record(upload_id, transfer.model_copy(update={"finished": True}))
        (self._unfinished / upload_id).replace(target)

    def _require_free_name(self, transfer: Transfer) -> Path:
        """Corrected annotations replace the old file. A recording is never overwritten."""
        path = self.path(transfer.kind, transfer.name)
        taken = path.exists() if transfer.kind == UploadKind.RECORDINGS else path.is_dir()
        if taken or any(parent.is_file() for parent in path.parents):
            raise UserError(f"{transfer.name} is here already. Remove it first, to replace it.")
        return path

    def _require_room(self, size: int, transfer: Transfer) -> None:
        if size > shutil.disk_usage(self.media_dir).free - SPARE_BYTES:
            raise UserError(f"The server's disk has no room for {transfer.name}. Free some first.")


def _is_file_name(part: str) -> bool:
    return 0 < len(part.encode()) <= _LONGEST_NAME_BYTES and not part.startswith(".")
