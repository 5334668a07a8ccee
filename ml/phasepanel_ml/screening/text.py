"""Following each piece of text through the frames of one item."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from phasepanel_ml.screening.dino import Floats
from phasepanel_ml.screening.lettering import Box, Lettering
from phasepanel_ml.screening.strokes import Strokes

SEARCH_GAP_S = 2

# Text is still there in a frame whose edges correlate so well with those where it was found.
_SAME = 0.5


@dataclass
class _Piece:
    """Lines of text that lie together."""

    # Around all of them, with a margin.
    box: Box
    # Each time that one was found: the frame's number, the line and its score.
    lines: list[tuple[int, Box, float]]


class TextTracker:
    def __init__(self, lettering: Lettering) -> None:
        self._lettering = lettering
        self._greys: list[NDArray[np.uint8]] = []
        self._strokes = Strokes()
        self._pieces: list[_Piece] = []

    def add(self, picture: Image.Image, *, search: bool) -> None:
        """Take the item's next frame. Without `search`, it only tells when text comes and goes."""
        self._greys.append(np.asarray(picture.convert("L")))
        for region in self._strokes.regions(picture) if search else []:
            self._search(picture, region)

    def _search(self, picture: Image.Image, region: Box) -> None:
        for line, score in self._lettering.candidates(picture, region):
            known = any(piece.box.joined(line) == piece.box for piece in self._pieces)
            if known or self._lettering.is_text(picture, line):
                height = line.bottom - line.top
                box = line.grown(1.5 * height, height / 3, picture.size)
                self._keep(_Piece(box, [(len(self._greys) - 1, line, score)]))

    def pieces(self) -> tuple[Floats, Floats]:
        """For each piece of text: its left, top, right and bottom in fractions of the picture,
        and its score in every frame, which is 0 where it is absent.
        """
        height, width = self._greys[0].shape
        boxes = np.array([piece.box for piece in self._pieces], np.float32).reshape(-1, 4)
        scores = np.zeros((len(boxes), len(self._greys)), np.float32)
        for row, piece in zip(scores, self._pieces, strict=True):
            for frame, line, score in piece.lines:
                np.maximum(row, score * self._likeness(frame, line), out=row)
        boxes /= (width, height, width, height)
        return boxes, scores

    def _keep(self, new: _Piece) -> None:
        while other := next((piece for piece in self._pieces if piece.box.overlaps(new.box)), None):
            self._pieces.remove(other)
            new = _Piece(new.box.joined(other.box), other.lines + new.lines)
        self._pieces.append(new)

    def _likeness(self, frame: int, line: Box) -> Floats:
        """How well each frame's edges within the line match those of this frame, or 0 if not."""
        within = [grey[line.top : line.bottom, line.left : line.right] for grey in self._greys]
        edges = np.diff(np.array(within, np.float32), axis=2).reshape(len(within), -1)
        edges /= np.linalg.norm(edges, axis=1, keepdims=True) + 1e-6
        likeness = (edges @ edges[frame]).clip(max=1)
        likeness[frame] = 1
        return np.where(likeness >= _SAME, likeness, 0)
