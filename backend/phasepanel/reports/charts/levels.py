"""A forest plot of people minus model for many sets of answers, in comparisons side by side."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasepanel.reports.charts.style import GREY, INK, WIDTH_IN

# So many comparisons fit side by side, and so many lines on a page.
MOST_PANELS = 2
MOST_LINES = 44
_LINE_IN = 0.165


@dataclass(frozen=True)
class Level:
    """One line of one panel, in percentage points."""

    heading: str
    label: str
    readers: int
    mean: float
    interval: tuple[float, float] | None
    # Shown beside the heading, such as the test of whether its levels differ.
    note: str = ""


def levels_forest(panels: Mapping[str, Sequence[Level]], *, margin: float) -> Figure:
    """The first level of each panel is its overall result, which a dashed line carries down."""
    lines = lines_of([level for own in panels.values() for level in own])
    titles = [textwrap.fill(title, 76 // len(panels)) for title in panels]
    top_in = 0.14 * max(title.count("\n") + 1 for title in titles)
    figure = Figure(figsize=(WIDTH_IN, 0.95 + top_in + _LINE_IN * len(lines)), layout="constrained")
    ratios = [2.0, *[2.4 / len(panels) ** 0.85, 1.6] * len(panels)]
    names, *axes = figure.subplots(1, len(ratios), width_ratios=ratios)
    for ax in (names, *axes):
        ax.set(ylim=(len(lines) - 0.4, -1.6), yticks=[])
    names.set_axis_off()
    for (heading, label), y in lines.items():
        text = label or heading
        # The end is kept, since it says whether a division was planned.
        text = text if len(text) <= 33 else f"{text[:18]}…{text[-14:]}"
        _write(names, 0.06 * bool(label), y, text, weight="normal" if label else "bold")
    ends = [end for own in panels.values() for one in own for end in one.interval or (one.mean,)]
    low, high = min(-1.5 * margin, *ends), max(1.5 * margin, *ends)
    for index, levels in enumerate(panels.values()):
        ax, numbers = axes[2 * index : 2 * index + 2]
        ax.axvspan(-margin, margin, color=GREY, alpha=0.15, linewidth=0)
        ax.axvline(0, color=INK, linewidth=0.6)
        ax.axvline(levels[0].mean, color=GREY, linewidth=0.6, linestyle="--")
        ax.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
        ax.set_xlabel("People minus model\n(percentage points)")
        ax.spines["left"].set_visible(False)
        ax.set_title(" " + "\n" * round(top_in / 0.14 - 1))
        ax.text(
            0,
            1.01,
            titles[index],
            transform=ax.transAxes,
            va="bottom",
            weight="bold",
            size=7,
            in_layout=False,
        )
        _panel(ax, numbers, levels, lines)
    return figure


def lines_of(levels: Sequence[Level]) -> dict[tuple[str, str], int]:
    """The line of each heading, under an empty label, and of each of its levels."""
    labels: dict[str, dict[str, None]] = {}
    for level in levels:
        labels.setdefault(level.heading, {"": None})[level.label] = None
    keys = ((heading, label) for heading, own in labels.items() for label in own)
    return {key: y for y, key in enumerate(keys)}


def _panel(
    ax: Axes, numbers: Axes, levels: Sequence[Level], lines: Mapping[tuple[str, str], int]
) -> None:
    numbers.set_axis_off()
    _write(numbers, 0.1, -1, "n", weight="bold", ha="right")
    _write(numbers, 0.18, -1, "Difference (95% CI)", weight="bold")
    for heading, note in {level.heading: level.note for level in levels}.items():
        _write(numbers, 0.18, lines[heading, ""], note, style="italic")
    for level in levels:
        y, text = lines[level.heading, level.label], f"{level.mean:+z.1f}"
        if level.interval:
            ax.plot(level.interval, [y, y], color=INK, linewidth=1, solid_capstyle="butt")
            text += " ({:+z.1f} to {:+z.1f})".format(*level.interval)
        ax.plot(level.mean, y, "D" if level is levels[0] else "s", color=INK, markersize=3.5)
        _write(numbers, 0.1, y, f"{level.readers:,}", ha="right")
        _write(numbers, 0.18, y, text.replace("-", "−"))


def _write(ax: Axes, x: float, y: float, text: str, **style: str) -> None:
    """Text on a line of the plot, at a fraction of the panel's width."""
    place = ax.get_yaxis_transform()
    ax.text(x, y, text, style, transform=place, va="center", size=6.5, in_layout=False)
