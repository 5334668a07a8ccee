"""Choosing, cheaply, which parts of a frame the text detector needs to see."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from phasepanel_ml.screening.lettering import Box
from phasepanel_ml.screening.sampling import STRIDE

# An edge is a step of this size in one colour, from a pixel's left neighbour to its right.
_EDGE = 18
# A row of pixels through small text has this many edges within so many pixels, and through large
# text within the wider window.
_CROWDS = ((7, 48), (14, 288))
# A tile of the detector's stride is worth a search once this many of its rows are crowded.
_LEAST_ROWS = 2
# Around what is crowded, for the rest of a line and the surroundings that the detector needs.
_MARGIN_ACROSS, _MARGIN_DOWN = 48, 12


class Strokes:
    """The edges of an item's picture, as each part of it was when it was last searched."""

    def __init__(self) -> None:
        self._searched: NDArray[np.int16] | None = None

    def regions(self, picture: Image.Image) -> list[Box]:
        """Where to search this frame: all of the first, and later wherever new edges crowd."""
        colours = np.array(picture.split(), np.int16)
        edges = np.zeros_like(colours)
        edges[..., 1:-1] = colours[..., 2:] - colours[..., :-2]
        if self._searched is None:
            self._searched = edges
            return [Box(0, 0, *picture.size)]
        new = np.minimum(abs(edges), abs(edges - self._searched)).max(axis=0) > _EDGE
        # Edges that touch, as in small type, are told apart by their direction.
        directions = np.sign(edges.sum(axis=0, dtype=np.int16)) * new
        regions = _around(_crowded(new & (directions != np.roll(directions, 1, axis=1))))
        for left, top, right, bottom in regions:
            self._searched[:, top:bottom, left:right] = edges[:, top:bottom, left:right]
        return regions


def _crowded(edges: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The edges that have enough others beside them, in enough rows, to be letters."""
    crowded = np.zeros_like(edges)
    for count, window in _CROWDS:
        density = ndimage.uniform_filter1d(edges.astype(np.float32), window, mode="constant")
        crowded |= edges & (density * window > count - 0.5)
    in_row = crowded.reshape(len(edges), -1, STRIDE).any(axis=2)
    rows = in_row.reshape(-1, STRIDE, in_row.shape[1]).sum(axis=1)
    crowded &= (rows >= _LEAST_ROWS).repeat(STRIDE, axis=0).repeat(STRIDE, axis=1)
    return crowded


def _around(marked: NDArray[np.bool_]) -> list[Box]:
    """Boxes on the stride that cover what is marked with a margin, and do not overlap."""
    grown = ndimage.maximum_filter(marked, (2 * _MARGIN_DOWN + 1, 2 * _MARGIN_ACROSS + 1))
    tiles = grown.reshape(len(marked) // STRIDE, STRIDE, -1, STRIDE).any(axis=(1, 3))
    while True:
        found = ndimage.find_objects(ndimage.label(tiles)[0])
        if all(tiles[part].all() for part in found):
            break
        for part in found:
            tiles[part] = True
    corners = [(across.start, down.start, across.stop, down.stop) for down, across in found]
    return [Box(*(STRIDE * edge for edge in edges)) for edges in corners]
