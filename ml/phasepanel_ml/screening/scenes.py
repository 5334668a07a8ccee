"""How unlike the study's usual pictures a frame is, from features alone.

Usual is what most frames show, and not what some other frame shows too: the same room may be in
every procedure.
"""

import math

import numpy as np
from numpy.typing import NDArray

from phasepanel_ml.screening.dino import Floats

# An item is judged by the items of the other folds, so that it cannot vouch for itself.
FOLDS = 5

# The most central frames are taken as usual, and then all that are nearly as close to those.
_CORE_SHARE = 0.6
_NEARLY = 2
# The variance below which a direction counts as one that usual pictures do not vary in.
_RIDGE = 1e-3
# The limit is this times the root of the median distance of usual frames, within the bounds.
_LIMIT_FACTOR = 0.82
_LEAST_LIMIT, _GREATEST_LIMIT = 0.15, 0.27


class _Cloud:
    """The mean and covariance of some frames' features."""

    def __init__(self, features: Floats) -> None:
        self._mean = features.mean(axis=0)
        centred = (features - self._mean).astype(np.float64)
        gram = centred @ centred.T + len(features) * _RIDGE * np.eye(len(features))
        self._axes = np.linalg.solve(np.linalg.cholesky(gram), centred).T.astype(np.float32)

    def distances(self, features: Floats) -> Floats:
        """Squared Mahalanobis distances under the covariance plus the ridge, times the ridge."""
        centred = features - self._mean
        explained = np.square(centred @ self._axes).sum(axis=1)
        distances: Floats = np.square(centred).sum(axis=1) - explained
        return distances


class Usual:
    """What a study's pictures look like, from the features of some frames and the fold of each."""

    def __init__(self, features: Floats, folds: NDArray[np.int_]) -> None:
        centrality = np.median(features @ features.T, axis=1)
        usual = centrality >= np.quantile(centrality, 1 - _CORE_SHARE)
        distances = self._fit(features, folds, usual)
        usual |= distances < _NEARLY * np.median(distances[usual])
        typical = max(0.0, float(np.median(self._fit(features, folds, usual)[usual])))
        self._limit = min(max(_LIMIT_FACTOR * math.sqrt(typical), _LEAST_LIMIT), _GREATEST_LIMIT)

    def scores(self, features: Floats, fold: int) -> Floats:
        """For each frame of an item in this fold: 0 if it is usual, or else from 0.5 up to 1."""
        distances = self._clouds[fold].distances(features)
        return np.where(distances > self._limit, distances / (distances + self._limit), 0)

    def _fit(self, features: Floats, folds: NDArray[np.int_], usual: NDArray[np.bool_]) -> Floats:
        """Make each fold's cloud, and return every frame's distance from the cloud of its fold."""
        distances = np.empty(len(features), np.float32)
        self._clouds = []
        for fold in range(FOLDS):
            others = usual & (folds != fold)
            # A lone item has only itself to be compared with.
            self._clouds.append(_Cloud(features[others if others.any() else usual]))
            distances[folds == fold] = self._clouds[fold].distances(features[folds == fold])
        return distances
