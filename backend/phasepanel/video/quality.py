"""How good a still is to look at."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import starmap

import numpy as np
from av import VideoFrame
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from phasepanel.video.clock import frames_at
from phasepanel.video.picture import Painter, Pixels, fitted_size
from phasepanel.video.probe import Info, probe
from phasepanel.video.recording import Recording

BLACK = 24  # of 255: the "black" of real recorders reaches about 13, plus noise
_SAME_COLOUR = 8
FLAT = 0.98
_LINES = 180
_BATCH = 4


@dataclass(frozen=True, slots=True)
class Quality:
    """How good a still is to look at, leaving out masks and the black around a circular view.

    `sharpness` is the standard deviation of the Laplacian in grey levels, `brightness` the mean
    grey from 0 to 1, and `flatness` the share of pixels that are black, or else of one colour.
    """

    sharpness: float
    brightness: float
    flatness: float

    @property
    def unusable(self) -> bool:
        return self.flatness >= FLAT


class Assessor:
    """Measures decoded frames as they are shown, at one small size so that recordings compare."""

    def __init__(self, recording: Recording, info: Info) -> None:
        self._recording = recording
        self._painter = Painter(recording, fitted_size(recording, info, max_lines=_LINES), "rgb24")

    def assess(self, info: Info, frame: VideoFrame) -> Quality:
        return assess(self._painter.paint(info, frame), self._recording)


def unusable_stretch(recording: Recording, second: int, *, step_s: int) -> tuple[int, int]:
    """The first and last second of the unusable stretch around `second`, searched in steps."""
    assessor = Assessor(recording, probe(recording.parts[0].path))

    def furthest(onward: range) -> int:
        reached = second
        for start in range(0, len(onward), _BATCH):
            batch = onward[start : start + _BATCH]
            frames = frames_at(recording, [Fraction(at) for at in sorted(batch)])
            found = dict(zip(sorted(batch), starmap(assessor.assess, frames), strict=True))
            for at in batch:
                if not found[at].unusable:
                    return reached
                reached = at
        return reached

    return furthest(range(second, -1, -step_s)), furthest(range(second, recording.seconds, step_s))


def assess(rgb: Pixels, recording: Recording) -> Quality:
    """The quality of a picture that has this recording's crop and masks."""
    black = lightest_channel(rgb) <= BLACK
    view = _view(black, recording)
    if not view.any():
        return Quality(sharpness=0.0, brightness=0.0, flatness=1.0)
    grey = np.pad(np.asarray(Image.fromarray(rgb).convert("L"), dtype=np.float32), 1, mode="edge")
    middle = grey[1:-1, 1:-1]
    laplacian = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:] - 4 * middle
    return Quality(
        sharpness=float(laplacian[view].std()),
        brightness=float(middle[view].mean() / 255),
        flatness=max(share_of_one_colour(rgb[view]), float(black[view].mean())),
    )


def lightest_channel(rgb: Pixels) -> Pixels:
    return np.asarray(np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2]))


def share_of_one_colour(colours: NDArray[np.uint8]) -> float:
    """The share of these RGB rows that lie close to their median."""
    some = colours[:: len(colours) // 5000 + 1]
    distance = np.abs(some - np.median(some, axis=0)).max(axis=1)
    return float((distance <= _SAME_COLOUR).mean())


def _view(black: NDArray[np.bool_], recording: Recording) -> NDArray[np.bool_]:
    height, width = black.shape
    y, x = np.ogrid[:height, :width]
    central = np.hypot(y - height / 2, x - width / 2) < 0.4 * min(height, width)
    outside = black & ~central
    for mask in recording.masked_pixels(width, height):
        outside[mask] = True
    # Grown a little, since the edge of a mask is the sharpest thing in the picture.
    grown = Image.fromarray(outside).convert("L").filter(ImageFilter.MaxFilter(5))
    return np.asarray(np.asarray(grown) == 0)
