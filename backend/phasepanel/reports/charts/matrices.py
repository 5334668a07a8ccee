"""Confusion matrices as heat maps."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from phasepanel.reports.charts.phase_rows import names_end, write_names
from phasepanel.reports.charts.sheet import BOTTOM, EDGE, RIGHT, Sheet, in_sets
from phasepanel.reports.charts.style import INK, LINE_IN, TEXT_PT
from phasepanel.reports.charts.text import fit, height_of, width_of
from phasepanel.stats.metrics import Confusion

Over = Literal["annotated", "chosen"]

# A cell of this width holds two digits, and one of this height a phase's name.
_LEAST_WIDTH_IN = 0.132
_LEAST_ROW_IN = LINE_IN + 0.002
# Up to so many phases, two matrices fit across the page.
_MOST_FOR_TWO = 16
# The most that a title takes, the line of phases' numbers, and the scale at the foot.
_TITLE_IN = 3 * LINE_IN + 0.04
_NUMBERS_IN = 0.19
_FOOT_IN = 0.52
_SPACE = "\xa0"


def pages(counts: Mapping[str, Confusion]) -> list[dict[str, Confusion]]:
    """The matrices in sets that fit one figure."""
    k = max((len(matrix.labels) for matrix in counts.values()), default=0)
    row_in = _TITLE_IN + max(k * _LEAST_ROW_IN, 1) + _NUMBERS_IN
    rows = max(1, int((BOTTOM - EDGE - _FOOT_IN) / row_in))
    return [dict(own) for own in in_sets(list(counts.items()), rows * (1 + (k <= _MOST_FOR_TWO)))]


def matrices(counts: Mapping[str, Confusion], labels: Sequence[str], over: Over) -> Figure:
    """A row for each `annotated` or each `chosen` phase, in percent of the n that it ends with.

    The cells' numbers are one collection of outlines: left to Matplotlib, a text for each cell
    takes longer than the rest of the report.
    """
    sheet, k, y = Sheet(), len(labels), EDGE
    # Two spaces are as wide as a digit, which lines the names up.
    names = [f"{label}{_SPACE * (4 if i < 10 <= k else 2)}{i}" for i, label in enumerate(labels, 1)]
    across = min(len(counts), 1 + (k <= _MOST_FOR_TWO))
    rows = in_sets(list(counts), across)
    n_in = 0.05 + width_of(f"{max(_rows(matrix, over)[1].max() for matrix in counts.values()):,}")
    spare = RIGHT - across * (k * _LEAST_WIDTH_IN + n_in + 0.1) - 0.16
    left = names_end(names, min(2.2, max(1, spare)))
    width = min(0.42 * k + 0.6, (RIGHT - left + 0.1) / across - n_in - 0.1)
    # Line by line, so that a long group's name cannot push out the condition under it.
    titles = {title: fit(title, width, bold=True) for title in counts}
    above = height_of(titles.values()) + 0.04
    room = (BOTTOM - EDGE - _FOOT_IN) / len(rows) - above - _NUMBERS_IN
    row_in = max(_LEAST_ROW_IN, min(width / k, 0.36, room / k))
    for row in rows:
        y += above
        write_names(sheet, names, over.capitalize(), left, y, row_in)
        for column, title in enumerate(row):
            x, matrix = left + column * (width + n_in + 0.1), counts[title]
            sheet.text(x + width / 2, y - 0.03, titles[title], bold=True, ha="center", va="bottom")
            sheet.text(x + width + n_in, y - 0.03, "n", ha="right", va="bottom")
            _heat_map(sheet.axes(x, y, width, k * row_in), matrix, over, width / k, n_in, row_in)
        y += k * row_in + _NUMBERS_IN
    middle = left + (across * (width + n_in + 0.1) - n_in - 0.1) / 2
    sheet.text(
        middle, y + 0.03, "Chosen phase" if over == "annotated" else "Annotated phase", ha="center"
    )
    scale = sheet.axes(middle - 0.3, y + 0.22, 1.8, 0.07)
    scale.pcolormesh(np.linspace(0, 100, 21), [0, 1], [np.arange(2.5, 100, 5)], cmap="Blues")
    scale.set_xticks(range(0, 101, 25))
    scale.spines[:].set_visible(False)
    sheet.text(middle - 0.4, y + 0.255, f"% of each {over} phase", ha="right")
    return sheet.finish(y + _FOOT_IN - 0.04)


def _rows(matrix: Confusion, over: Over) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The counts, and each row's total. With "cannot tell" in it, the diagonal is the recall."""
    if over == "annotated":
        return matrix.counts, matrix.support
    return matrix.counts.T, matrix.counts.sum(axis=0)


def _heat_map(
    ax: Axes, matrix: Confusion, over: Over, cell_in: float, n_in: float, row_in: float
) -> None:
    k = len(matrix.labels)
    counts, totals = _rows(matrix, over)
    percent = np.ma.masked_invalid(100 * counts / np.where(totals, totals, np.nan)[:, None])
    edges = np.arange(k + 1) - 0.5
    ax.pcolormesh(edges, edges, percent, cmap="Blues", vmin=0, vmax=100)
    ax.vlines(edges[1:-1], edges[0], edges[-1], color="white", linewidth=0.6)
    ax.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], facecolor="white")
    # Hatched, since a plain grey would pass for a share when printed without colour.
    ax.patch.set(
        hatch="/////" * bool(percent.mask.any()), hatchcolor="#aaaaaa", hatch_linewidth=0.4
    )
    ax.spines[:].set(visible=True, color="#aaaaaa", linewidth=0.4)
    shares: NDArray[np.float64] = percent.filled(0)
    has_room = cell_in >= _LEAST_WIDTH_IN - 0.005
    # Each number with its place, its colour and the room that it has.
    numbers: list[tuple[float, float, str, str, float]] = [
        (x, y, str(int(shares[y, x] + 0.5)), "white" if shares[y, x] > 66 else INK, cell_in)
        for y, x in np.argwhere((shares >= 0.5) & has_room).tolist()
    ]
    step = 1 if has_room else 5
    numbers += [
        (n - 1, k - 0.5 + 0.08 / row_in, str(n), INK, step * cell_in)
        for n in range(step, k + 1, step)
    ]
    for y, n in enumerate(f"{n:,}" for n in totals):
        numbers.append((k - 0.5 + (n_in - width_of(n) / 2) / cell_in, y, n, INK, 1))
    outlines = PathCollection(
        [_outline(text, room) for *_, text, _, room in numbers],
        sizes=[TEXT_PT**2],
        offsets=[(x, y) for x, y, *_ in numbers],
        offset_transform=ax.transData,
        transform=Affine2D(),
        facecolors=[ink for *_, ink, _ in numbers],
        linewidths=0,
        clip_on=False,
    )
    ax.add_collection(outlines, autolim=False)


@cache
def _outline(number: str, room_in: float) -> Path:
    """The number's glyphs, one unit high and centred, and set narrow if they would touch others."""
    width = width_of(number)
    squeeze = min(1, (room_in - (0.028 if len(number) < 3 else 0.01)) / width)
    centre = Affine2D().translate(-36 * width / TEXT_PT, -0.365)
    return TextPath((0, 0), number, size=1).transformed(centre.scale(squeeze, 1))
