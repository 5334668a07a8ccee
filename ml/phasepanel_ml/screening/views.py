"""Grouping an item's frames into views, so that frames that look alike are embedded only once."""

import numpy as np
from PIL import Image

from phasepanel_ml.screening.dino import FEATURES, SIZE, Dino, Floats

# In place of a view, for a frame of one colour. It shows nobody.
BLANK = -1

_BLACK = 32
_LEAST_LIT_SHARE = 0.1
_LEAST_CONTRAST = 2.5
_THUMBNAIL = (16, 12)
# The mean difference of two thumbnails over their brightness, below which they are one view.
_ALIKE = 0.12
_BATCH = 8


class Views:
    def __init__(self) -> None:
        self._pictures: list[Image.Image] = []
        self._thumbnails: list[Floats] = []

    def add(self, picture: Image.Image) -> int:
        """The number of the view that this frame shows, or BLANK."""
        small = picture.reduce(2)
        lit = small.resize(SIZE, Image.Resampling.BICUBIC, _lit_box(small))
        if np.asarray(lit.convert("L")).std() < _LEAST_CONTRAST:
            return BLANK
        thumbnail = np.asarray(lit.resize(_THUMBNAIL, Image.Resampling.BOX), np.float32)
        if self._thumbnails:
            differences = np.abs(np.array(self._thumbnails) - thumbnail).mean(axis=(1, 2, 3))
            if differences.min() < _ALIKE * thumbnail.mean():
                return int(differences.argmin())
        self._pictures.append(lit)
        self._thumbnails.append(thumbnail)
        return len(self._pictures) - 1

    def features(self, dino: Dino) -> Floats:
        """One row for each view, from the first frame that showed it."""
        features = np.empty((len(self._pictures), FEATURES), np.float32)
        for start in range(0, len(features), _BATCH):
            features[start : start + _BATCH] = dino.features(self._pictures[start : start + _BATCH])
        return features


def _lit_box(picture: Image.Image) -> tuple[int, int, int, int]:
    """What is left without black borders, or the whole picture if that would be little."""
    lit = np.maximum.reduce([np.asarray(band) for band in picture.split()]) > _BLACK
    columns, rows = (np.flatnonzero(lit.mean(axis) > _LEAST_LIT_SHARE) for axis in (0, 1))
    if min(len(columns), len(rows)) < _LEAST_LIT_SHARE * picture.height:
        return 0, 0, *picture.size
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1
