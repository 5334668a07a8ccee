"""Differences between people and models, with their intervals and verdicts."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from phasepanel.reports.charts.style import GREY, INK, WIDTH_IN, most_lines, wrap


@dataclass(frozen=True)
class Difference:
    """One row of the plot, in percentage points. Rows with one heading are drawn together."""

    heading: str
    label: str
    colour: str
    mean: float | None
    interval: tuple[float, float] | None
    finding: str


def forest(rows: Sequence[Difference], *, margin: float) -> Figure:
    # A heading is never shortened: the end of a run's label is what tells it from its like.
    headings = {row.heading: textwrap.fill(row.heading, 26) for row in rows}
    labels = {row.label: wrap(row.label, 32) for row in rows}
    line_in = 0.12 + 0.13 * most_lines(labels.values())
    # The room that a heading's further lines take, in rows.
    extra = {heading: text.count("\n") * 0.13 / line_in for heading, text in headings.items()}
    lines = len(rows) + len(headings) + sum(extra.values())
    figure = Figure(figsize=(WIDTH_IN, 0.75 + line_in * lines), layout="constrained")
    left, ax, right = figure.subplots(1, 3, sharey=True, width_ratios=[2.0, 2.7, 2.4])
    left.set_axis_off()
    right.set_axis_off()
    page = blended_transform_factory(left.transAxes, ax.transData)
    y = 0.0
    for heading, text in headings.items():
        middle = y + extra[heading] / 2
        left.text(0, middle, text, transform=page, weight="bold", va="center", in_layout=False)
        y += extra[heading]
        for row in (row for row in rows if row.heading == heading):
            y += 1
            left.text(0.05, y, labels[row.label], transform=page, va="center")
            numbers = "" if row.mean is None else f"{row.mean:+.1f}"
            if row.interval:
                ax.plot(
                    row.interval, [y, y], color=row.colour, linewidth=1.6, solid_capstyle="butt"
                )
                numbers += " ({:+.1f} to {:+.1f})".format(*row.interval)
            if row.mean is not None:
                ax.plot(row.mean, y, "s", color=row.colour, markersize=5)
            right.text(0, y, numbers.replace("-", "−"), va="center", size=7)
            right.text(0.57, y, wrap(row.finding, 16), va="center", size=7)
        y += 1
    right.text(0, -0.4, "Difference (95% CI)", weight="bold", va="center", size=7)
    right.text(0.57, -0.4, "Verdict", weight="bold", va="center", size=7)
    ends = [end for row in rows for end in row.interval or (row.mean or 0,)]
    reach = 1.1 * max(2 * margin, *map(abs, ends))
    ax.axvspan(-margin, margin, color=GREY, alpha=0.15, linewidth=0)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.set(xlim=(-reach, reach), ylim=(lines - 0.4, -0.8), yticks=[])
    ax.set_xlabel("Accuracy, people minus model (percentage points)")
    ax.spines["left"].set_visible(False)
    ax.text(-reach, -0.4, "← Model better", va="center", color=GREY, size=7)
    ax.text(reach, -0.4, "People better →", va="center", ha="right", color=GREY, size=7)
    return figure
