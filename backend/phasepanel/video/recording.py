"""A procedure's video as plain values."""

import math
from dataclasses import astuple, dataclass
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Literal

from phasepanel.errors import UserError
from phasepanel.hashing import digest

Eye = Literal["both", "left", "right", "top", "bottom"]


class VideoError(UserError):
    """A recording cannot be used. Only its own procedure fails; the others go on."""


@dataclass(frozen=True, slots=True)
class Rect:
    """A rectangle in fractions of the upright picture, after choosing the eye, before the crop."""

    x: float
    y: float
    width: float
    height: float

    def within(self, outer: "Rect") -> "Rect":
        """The same area in fractions of `outer`, which it may overhang."""
        return Rect(
            (self.x - outer.x) / outer.width,
            (self.y - outer.y) / outer.height,
            self.width / outer.width,
            self.height / outer.height,
        )

    def pixels(self, width: int, height: int, *, margin: int = 0) -> tuple[slice, slice]:
        """Rows and columns that cover it, with even edges because colour is stored per 2 x 2."""

        def cover(start: float, length: float, size: int) -> slice:
            first = math.floor(round(start * size - margin, 3) / 2)
            stop = math.ceil(round((start + length) * size + margin, 3) / 2)
            return slice(*(2 * min(max(edge, 0), size // 2) for edge in (first, stop)))

        return cover(self.y, self.height, height), cover(self.x, self.width, width)


WHOLE = Rect(0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, slots=True)
class Part:
    path: Path
    hash: str
    duration_s: float


@dataclass(frozen=True, slots=True)
class Recording:
    """Part files that play one after another on one clock, and what to show of their picture."""

    parts: tuple[Part, ...]
    crop: Rect | None = None
    masks: tuple[Rect, ...] = ()
    eye: Eye = "both"

    @property
    def joins_s(self) -> list[Fraction]:
        """When each part starts, and then when the last one ends.

        Exact, because a float sum that is a hair too long would show the previous frame.
        """
        lengths = (Fraction(part.duration_s).limit_denominator(10**6) for part in self.parts)
        return list(accumulate(lengths, initial=Fraction(0)))

    @property
    def duration_s(self) -> float:
        return float(self.joins_s[-1])

    @property
    def seconds(self) -> int:
        """How many of the seconds 0, 1, 2, ... have a frame."""
        return math.ceil(self.joins_s[-1])

    @property
    def key(self) -> str:
        """A digest that changes when the pictures would, and not when a file is moved."""

        def edges(rect: Rect) -> list[float]:
            return [float(value) for value in astuple(rect)]

        return digest(
            [part.hash for part in self.parts],
            self.crop and edges(self.crop),
            [edges(mask) for mask in self.masks],
            self.eye,
        )

    def masked_pixels(self, width: int, height: int) -> list[tuple[slice, slice]]:
        """Rows and columns to black out once the cropped picture is scaled to this size."""
        # Scaling smears what a mask covers up to two pixels beyond it.
        crop = self.crop or WHOLE
        return [mask.within(crop).pixels(width, height, margin=2) for mask in self.masks]
