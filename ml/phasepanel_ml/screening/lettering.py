"""Finding lines of text in one picture, with PP-OCR's detector and recogniser.

Nothing is read. Of the recogniser's output, only how sure it is of each character is used, and the
alphabet that would turn that output into characters is never loaded.
"""

from typing import NamedTuple

import numpy as np
import onnxruntime
from PIL import Image
from scipy import ndimage

from phasepanel_ml.screening.dino import Floats
from phasepanel_ml.screening.sampling import STRIDE
from phasepanel_ml.screening.weights import text_weights

_INK = 0.2
_LEAST_SCORE = 0.4
_LEAST_ASPECT = 1.5
# The detector marks only a line's core. This is PP-OCR's ratio for growing that to the whole line.
_UNCLIP = 1.6
# The recogniser's probabilities for a line's characters add up to at least this.
_LEAST_CERTAINTY = 2.05
_LINE_HEIGHT, _LONGEST_LINE = 48, 320
# A mark that is higher than this is the scope's round view, taken for a letter O.
_GIANT = 3 * STRIDE
_STRIP = 4 * STRIDE


class Box(NamedTuple):
    """A rectangle in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    def grown(self, across: float, down: float, size: tuple[int, int]) -> "Box":
        """With these margins on each side, as far as a picture of this size reaches."""
        return Box(
            max(0, round(self.left - across)),
            max(0, round(self.top - down)),
            min(size[0], round(self.right + across)),
            min(size[1], round(self.bottom + down)),
        )

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Lettering:
    def __init__(self) -> None:
        # Else builds for some systems report their use to Microsoft.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._detector, self._recogniser = (
            onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            for path in text_weights()
        )

    def candidates(self, picture: Image.Image, region: Box) -> list[tuple[Box, float]]:
        """What may be lines of text, with a score each. The region's edges lie on the stride."""
        marks = self._marks(picture, region)
        if any(box.bottom - box.top > _GIANT for box, _ in marks):
            # That hides the text within it. No strip shows enough of the circle.
            for top in range(region.top, region.bottom - STRIDE, _STRIP - STRIDE):
                strip = region._replace(top=top, bottom=min(top + _STRIP, region.bottom))
                marks += self._marks(picture, strip)
        lines = []
        for box, score in marks:
            width, height = box.right - box.left, box.bottom - box.top
            if score >= _LEAST_SCORE and 2 < height <= _GIANT and width >= _LEAST_ASPECT * height:
                margin = 1 + _UNCLIP * width * height / (2 * (width + height))
                lines.append((box.grown(margin, margin, picture.size), score))
        return lines

    def is_text(self, picture: Image.Image, box: Box) -> bool:
        """Whether the box holds characters, and not a row of highlights or an instrument's jaw."""
        width = round(_LINE_HEIGHT * (box.right - box.left) / (box.bottom - box.top))
        size = (min(max(width, _LINE_HEIGHT), _LONGEST_LINE), _LINE_HEIGHT)
        steps = _run(self._recogniser, picture.resize(size, Image.Resampling.BICUBIC, box))
        best = steps.argmax(axis=1)
        # The first class is a pause and the last a space. A repeat is the same character still.
        starts = (best != 0) & (best != steps.shape[1] - 1) & (np.diff(best, prepend=0) != 0)
        return bool(steps.max(axis=1)[starts].sum() >= _LEAST_CERTAINTY)

    def _marks(self, picture: Image.Image, region: Box) -> list[tuple[Box, float]]:
        chances = _run(self._detector, picture.crop(region))[0]
        labels, _ = ndimage.label(chances > _INK)
        marks = []
        for label, (rows, columns) in enumerate(ndimage.find_objects(labels), start=1):
            left, top = region.left + columns.start, region.top + rows.start
            box = Box(left, top, region.left + columns.stop, region.top + rows.stop)
            own = chances[rows, columns][labels[rows, columns] == label]
            marks.append((box, float(own.mean())))
        return marks


def _run(network: onnxruntime.InferenceSession, picture: Image.Image) -> Floats:
    blue_green_red = np.array(picture.split()[::-1], np.float32) / 127.5 - 1
    output: Floats = network.run(None, {"x": blue_green_red[None]})[0][0]
    return output
