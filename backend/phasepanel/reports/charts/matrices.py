"""Confusion matrices as heat maps."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from phasepanel.reports.charts.style import INK, WIDTH_IN, most_lines, wrap
from phasepanel.stats.metrics import Confusion

Over = Literal["annotated", "chosen"]

NAME_PT = 6.3
PAGE_HEIGHT_IN = 9


def matrices(counts: Mapping[str, Confusion], labels: Sequence[str], over: Over) -> Figure:
    """Percent of each row (`annotated`) or column (`chosen`), two panels across.

    The layout is worked out here, and the numbers are one collection of outlines: left to
    Matplotlib, a text for each cell takes longer than the rest of the report.
    """
    k = len(labels)
    names = [f"{_short(label)}  {i}" for i, label in enumerate(labels, 1)]
    left = 0.32 + max(_width(name) for name in names) * NAME_PT / 72
    # Line by line, so that a long group's name cannot push out the condition under it.
    titles = ["\n".join(wrap(line, 24) for line in title.splitlines()) for title in counts]
    gap, above, below, key = 0.25, 0.12 + 0.135 * most_lines(titles), 0.4, 0.62
    across = min(len(counts), 2)
    rows = -(-len(counts) // across)
    # Shrunk to fit a page, for as long as the numbers can be read.
    fitting = max((PAGE_HEIGHT_IN - key) / rows - above - below, 0.14 * k, 1.5)
    side = min((WIDTH_IN - left - gap - 0.14) / 2, fitting)
    width = left + across * (side + gap) - gap + 0.14
    height = rows * (above + side + below) + key
    figure = Figure(figsize=(width, height))

    def axes_at(x: float, y: float, w: float, h: float) -> Axes:
        return figure.add_axes((x / width, y / height, w / width, h / height))

    for i, (title, matrix) in enumerate(zip(titles, counts.values(), strict=True)):
        row, column = divmod(i, across)
        bottom = height - (row + 1) * (above + side + below) + below
        ax = axes_at(left + column * (side + gap), bottom, side, side)
        # A row's total includes "cannot tell", so that the diagonal is the phase's recall.
        totals = matrix.support[:, None] if over == "annotated" else matrix.counts.sum(axis=0)
        percent = np.ma.masked_invalid(100 * matrix.counts / np.where(totals, totals, np.nan))
        edges = np.arange(k + 1) - 0.5
        ax.set_facecolor("#d9d9d9")
        mesh = ax.pcolormesh(edges, edges, percent, cmap="Blues", vmin=0, vmax=100)
        _write_numbers(ax, percent.filled(0), size_pt=min(7.5, 72 * side / k * 0.48))
        ax.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
        size = min(NAME_PT, 72 * side / k * 0.6)
        for n, name in enumerate(names):
            ax.text(
                n,
                k - 0.5 + 0.04 * k / side,
                str(n + 1),
                ha="center",
                va="top",
                size=min(size, 72 * side / k * 0.5),
            )
            text = str(n + 1) if column else name
            ax.text(-0.5 - 0.04 * k / side, n, text, ha="right", va="center", size=size)
        ax.set_title(title, y=1, pad=4)
        ax.text(0.5, -0.3 / side, "Chosen phase", transform=ax.transAxes, ha="center")
        if column == 0:
            y = (bottom + side / 2) / height
            figure.text(0.06 / width, y, "Annotated phase", rotation=90, va="center")
    bar = figure.colorbar(mesh, axes_at(left, key - 0.08, side, 0.07), orientation="horizontal")
    bar.set_label(f"% of each {over} phase", labelpad=2)
    return figure


def _write_numbers(ax: Axes, percent: NDArray[np.float64], *, size_pt: float) -> None:
    rows, columns = np.nonzero(percent >= 0.5)
    values = percent[rows, columns]
    numbers = PathCollection(
        [_outline(int(value + 0.5)) for value in values.tolist()],
        sizes=[size_pt**2],
        offsets=np.column_stack([columns, rows]),
        offset_transform=ax.transData,
        transform=Affine2D(),
        facecolors=["white" if value > 55 else INK for value in values],
        linewidths=0,
    )
    ax.add_collection(numbers, autolim=False)


@cache
def _outline(number: int) -> Path:
    """The number's glyphs, one unit high and centred on the origin."""
    path = TextPath((0, 0), str(number), size=1)
    return path.transformed(Affine2D().translate(-0.318 * len(str(number)), -0.365))


def _width(text: str) -> float:
    """How wide the text is drawn, in units of the font's size."""
    font = FontProperties(size=1)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def _short(label: str) -> str:
    return label if len(label) <= 36 else label[:35] + "…"
