"""Following each piece of text through the frames of one item."""

from collections.abc import Iterator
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
# Of the picture's height. A taller line's margin grows no further, or it would hide the picture.
_TALLEST_FOR_MARGIN = 0.1
# What a frame's score counts for if it lacks some of the lines, so that it is never the best.
_PARTLY = 0.1
# Of the picture. Overlays run up to its edge, so a rectangle that ends this near it goes on to it.
_NEAR_EDGE = 0.02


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
                height = min(line.bottom - line.top, _TALLEST_FOR_MARGIN * picture.height)
                box = line.grown(1.5 * height, height / 3, picture.size)
                self._keep(_Piece(box, [(len(self._greys) - 1, line, score)]))

    def pieces(self) -> tuple[Floats, Floats]:
        """For each piece of text: its left, top, right and bottom in fractions of the picture,
        and its score in every frame, which is 0 where it is absent.

        A place comes once for each wording that it holds, since a reviewer judges by one frame.
        """
        height, width = self._greys[0].shape
        found = [(piece.box, row) for piece in self._pieces for row in self._wordings(piece)]
        boxes = np.array([box for box, _ in found], np.float32).reshape(-1, 4)
        scores = np.array([row for _, row in found], np.float32).reshape(-1, len(self._greys))
        boxes /= (width, height, width, height)
        return np.where(np.minimum(boxes, 1 - boxes) < _NEAR_EDGE, boxes.round(), boxes), scores

    def _wordings(self, piece: _Piece) -> Iterator[Floats]:
        """The scores of each set of lines that one frame shows, until every line is in a set."""
        lines = np.array([score * self._likeness(at, line) for at, line, score in piece.lines])
        while len(lines):
            is_shown = lines[:, (lines > 0).sum(axis=0).argmax()] > 0
            together, lines = lines[is_shown], lines[~is_shown]
            yield together.max(axis=0) * np.where(together.all(axis=0), 1, _PARTLY)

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
