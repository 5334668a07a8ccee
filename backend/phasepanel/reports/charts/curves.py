"""Accuracy along a scale: confidence, probability or training data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phasepanel.reports.charts.sheet import BOTTOM, EDGE, RIGHT, TICKS_IN, Sheet, evenly, in_sets
from phasepanel.reports.charts.style import GREY, INK, LINE_IN, line_style
from phasepanel.reports.charts.text import fit, height_of

Interval = tuple[float, float]

_LEFT = 0.58
_GAP = 0.2


@dataclass(frozen=True)
class Curve:
    """Accuracies and their intervals in percent."""

    name: str
    colour: str
    x: Sequence[float]
    y: Sequence[float]
    intervals: Sequence[Interval | None]


def curves(
    charts: Mapping[str, Sequence[Curve]],
    *,
    label: str,
    ticks: Sequence[float],
    diagonal: bool = False,
    whole_scale: bool = True,
    margin: float | None = None,
) -> Figure:
    """With a `margin`, the curves are people's lead over a model, drawn against that margin."""
    sheet = Sheet()
    colours = {curve.name: curve.colour for chart in charts.values() for curve in chart}
    names = list(colours)
    keys = {name: line_style(colour) for name, colour in colours.items()}
    y = sheet.key(EDGE, keys if names != list(charts) else {})
    across = evenly(len(charts), 3 if len(charts) <= 9 else 4)
    rows = in_sets(list(charts), across)
    width = min(4.2, (RIGHT - 0.05 - _LEFT + _GAP) / across - _GAP)
    left = _LEFT + (RIGHT - 0.05 - _LEFT + _GAP - across * (width + _GAP)) / 2
    titles = {title: fit(title, width, lines=3, bold=True) for title in charts}
    above = height_of(titles.values()) + 0.05
    room = (BOTTOM - y - LINE_IN) / len(rows) - above - TICKS_IN - 0.05
    height, top = max(0.6, min(2.4, width, room)), y + above
    limits = (-3, 103) if whole_scale and margin is None else _limits(charts, margin)
    span = ticks[-1] - ticks[0]
    # Side by side, so that intervals at the same level do not hide each other.
    step = 0 if diagonal or not whole_scale else span * min(0.014, 0.09 / max(1, len(names)))
    shifts = {name: step * (i - (len(names) - 1) / 2) for i, name in enumerate(names)}
    for row in rows:
        y += above
        for column, title in enumerate(row):
            x = left + column * (width + _GAP)
            sheet.text(x + width / 2, y - 0.04, titles[title], bold=True, ha="center", va="bottom")
            ax = sheet.axes(x, y, width, height)
            ax.set(xticks=ticks, xlim=(ticks[0] - 0.06 * span, ticks[-1] + 0.06 * span))
            ax.set_ylim(limits)
            ax.yaxis.set_major_locator(MaxNLocator(min(6, int(height / 0.2)), steps=[1, 2, 5, 10]))
            ax.tick_params(labelleft=not column)
            ax.grid(axis="y")
            if diagonal:
                ax.plot([0, 100], [0, 100], color=GREY, linewidth=0.6, linestyle="--")
            if margin is not None:
                ax.axhline(0, color=INK, linewidth=0.6)
                ax.axhline(margin, color=GREY, linewidth=0.8, linestyle="--")
            for curve in charts[title]:
                _draw(ax, curve, shifts[curve.name])
        y += height + TICKS_IN + 0.05
    measure = "Accuracy (%)" if margin is None else "Participants minus model (points)"
    sheet.upright(left - 0.38, (top + y - TICKS_IN) / 2, measure)
    sheet.text(left + (across * (width + _GAP) - _GAP) / 2, y + 0.03, label, ha="center")
    return sheet.finish(y + LINE_IN)


def _limits(charts: Mapping[str, Sequence[Curve]], margin: float | None) -> Interval:
    """One scale for all panels, which holds every interval."""
    reached = [] if margin is None else [0, margin]
    for curve in (curve for chart in charts.values() for curve in chart):
        reached += [*curve.y, *(end for ends in curve.intervals for end in ends or ())]
    low, high = min(reached, default=0), max(reached, default=100)
    spare = max(0.06 * (high - low), 0.5)
    return low - spare, high + spare


def _draw(ax: Axes, curve: Curve, shift: float) -> None:
    x = np.asarray(curve.x) + shift
    ax.plot(x, curve.y, **line_style(curve.colour))
    if bars := [(at, *ends) for at, ends in zip(x, curve.intervals, strict=True) if ends]:
        ax.vlines(*np.transpose(bars), color=curve.colour, linewidth=0.7, zorder=1.9)
