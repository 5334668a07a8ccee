"""Accuracy along a scale (confidence, probability, training data) and phase by phase."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from phasepanel.reports.charts.style import GREY, INK, MARKERS, WIDTH_IN, most_lines, panels, wrap

Interval = tuple[float, float]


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
    figure, axes = panels(len(charts), across=2, height_in=2.9)
    span = ticks[-1] - ticks[0]
    names = list(dict.fromkeys(curve.name for chart in charts.values() for curve in chart))
    legend: dict[str, Artist] = {}
    for ax, (title, chart) in zip(axes, charts.items(), strict=True):
        if diagonal:
            ax.plot([0, 100], [0, 100], color=GREY, linewidth=0.6, linestyle="--")
        for curve in chart:
            position = names.index(curve.name)
            # Side by side, so that intervals at the same level do not hide each other.
            shift = 0 if diagonal else 0.012 * span * (position - (len(names) - 1) / 2)
            x = np.asarray(curve.x) + shift
            marker = MARKERS[position % len(MARKERS)]
            (legend[curve.name],) = ax.plot(x, curve.y, marker=marker, color=curve.colour)
            bars = [(at, *ends) for at, ends in zip(x, curve.intervals, strict=True) if ends]
            if bars:
                ax.vlines(*np.transpose(bars), color=curve.colour, linewidth=0.7)
        ax.set(xticks=ticks, xlim=(ticks[0] - 0.06 * span, ticks[-1] + 0.06 * span))
        ax.set(xlabel=label, ylabel="Accuracy (%)", title=wrap(title, 40))
        if margin is not None:
            ax.axhline(0, color=INK, linewidth=0.6)
            ax.axhline(margin, color=GREY, linewidth=0.8, linestyle="--")
            ax.set_ylabel("People minus model (points)")
        elif whole_scale:
            ax.set_ylim(-3, 103)
        ax.grid(axis="y")
    if names != list(charts):
        _legend(figure, legend, across=2 * min(len(charts), 2))
    return figure


@dataclass(frozen=True)
class Dots:
    """Percent for each phase, or None where the phase did not occur."""

    name: str
    colour: str
    values: Sequence[float | None]


def by_phase(charts: Mapping[str, Sequence[Dots]], phases: Sequence[str]) -> Figure:
    labels = [wrap(phase, 40) for phase in phases]
    row_in = 0.09 + 0.13 * most_lines(labels)
    figure = Figure(figsize=(WIDTH_IN, 1.4 + row_in * len(phases)), layout="constrained")
    axes = figure.subplots(1, len(charts), squeeze=False)[0]
    rows = np.arange(len(phases))
    names = list(dict.fromkeys(dots.name for chart in charts.values() for dots in chart))
    legend: dict[str, Artist] = {}
    for ax, (title, chart) in zip(axes, charts.items(), strict=True):
        ax.hlines(rows, 0, 100, color="#f0f0f0", linewidth=11, zorder=0)
        for i, dots in enumerate(chart):
            y = rows + 0.44 * ((i + 0.5) / len(chart) - 0.5)
            marker = MARKERS[names.index(dots.name) % len(MARKERS)]
            values = np.array(dots.values, dtype=float)
            (legend[dots.name],) = ax.plot(values, y, marker, color=dots.colour, markersize=3.6)
        ax.set(xlim=(-4, 104), ylim=(len(phases) - 0.4, -0.6), xticks=range(0, 101, 25), yticks=[])
        ax.set(xlabel="Recognised (%)", title=wrap(title, 24))
        ax.spines["left"].set_visible(False)
    axes[0].set_yticks(rows, labels)
    axes[0].tick_params(axis="y", length=0)
    _legend(figure, legend, across=5)
    return figure


def _legend(figure: Figure, entries: Mapping[str, Artist], *, across: int) -> None:
    names = [wrap(name, 24) for name in entries]
    figure.legend(list(entries.values()), names, loc="outside upper center", ncols=across)
