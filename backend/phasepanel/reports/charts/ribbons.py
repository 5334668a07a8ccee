"""Timelines as coloured ribbons: the annotated phases above the predicted ones."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phasepanel.analysis.predicted import Example
from phasepanel.reports.charts.sheet import EDGE, RIGHT, TICKS_IN, Sheet
from phasepanel.reports.charts.style import INK, LINE_IN
from phasepanel.reports.charts.text import fit, height_of

# Light and dark take turns, so that phases that follow each other differ in grey too.
PHASE_COLOURS = (
    *("#88CCEE", "#332288", "#F0E442", "#117733", "#FFAABB", "#882255", "#AAE8CC", "#0067C5"),
    *("#F5A623", "#222222", "#D5C3F5", "#B33000", "#BBCC33", "#005F66", "#FFDDB0", "#9A30B5"),
    *("#C8C8C8", "#6B4A12", "#2FD0C8", "#D1105A"),
)
# A stretch carries its phase's number if it takes up this share of the ribbon.
_ROOM_FOR_NUMBER = 0.024
_LEFT = 0.7
_WHITE = (1, 1, 1)
# Each ribbon is one unit high. The strip of wrong seconds under them is lower.
_UNIT_IN = 0.18
_UNITS = 2.6
_KEY_COLUMNS = 3


def ribbons(examples: Mapping[str, Sequence[Example]], phases: Sequence[str]) -> Figure:
    """A pair of ribbons for each example, under the title of its run."""
    colours = {phase: PHASE_COLOURS[i % len(PHASE_COLOURS)] for i, phase in enumerate(phases)}
    numbers = {phase: str(number) for number, phase in enumerate(phases, 1)}
    sheet, y, width = Sheet(), EDGE, RIGHT - 0.1 - _LEFT
    for title, own in examples.items():
        y = sheet.heading(y, title) + 0.02
        for each in own:
            heading = f"{each.rank} procedure: {100 * each.accuracy:.1f}% of seconds right"
            sheet.text(_LEFT, y, heading, va="top")
            y += LINE_IN + 0.02
            ax = sheet.axes(_LEFT, y, width, _UNITS * _UNIT_IN)
            for row, name in enumerate(("Annotated", "Predicted")):
                _ribbon(ax, row, (each.annotated, each.predicted)[row], colours, numbers)
                sheet.text(_LEFT - 0.05, y + (row + 0.5) * _UNIT_IN, name, ha="right")
            _marks(ax, each)
            sheet.text(_LEFT - 0.05, y + 2.28 * _UNIT_IN, "Wrong", ha="right")
            ax.set(xlim=(0, len(each.annotated) / 60), ylim=(_UNITS - 0.5, -0.5))
            ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
            ax.spines["left"].set_visible(False)
            y += _UNITS * _UNIT_IN + TICKS_IN + 0.03
    sheet.text(_LEFT + width / 2, y, "Time (minutes)", ha="center", va="top")
    return sheet.finish(_key(sheet, y + LINE_IN + 0.08, colours))


def _key(sheet: Sheet, top: float, colours: Mapping[str, str]) -> float:
    width, rows = (RIGHT - EDGE) / _KEY_COLUMNS, -(-len(colours) // _KEY_COLUMNS)
    names = [fit(phase, width - 0.4, lines=1 + (rows <= 7)) for phase in colours]
    row_in = height_of(names) + 0.04
    for i, (name, colour) in enumerate(zip(names, colours.values(), strict=True)):
        x, y = EDGE + i // rows * width, top + (i % rows + 0.5) * row_in
        sheet.box(x, y - 0.07, 0.24, 0.14, facecolor=colour, edgecolor=INK, linewidth=0.3)
        sheet.text(x + 0.12, y, str(i + 1), ha="center", color=_ink_on(colour))
        sheet.text(x + 0.3, y, name)
    return top + rows * row_in


def _ink_on(colour: str) -> str:
    red, green, blue = to_rgb(colour)
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"


def _marks(ax: Axes, example: Example) -> None:
    """Where the annotated phase changes and where the model is wrong, which grey would hide."""
    changes = [t / 60 for t, (a, b) in enumerate(pairwise(example.annotated), 1) if a != b]
    ax.vlines(changes, -0.44, 0.44, color="white", linewidth=0.6)
    pairs = zip(example.annotated, example.predicted, strict=True)
    ink = to_rgb(INK)
    _strip(ax, [ink if a != b else _WHITE for a, b in pairs], 1.6, 1.95)


def _strip(ax: Axes, colours: Sequence[tuple[float, ...]], top: float, bottom: float) -> None:
    """A colour for each second: as a picture, since they can change thousands of times."""
    pixels = np.rint(255 * np.array([colours])).astype(np.uint8)
    extent = (0, len(colours) / 60, bottom, top)
    ax.imshow(pixels, extent=extent, aspect="auto", interpolation="nearest")


def _ribbon(
    ax: Axes,
    y: int,
    seconds: Sequence[str | None],
    colours: Mapping[str, str],
    numbers: Mapping[str, str],
) -> None:
    shades = {phase: to_rgb(colour) for phase, colour in colours.items()}
    _strip(ax, [shades.get(phase or "", _WHITE) for phase in seconds], y - 0.44, y + 0.44)
    start = 0
    for phase, run in groupby(seconds):
        length = len(list(run))
        if phase and phase in shades and length >= _ROOM_FOR_NUMBER * len(seconds):
            middle, ink = (start + length / 2) / 60, _ink_on(colours[phase])
            ax.text(middle, y, numbers[phase], color=ink, ha="center", va="center_baseline")
        start += length
