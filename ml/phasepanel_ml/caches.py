"""The frame and feature caches. Both are read a few seconds at a time, and none is held open."""

import io
import json
import os
import struct
import zipfile
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import save
from torch import Tensor

from phasepanel_ml.files import written_aside

Request = TypeVar("Request")
Loaded = TypeVar("Loaded")

# A ZIP member's own header ends with the lengths of the two fields that precede its bytes.
_ZIP_HEADER = struct.Struct("<26xHH")


class CacheFile(ABC):
    """What is kept of each second of one recording."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def blank(self, *counts: int) -> NDArray[Any]:
        """Zeros with room for one second in each place of an array of this shape."""

    @abstractmethod
    def fill(self, out: NDArray[Any], start: int) -> None:
        """Write the seconds from `start` on into the rows of `out`."""

    def read(self, start: int, stop: int) -> Tensor:
        rows = self.blank(min(stop, len(self)) - start)
        self.fill(rows, start)
        return torch.from_numpy(rows)


class FrameFile(CacheFile):
    """A recording's cached frames: an uncompressed ZIP of `0.jpg`, `1.jpg`, ...

    A second is read as bytes shaped (height, width, RGB). This keeps 16 bytes a frame where an open
    ZipFile keeps some 500, which matters at a million.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:
            members = [archive.getinfo(f"{t}.jpg") for t in range(len(archive.namelist()))]
        self._places = np.array([(member.header_offset, member.file_size) for member in members])

    def __len__(self) -> int:
        return len(self._places)

    def blank(self, *counts: int) -> NDArray[np.uint8]:
        return np.zeros((*counts, *self._shape), np.uint8)

    def fill(self, out: NDArray[Any], start: int) -> None:
        for row, picture in enumerate(self._pictures(start, start + len(out))):
            out[row] = picture

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        (first,) = self._pictures(0, 1)
        return first.shape

    def _pictures(self, start: int, stop: int) -> Iterator[NDArray[np.uint8]]:
        with self.path.open("rb") as file:
            for offset, size in self._places[start:stop]:
                file.seek(offset)
                file.seek(sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))), os.SEEK_CUR)
                picture = Image.open(io.BytesIO(file.read(size)), formats=["JPEG"])
                yield np.asarray(picture.convert("RGB"))


class FeatureFile(CacheFile):
    """A recording's cached features: a safetensors file of one float16 row per second.

    Read with plain seeks: mapped pages would pile up in the process as an epoch touched them.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._first_byte = file.tell()
        self.precision: str = header["__metadata__"]["precision"]
        self._seconds: int = header["features"]["shape"][0]
        self.width: int = header["features"]["shape"][1]

    def __len__(self) -> int:
        return self._seconds

    def blank(self, *counts: int) -> NDArray[np.float16]:
        return np.zeros((*counts, self.width), np.float16)

    def fill(self, out: NDArray[Any], start: int) -> None:
        with io.FileIO(self.path) as file:
            file.seek(self._first_byte + start * out.strides[0])
            if file.readinto(out.data) != out.nbytes:
                raise OSError(f"{self.path} is cut short. Delete it and train again.")


def write_features(path: Path, features: Tensor, *, precision: str) -> None:
    with written_aside(path) as file:
        file.write(save({"features": features.half().contiguous()}, {"precision": precision}))


def prefetched(load: Callable[[Request], Loaded], requests: Iterable[Request]) -> Iterator[Loaded]:
    """Like `map`, but loading a few requests ahead in threads. JPEG decoding releases the GIL."""
    threads = min(torch.get_num_threads(), 8)
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[Loaded]] = deque()
        for request in requests:
            ahead.append(pool.submit(load, request))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
