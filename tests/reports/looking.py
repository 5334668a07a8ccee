"""What is wrong with a figure's text, as a reader of the printed page would see it."""

from itertools import combinations

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg

from phasepanel.reports.charts.style import STYLE, drawn
from phasepanel.reports.paper import FIGURE_HEIGHT_PT, UPRIGHT_PT

STAMP = "Simulated participants · Synthetic video · Outdated run · Pretraining may overlap"


def texts_of(figure):
    """The texts that are drawn. An axis keeps labels for ticks beyond its ends, too."""
    found = [*figure.texts]
    for ax in figure.axes:
        found += ax.texts
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            at = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
            found += [label for place, label in at if low <= place <= high]
    return [text for text in found if text.get_text() and text.get_visible()]


def faults(draw):
    """Each text that is clipped, overlaps another, or is under 7 points on the page."""
    figure = drawn(draw, stamp=STAMP)
    width, height = 72 * figure.get_size_inches()
    scale = min(1, UPRIGHT_PT / width, FIGURE_HEIGHT_PT / height)
    with mpl.rc_context(STYLE):
        renderer = FigureCanvasAgg(figure).get_renderer()
        texts = texts_of(figure)
        # A text's box has some air in it, and one pixel is a quarter of a point.
        boxes = [(t.get_text(), t.get_window_extent(renderer).padded(-1)) for t in texts]
    page = figure.bbox
    found = [f"small: {t.get_text()}" for t in texts if t.get_fontsize() * scale < 7][:1]
    found += [
        f"clipped: {words}"
        for words, box in boxes
        if not (page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1))
    ]
    corners = [(words, *box.extents) for words, box in boxes]
    return found + [
        f"overlap: {a[0]} | {b[0]}"
        for a, b in combinations(corners, 2)
        if a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]
    ]
