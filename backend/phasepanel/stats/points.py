"""Whether a model's activation maps lie where readers pointed.

A model's input is the stimulus squeezed into a square, with the same crop. So a place has the same
fractions of width and height in both, and distances here are measured in that square.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from phasepanel.stats.clustered import Estimate, Floats, mean_by_design
from phasepanel.stats.grouping import grouped
from phasepanel.stats.unavailable import Unavailable

# What counts as near a point, as a fraction of the picture's width and height.
RADIUS = 0.1


class Pointing(NamedTuple):
    """The places that one reader pointed at on one item, as fractions from the top left."""

    reader: str
    procedure: str
    item: str
    places: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Overlap:
    """The mean share of a map that lies near its own item's points, and near other items'."""

    answers: int
    readers: int
    own: float | None
    others: float | None
    # Own minus others.
    estimate: Estimate | Unavailable


def near(places: Sequence[tuple[float, float]], shape: tuple[int, ...]) -> Floats:
    """1 for each cell of a grid of this shape whose centre is near one of the places, else 0."""
    rows, columns = ((np.arange(cells) + 0.5) / cells for cells in shape)
    distances = [np.hypot(columns[None, :] - x, rows[:, None] - y) for x, y in places]
    mask: Floats = (np.min(distances, axis=0) <= RADIUS).astype(np.float64)
    return mask


def overlap(answers: Sequence[Pointing], maps: Mapping[str, Floats]) -> Overlap:
    """Compare each answer with the same reader's points on their other items.

    Points and maps both favour the centre, so they overlap even if neither says anything about the
    item. `maps` has grids of one shape, by item. A flat map, or a missing one, is left out.
    """
    usable = (each for each in answers if each.item in maps and maps[each.item].any())
    own: list[float] = []
    others: list[float] = []
    used: list[Pointing] = []
    for theirs in grouped(usable, lambda each: each.reader).values():
        if (n := len(theirs)) < 2:
            continue
        heat = np.array([maps[each.item].ravel() for each in theirs])
        masks = np.array([near(each.places, maps[each.item].shape).ravel() for each in theirs])
        heat /= heat.sum(axis=1, keepdims=True)
        near_own = (heat * masks).sum(axis=1)
        # The mean share of each map near the other points, and of the other maps near each's own.
        by_map = ((heat * masks.sum(axis=0)).sum(axis=1) - near_own) / (n - 1)
        by_points = ((masks * heat.sum(axis=0)).sum(axis=1) - near_own) / (n - 1)
        own += near_own.tolist()
        # Allowing for how central these points are, too, leaves the mean as it is, with less noise.
        others += (by_map + by_points - by_map.mean()).tolist()
        used += theirs
    readers = [each.reader for each in used]
    leads = [a - b for a, b in zip(own, others, strict=True)]
    return Overlap(
        answers=len(used),
        readers=len(set(readers)),
        own=fmean(own) if used else None,
        others=fmean(others) if used else None,
        estimate=mean_by_design(leads, readers, [each.procedure for each in used]),
    )
