"""Timelines as coloured ribbons: the annotated phases above the predicted ones."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from phasepanel.analysis.predicted import Example
from phasepanel.reports.charts.style import INK, WIDTH_IN, most_lines, wrap

# Light and dark take turns, so that phases that follow each other differ in grey too.
PHASE_COLOURS = (
    *("#88CCEE", "#332288", "#F0E442", "#117733", "#FFAABB", "#882255", "#AAE8CC", "#0067C5"),
    *("#F5A623", "#222222", "#D5C3F5", "#B33000", "#BBCC33", "#005F66", "#FFDDB0", "#9A30B5"),
    *("#C8C8C8", "#6B4A12", "#2FD0C8", "#D1105A"),
)
# A stretch carries its phase's number if it takes up this share of the ribbon.
_ROOM_FOR_NUMBER = 0.02


def ribbons(examples: Mapping[str, Sequence[Example]], phases: Sequence[str]) -> Figure:
    """A pair of ribbons for each example, under the title of its run."""
    colours = {phase: PHASE_COLOURS[i % len(PHASE_COLOURS)] for i, phase in enumerate(phases)}
    numbers = {phase: str(number) for number, phase in enumerate(phases, 1)}
    labels = [wrap(f"{numbers[phase]}  {phase}", 34) for phase in phases]
    rows = [(title, each) for title, own in examples.items() for each in own]
    legend_in = -(-len(phases) // 3) * (0.04 + 0.11 * most_lines(labels))
    height_in = 0.8 * len(rows) + 0.25 * len(examples) + 0.4 + legend_in
    figure = Figure(figsize=(WIDTH_IN, height_in), layout="constrained")
    *axes, key = figure.subplots(len(rows) + 1, height_ratios=[*[0.4] * len(rows), legend_in])
    for ax, (title, each) in zip(axes, rows, strict=True):
        for y, seconds in enumerate((each.annotated, each.predicted)):
            _ribbon(ax, y, seconds, colours, numbers)
        ax.set(xlim=(0, len(each.annotated) / 60), ylim=(1.5, -0.5))
        ax.set_yticks([0, 1], ["Annotated", "Predicted"])
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        heading = f"{each.rank} procedure: {100 * each.accuracy:.1f}% of seconds right"
        if each is examples[title][0]:
            ax.annotate(
                textwrap.fill(title, 90),
                (0, 1),
                (0, 15),
                xycoords="axes fraction",
                textcoords="offset points",
                weight="bold",
                size=8,
            )
        ax.set_title(heading, loc="left", weight="normal", size=7.5, pad=3)
    axes[-1].set_xlabel("Time (minutes)")
    patches = [Patch(facecolor=colour, edgecolor=INK, linewidth=0.3) for colour in colours.values()]
    key.set_axis_off()
    key.legend(patches, labels, loc="upper right", ncols=3, borderaxespad=0).set_in_layout(False)
    return figure


def _ribbon(
    ax: Axes,
    y: int,
    seconds: Sequence[str | None],
    colours: Mapping[str, str],
    numbers: Mapping[str, str],
) -> None:
    # As a picture, since a model can change its answer thousands of times.
    shades = {phase: to_rgb(colour) for phase, colour in colours.items()}
    pixels = [[shades.get(phase or "", (1, 1, 1)) for phase in seconds]]
    extent = (0, len(seconds) / 60, y + 0.44, y - 0.44)
    ax.imshow(pixels, extent=extent, aspect="auto", interpolation="nearest")
    start = 0
    for phase, run in groupby(seconds):
        length = len(list(run))
        if phase in shades and length >= _ROOM_FOR_NUMBER * len(seconds):
            red, green, blue = shades[phase]
            ink = INK if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"
            middle = (start + length / 2) / 60
            ax.text(middle, y, numbers[phase], color=ink, size=6.5, ha="center", va="center")
        start += length
