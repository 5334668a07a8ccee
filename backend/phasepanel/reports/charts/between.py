"""Every model against every other, as a triangle of differences."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from phasepanel.reports.charts.style import INK, WIDTH_IN, most_lines


def triangle(names: Sequence[str], cells: Mapping[tuple[int, int], tuple[float, bool]]) -> Figure:
    """`cells` has, for a row and an earlier column, a difference in points and whether it is shown.

    Columns go by their rows' numbers, since the names are too long to stand twice.
    """
    labels = [textwrap.fill(f"{n}. {name}", 48) for n, name in enumerate(names, 1)]
    row_in = 0.14 + 0.11 * most_lines(labels)
    figure = Figure(figsize=(WIDTH_IN, 0.7 + row_in * len(names)), layout="constrained")
    ax = figure.subplots()
    values = np.full((len(names), len(names) - 1), np.nan)
    size = min(7.5, 80 / len(names))
    for (row, column), (points, differs) in cells.items():
        values[row, column] = points
        text = f"{points:+z.1f}".replace("-", "−") + "*" * differs
        weight = "bold" if differs else "normal"
        ax.text(column, row, text, ha="center", va="center", color=INK, weight=weight, size=size)
    # The scale reaches past the largest difference, so that every cell stays light under its text.
    reach = 2 * max([5, *(abs(points) for points, _ in cells.values())])
    edges = (np.arange(count + 1) - 0.5 for count in values.shape[::-1])
    ax.pcolormesh(*edges, values, cmap="RdBu", vmin=-reach, vmax=reach, edgecolors="white")
    ax.set_yticks(range(len(names)), labels)
    ax.set_xticks(range(len(names) - 1), [str(n) for n in range(1, len(names))])
    ax.set_xlabel("Accuracy, row minus column (percentage points)")
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return figure
