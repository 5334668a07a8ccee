"""Stills side by side, each with a few words under it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from phasepanel.reports.charts.sheet import BOTTOM, EDGE, RIGHT, Sheet, in_sets
from phasepanel.reports.charts.style import LINE_IN
from phasepanel.reports.charts.text import fit, height_of

ACROSS = 3
# Enough for a third of the page's width at 300 dpi.
_PIXELS = 720


def contact_sheet(sets: Mapping[str, Sequence[tuple[Path, str]]]) -> Figure:
    """Under each heading, its pictures with their captions."""
    sheet, y, each = Sheet(), EDGE, (RIGHT - EDGE + 0.06) / ACROSS
    captions = {text: fit(text, each - 0.06) for own in sets.values() for _, text in own}
    below = height_of(captions.values()) + 0.1
    rows = sum(len(in_sets(own, ACROSS)) for own in sets.values())
    height = min(1.4, (BOTTOM - EDGE - len(sets) * (LINE_IN + 0.04)) / rows - below)
    for heading, own in sets.items():
        y = sheet.heading(y, heading, lines=1) + 0.04
        for row in in_sets(own, ACROSS):
            for column, (path, caption) in enumerate(row):
                ax = sheet.axes(x := EDGE + column * each, y, each - 0.06, height)
                with Image.open(path) as picture:
                    picture.thumbnail((_PIXELS, _PIXELS))
                    ax.imshow(picture.convert("RGB"))
                ax.set(frame_on=False, anchor="S")
                middle = x + each / 2 - 0.03
                sheet.text(middle, y + height + 0.03, captions[caption], ha="center", va="top")
            y += height + below
    return sheet.finish(y - 0.05)
