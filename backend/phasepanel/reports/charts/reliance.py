"""Assisted reading: accuracy with and without the model, beside readers' reliance on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasepanel.reports.charts.style import GREY, INK, PALETTE, WIDTH_IN, wrap
from phasepanel.stats.means import Mean

_ACCURACY_COLOURS = (GREY, INK, PALETTE[2])


@dataclass(frozen=True)
class Reading:
    """One row of the figure. `accuracies` are those alone, of the model and assisted."""

    title: str
    finding: str
    accuracies: Mapping[str, Mean]
    shares: Mapping[str, Mean]


def assisted_reading(readings: Sequence[Reading]) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 2.15 * len(readings)), layout="constrained")
    rows = figure.subplots(len(readings), 2, squeeze=False)
    for (left, right), reading in zip(rows, readings, strict=True):
        _shares(left, reading.accuracies, _ACCURACY_COLOURS)
        left.set_title(wrap(reading.title, 44), loc="left", pad=24)
        left.annotate(reading.finding, (0, 1), (0, 3), "axes fraction", "offset points", size=7)
        left.set_xlabel("Accuracy (%)")
        _shares(right, reading.shares, [PALETTE[5]] * len(reading.shares))
        right.set_title("Reliance on the model", loc="left", pad=24)
        right.set_xlabel("Share of those answers (%)")
    return figure


def _shares(ax: Axes, shares: Mapping[str, Mean], colours: Sequence[str]) -> None:
    for y, (share, colour) in enumerate(zip(shares.values(), colours, strict=True)):
        if share.low is not None and share.high is not None:
            ax.plot([100 * share.low, 100 * share.high], [y, y], color=colour, linewidth=1.6)
        if share.mean is not None:
            x = 100 * share.mean
            ax.plot(x, y, "s", color=colour, markersize=5, clip_on=False)
            ax.annotate(
                f"{x:.1f}", (x, y), (0, 4.5), textcoords="offset points", ha="center", size=7
            )
    ax.set_yticks(range(len(shares)), [f"{name}\nn = {s.n:,}" for name, s in shares.items()])
    ax.set(xlim=(-2, 102), ylim=(len(shares) - 0.5, -0.7))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
