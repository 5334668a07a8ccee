"""Participants' values, with their mean and the models': a panel for each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from phasepanel.reports.charts.sheet import BOTTOM, EDGE, RIGHT, Sheet, evenly, in_sets
from phasepanel.reports.charts.style import GREY, INK, LINE_IN, point_style
from phasepanel.reports.charts.text import fit, height_of, width_of
from phasepanel.stats.means import Mean

_LEFT = 0.68
_GAP = 0.08
# So many conditions fit across the page, in so many rows of panels.
_COLUMNS = 8
_ROWS = 2
# The least height of a plot for the sake of which further models' numbers are left off.
_LEAST_IN = 1.5
_MARKER_IN = 0.11
_PAIR = {"color": "#b4b4b4", "linewidth": 0.4}


@dataclass(frozen=True)
class ModelMean:
    name: str
    colour: str
    mean: Mean


@dataclass(frozen=True)
class Column:
    """One condition. `values` are by participant, and a line joins those of the same one."""

    name: str
    values: Mapping[str, float]
    mean: Mean
    models: Sequence[ModelMean] = field(default_factory=list)


@dataclass(frozen=True)
class Panel:
    title: str
    colour: str
    columns: Sequence[Column]
    remark: str = ""


@dataclass(frozen=True)
class Scale:
    """`ticks` span the scale. Values are multiplied by `factor` to lie on it."""

    label: str
    ticks: Sequence[float]
    factor: float = 1


def pages(panels: Sequence[Panel]) -> list[Sequence[Panel]]:
    """The panels in sets that fit one figure, without those that have no participants."""
    panels = [p for p in panels if any(column.values for column in p.columns)] or panels
    return in_sets(panels, evenly(len(panels), _ROWS * _most_across(panels)))


def distributions(panels: Sequence[Panel], scale: Scale) -> Figure:
    """A violin's area is proportional to its number of participants."""
    sheet, count = Sheet(), len(panels[0].columns)
    columns = [column for panel in panels for column in panel.columns]
    keys = {m.name: point_style(m.colour) | {"linestyle": "--"} for c in columns for m in c.models}
    y = sheet.key(EDGE, keys)
    rows = in_sets(panels, across := evenly(len(panels), _most_across(panels)))
    width = min(2.0 * count, (RIGHT - _LEFT + _GAP) / across - _GAP)
    left, each = (_LEFT + RIGHT + _GAP - across * (width + _GAP)) / 2, width / count
    titles = {p.title: fit(p.title, width - 0.04, bold=True) for p in panels}
    remarks = {p.title: fit(p.remark, width - 0.04, lines=1) for p in panels}
    names = {c.name: fit(c.name, each - 0.05, lines=3) for c in columns}
    above = height_of(titles.values()) + height_of(remarks.values()) + 0.05
    means = [mean for c in columns for mean in (c.mean, *(m.mean for m in c.models))]
    is_narrow = width_of(*(_numbers(m, scale) for m in means)) + _MARKER_IN > each - 0.02
    number_in = LINE_IN * (1 + is_narrow) + 0.025
    below = 0.08 + height_of(names.values()) + LINE_IN + 0.025 + number_in + 0.1
    room, most = (BOTTOM - y) / len(rows) - above - below, max(len(c.models) for c in columns)
    listed = min(most, max(1, int((room - _LEAST_IN) / number_in)))
    height = min(2.7, room - listed * number_in)
    grid = np.linspace(scale.ticks[0], scale.ticks[-1], 81)
    widest = max(_density(c, scale, grid).max() for c in columns) or 1
    for row in rows:
        y += above
        label = fit(scale.label, height + 0.3, lines=1 + ("\n" not in scale.label))
        sheet.upright(left - 0.3, y + height / 2, label)
        names_y = y + height + 0.05
        n_y = names_y + height_of(names.values()) + 0.03
        lines = [n_y + LINE_IN + 0.025 + i * number_in for i in range(1 + listed)]
        stubs = ["n", "Participants" if most else "Mean", "Models" if listed > 1 else "Model"]
        for stub, at in zip(stubs, [n_y, *lines], strict=False):
            sheet.text(left - 0.06, at, stub, ha="right", va="top")
        for i, panel in enumerate(row):
            x = left + i * (width + _GAP)
            title = titles[panel.title]
            at = y - 0.04 - height_of(remarks.values())
            sheet.text(x + width / 2, at, title, bold=True, ha="center", va="bottom")
            sheet.text(x + width / 2, y - 0.03, remarks[panel.title], ha="center", va="bottom")
            ax = sheet.axes(x, y, width, height)
            _panel(ax, panel, scale, grid, widest)
            ax.tick_params(labelleft=not i, left=not i)
            if not any(column.values for column in panel.columns):
                nobody = fit("No participants", width)
                sheet.text(x + width / 2, y + height / 2, nobody, ha="center", color=GREY)
            for j, column in enumerate(panel.columns):
                middle = x + (j + 0.5) * each
                sheet.text(middle, names_y, names[column.name], ha="center", va="top")
                sheet.text(middle, n_y, f"{len(column.values):,}", ha="center", va="top")
                shown = [(panel.colour, column.mean), *((m.colour, m.mean) for m in column.models)]
                for (colour, mean), at in zip(shown, lines, strict=False):
                    text = _numbers(mean, scale).replace(" ", "\n" if is_narrow else " ")
                    _write_mean(sheet, middle, at, text, colour)
        y += height + below + listed * number_in
    return sheet.finish(y - 0.08)


def _most_across(panels: Sequence[Panel]) -> int:
    return min(4, max(1, _COLUMNS // len(panels[0].columns)))


def _numbers(mean: Mean, scale: Scale) -> str:
    if mean.mean is None:
        return ""
    if mean.low is None or mean.high is None:
        return f"{scale.factor * mean.mean:.1f}"
    return "{:.1f} ({:.1f}–{:.1f})".format(
        *(scale.factor * value for value in (mean.mean, mean.low, mean.high))
    )


def _write_mean(sheet: Sheet, middle: float, y: float, text: str, colour: str) -> None:
    """The numbers, after the marker that they are drawn with."""
    if text:
        first, _, rest = text.partition("\n")
        start = middle - (width_of(first) + _MARKER_IN) / 2
        sheet.line([start + 0.04], [y + LINE_IN / 2], markersize=3.5, **point_style(colour))
        sheet.text(start + _MARKER_IN, y, first, va="top")
        sheet.text(middle, y + LINE_IN, rest, ha="center", va="top")


def _panel(ax: Axes, panel: Panel, scale: Scale, grid: np.ndarray, widest: float) -> None:
    spare = 0.03 * np.ptp(grid)
    ax.set(xlim=(-0.5, len(panel.columns) - 0.5), yticks=scale.ticks)
    ax.set_ylim(grid[0] - spare, grid[-1] + spare)
    ax.grid(axis="y")
    places = []
    for x, column in enumerate(panel.columns):
        half = 0.24 * _density(column, scale, grid) / widest
        places.append(_violin(ax, x - 0.18, column, scale, grid, half, panel.colour))
        _estimate(ax, x + 0.15, column.mean, scale, panel.colour)
        for i, model in enumerate(column.models):
            _estimate(
                ax, x + 0.2 + 0.3 * (i + 0.5) / len(column.models), model.mean, scale, model.colour
            )
            if model.mean.mean is not None and not i:
                level = [scale.factor * model.mean.mean] * 2
                ax.plot([x - 0.45, x + 0.45], level, "--", color=model.colour, linewidth=0.8)
    pairs = [(a[who], b[who]) for a, b in pairwise(places) for who in a if who in b]
    faint = min(1, max(0.15, 40 / max(1, len(pairs))))
    ax.add_collection(LineCollection(pairs, alpha=faint, zorder=0.8, **_PAIR), autolim=False)


def _estimate(ax: Axes, x: float, mean: Mean, scale: Scale, colour: str) -> None:
    """People's interval is in ink, since a light colour would fade when printed in grey."""
    style = point_style(colour)
    edge = colour if style["mfc"] == "white" else INK
    if mean.low is not None and mean.high is not None:
        ends = [scale.factor * mean.low, scale.factor * mean.high]
        ax.plot([x, x], ends, color=edge, zorder=3)
    if mean.mean is not None:
        ax.plot(x, scale.factor * mean.mean, markersize=4.5, mec=edge, zorder=4, **style)


def _density(column: Column, scale: Scale, grid: np.ndarray) -> np.ndarray:
    """Participants per step of the grid, smoothed by Scott's rule."""
    values = scale.factor * np.array(list(column.values.values()))
    if len(values) == 0:
        return np.zeros_like(grid)
    distinct = np.unique(values)
    # Kernels narrower than the scale's own steps would draw a string of beads.
    step = np.diff(distinct).min() if len(distinct) > 1 else 0
    width = max(np.std(values) * len(values) ** -0.2, min(step / 2, np.ptp(grid) / 8))
    distances = (grid[:, None] - values) / max(width, np.ptp(grid) / 30)
    kernels = np.exp(-(distances**2) / 2)
    density: np.ndarray = (kernels / kernels.sum(axis=0)).sum(axis=1)
    return density


def _violin(
    ax: Axes,
    x: float,
    column: Column,
    scale: Scale,
    grid: np.ndarray,
    half: np.ndarray,
    colour: str,
) -> dict[str, tuple[float, float]]:
    """Returns where each participant's dot lies. A handful of them has no shape to draw."""
    people = sorted(column.values, key=column.values.__getitem__)
    values = scale.factor * np.array([column.values[who] for who in people])
    if len(people) >= 5:
        shown = half > half.max() / 100
        ax.fill_betweenx(grid, x - half, x + half, where=shown, color=colour, alpha=0.2, lw=0)
    # Golden-ratio offsets keep equal values apart without the clumps of random jitter.
    offsets = 2 * ((0.5 + np.arange(len(values)) * 0.618034) % 1) - 1
    dots = x + 0.8 * offsets * np.interp(values, grid, half)
    size = 2.6 if len(values) < 100 else 1.4
    ax.plot(dots, values, "o", color=colour, markersize=size, markeredgewidth=0)
    return dict(zip(people, zip(dots, values, strict=True), strict=True))
