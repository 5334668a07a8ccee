"""Whether two recordings show the same pictures, whatever their container, codec, size and rate."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from phasepanel.video.clock import frames_at
from phasepanel.video.picture import Painter
from phasepanel.video.probe import probe
from phasepanel.video.recording import Recording, VideoError

# Two copies of one recording differ in length by no more than this.
SAME_LENGTH_S = 3

# Fixed seconds, so that a frame is decoded once however many recordings it is compared with.
_SECONDS = sorted({round(1.3**power) for power in range(42)})
_FRAMES = 5
_COLUMNS, _ROWS, _CELL = 16, 12, 8
# In levels of 255: below this spread a picture is blank, as a censored or dark stretch is.
_BLANK = 3

Thumbnail = NDArray[np.float32]


@dataclass(slots=True)
class Glimpses:
    """Thumbnails of a recording, each decoded when it is first needed."""

    recording: Recording
    _fps: Fraction | None = None
    _thumbnails: dict[Fraction, Thumbnail] = field(default_factory=dict)

    @property
    def fps(self) -> Fraction:
        self._fps = self._fps or probe(self.recording.parts[0].path).fps
        return self._fps

    def around(self, second: int, *, frames: int = 0) -> list[Thumbnail]:
        """The frame at this second, with as many before and after it."""
        times_s = [second + step / self.fps for step in range(-frames, frames + 1)]
        times_s = [time_s for time_s in times_s if 0 <= time_s < self.recording.joins_s[-1]]
        if new := [time_s for time_s in times_s if time_s not in self._thumbnails]:
            painter = Painter(self.recording, (_COLUMNS * _CELL, _ROWS * _CELL), "rgb24")
            for time_s, decoded in zip(new, frames_at(self.recording, new), strict=True):
                cells = painter.paint(*decoded).reshape(_ROWS, _CELL, _COLUMNS, _CELL, 3)
                self._thumbnails[time_s] = cells.mean(axis=(1, 3), dtype=np.float32)
        return [self._thumbnails[time_s] for time_s in times_s]


def look_alike(first: Glimpses, second: Glimpses) -> bool:
    """Whether a few frames across both match, most of them with something to see.

    Different recordings usually part at the first frame that is compared. One that cannot be
    decoded, as when it has been moved, looks like no other.
    """
    length_s = min(first.recording.duration_s, second.recording.duration_s)
    telling = 0
    try:
        slow, fast = sorted((first, second), key=lambda glimpses: glimpses.fps)
        # Lowering the rate shifts the picture by up to two of the new, longer frames.
        slack = 0 if slow.fps == fast.fps else min(math.ceil(2 * fast.fps / slow.fps), 120)
        for time_s in [time_s for time_s in _SECONDS if time_s < length_s - 1][-_FRAMES:]:
            (one,) = slow.around(time_s)
            if not any(_match(one, other) for other in fast.around(time_s, frames=slack)):
                return False
            telling += _spread(one) > _BLANK
    except VideoError:
        return False
    return telling > _FRAMES / 2


def _match(one: Thumbnail, other: Thumbnail) -> bool:
    """Encoding again tints the whole picture a little and adds noise, mostly to its brightness."""
    difference, contrast = one - other, _spread(one)
    return bool(
        np.abs(difference.mean(axis=(0, 1))).max() < 12
        and _spread(difference) < 1 + 0.15 * contrast
        and _spread(difference - difference.mean(axis=2, keepdims=True)) < 3 + 0.02 * contrast
    )


def _spread(picture: Thumbnail) -> float:
    """How far the cells' colours lie from their mean, in levels of 255."""
    return float(np.sqrt(picture.var(axis=(0, 1)).mean()))
