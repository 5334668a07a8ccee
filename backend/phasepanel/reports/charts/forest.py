"""Differences between people and models, with their intervals and verdicts."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import blended_transform_factory

from phasepanel.reports.charts.style import GREY, INK, WIDTH_IN, most_lines, wrap
from phasepanel.stats.verdicts import Verdict

# How each interval is drawn. The last lies so far below the middle of its row.
_USUAL: dict[str, Any] = {"linewidth": 2.4, "solid_capstyle": "butt"}
_DIFFER: dict[str, Any] = {"linewidth": 0.7, "solid_capstyle": "butt"}
_EQUIVALENT: dict[str, Any] = {"linewidth": 0.9, "linestyle": (0, (1, 1))}
_BELOW = 0.27


@dataclass(frozen=True)
class Difference:
    """One row of the plot, in percentage points. Rows with one heading are drawn together."""

    heading: str
    label: str
    colour: str
    mean: float | None
    interval: tuple[float, float] | None
    finding: str
    # It gives the intervals at the levels of the corrected tests.
    verdict: Verdict | None = None

    @property
    def ends(self) -> list[float]:
        """How far its marks reach."""
        tested = (self.verdict.differ, self.verdict.equivalent) if self.verdict else ()
        corrected = (100 * end for each in tested for end in (each.low, each.high))
        return [*(self.interval or (self.mean or 0,)), *corrected]


def forest(rows: Sequence[Difference], *, margin: float) -> Figure:
    is_judged = any(row.verdict for row in rows)
    # No name is shortened: the end of a run's label is what tells it from its like.
    headings = {row.heading: textwrap.fill(row.heading, 62) for row in rows}
    labels = {row.label: textwrap.fill(row.label, 27 if is_judged else 41) for row in rows}
    line_in = max(0.12 + 0.11 * most_lines(labels.values()), 0.27 * is_judged)
    # The room that a heading's further lines take, in rows.
    extra = {heading: text.count("\n") * 0.13 / line_in for heading, text in headings.items()}
    lines = len(rows) + len(headings) + sum(extra.values())
    height_in = 0.9 + 0.25 * is_judged + line_in * lines
    figure = Figure(figsize=(WIDTH_IN, height_in), layout="constrained")
    ratios = [1.6, 1.95, 3.55] if is_judged else [2.6, 2.3, 2.2]
    left, ax, right = figure.subplots(1, 3, sharey=True, width_ratios=ratios)
    left.set_axis_off()
    right.set_axis_off()
    # Headings run on over the plot.
    left.set_zorder(1)
    page = blended_transform_factory(left.transAxes, ax.transData)
    columns = (0, 0.385, 0.8) if is_judged else (0, 0.6, 0.6)
    y, paper = 0.0, {"facecolor": "white", "linewidth": 0, "pad": 1}
    for heading, text in headings.items():
        bold: dict[str, Any] = {"weight": "bold", "va": "center", "in_layout": False, "bbox": paper}
        left.text(0, y + extra[heading] / 2, text, transform=page, **bold)
        y += extra[heading]
        for row in (row for row in rows if row.heading == heading):
            y += 1
            left.text(0.05, y, labels[row.label], transform=page, va="center", in_layout=False)
            _draw(ax, row, y)
            _write(right, row, y, columns)
        y += 1
    titles = ("Difference (95% CI)", "Corrected intervals", "Verdict")
    for x, title in zip(columns, titles if is_judged else titles[:1], strict=False):
        right.text(x, -0.9, title, weight="bold", va="center", size=6.5, in_layout=False)
    reach = 1.1 * max(2 * margin, *(abs(end) for row in rows for end in row.ends))
    ax.axvspan(-margin, margin, color=GREY, alpha=0.15, linewidth=0)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.set(xlim=(-reach, reach), ylim=(lines - 0.4, -1.3), yticks=[])
    ax.set_xlabel("Accuracy, people minus model (percentage points)")
    ax.spines["left"].set_visible(False)
    ax.text(-reach, -0.9, "← Model better", va="center", color=GREY, size=6.5)
    ax.text(reach, -0.9, "People better →", va="center", ha="right", color=GREY, size=6.5)
    if is_judged:
        keys = [Line2D([], [], color=INK, **style) for style in (_USUAL, _DIFFER, _EQUIVALENT)]
        names = ["95% interval", "Corrected: differ if clear of zero"]
        names.append("Corrected: equivalent if inside the band")
        figure.legend(keys, names, loc="outside upper center", ncols=3)
    return figure


def _draw(ax: Axes, row: Difference, y: float) -> None:
    if row.interval:
        ax.plot(row.interval, [y, y], color=row.colour, **_USUAL)
    if row.verdict:
        for each, at, style in [
            (row.verdict.differ, y, _DIFFER),
            (row.verdict.equivalent, y + _BELOW, _EQUIVALENT),
        ]:
            ax.plot([100 * each.low, 100 * each.high], [at, at], color=row.colour, **style)
    if row.mean is not None:
        ax.plot(row.mean, y, "s", color=row.colour, markersize=5)


def _write(ax: Axes, row: Difference, y: float, columns: Sequence[float]) -> None:
    numbers = "" if row.mean is None else f"{row.mean:+z.1f}"
    numbers += " ({:+z.1f} to {:+z.1f})".format(*row.interval) if row.interval else ""
    tested = ""
    if row.verdict:
        differ, equivalent = row.verdict.differ, row.verdict.equivalent
        tested = f"Differ, {differ.percent}: {differ.ends}\n"
        tested += f"Equiv., {equivalent.percent}: {equivalent.ends}"
    texts = numbers.replace("-", "−"), tested, wrap(row.finding, 14)
    for x, text, size in zip(columns, texts, (6.5, 5.5, 6.5), strict=True):
        ax.text(x, y, text, va="center", size=size, in_layout=False)
