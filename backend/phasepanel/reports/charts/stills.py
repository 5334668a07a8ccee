"""Stills side by side, each with a few words under it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from phasepanel.reports.charts.style import WIDTH_IN, most_lines

ACROSS = 3
# Enough for a third of the page's width at 300 dpi.
_PIXELS = 720


def contact_sheet(sets: Mapping[str, Sequence[tuple[Path, str]]]) -> Figure:
    """Under each heading, its pictures with their captions."""
    rows = [-(-len(own) // ACROSS) for own in sets.values()]
    lines = most_lines(caption for own in sets.values() for _, caption in own)
    heights_in = [0.25 + count * (1.4 + 0.12 * lines) for count in rows]
    figure = Figure(figsize=(WIDTH_IN, sum(heights_in) + 0.2), layout="constrained")
    parts = figure.add_gridspec(len(sets), height_ratios=heights_in)
    for index, (heading, own) in enumerate(sets.items()):
        grid = parts[index].subgridspec(rows[index], ACROSS)
        for position, (path, caption) in enumerate(own):
            ax = figure.add_subplot(grid[divmod(position, ACROSS)])
            with Image.open(path) as picture:
                picture.thumbnail((_PIXELS, _PIXELS))
                ax.imshow(picture.convert("RGB"))
            ax.set(xticks=[], yticks=[], frame_on=False)
            ax.set_xlabel(caption, size=7, labelpad=2)
            if not position:
                ax.set_title(heading, loc="left")
    return figure
