"""One look for every figure, sized for a journal's full page width."""

import io
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from rich.cells import cell_len

from phasepanel.reports.charts import fonts

WIDTH_IN = 7.1
INK = "#222222"
GREY = "#777777"
RULE = "#e2e2e2"

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
PALETTE = ("#E69F00", "#009E73", "#0072B2", "#CC79A7", "#56B4E9", "#D55E00", "#8C7B00")
# Darker than any group, so that a model is never taken for one.
MODEL_PALETTE = ("#222222", "#882255", "#332288", "#999933", "#777777")
MARKERS = "os^Dv<>"

# The formats and their options. Without a date, equal figures are equal files.
FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
}

STYLE = {
    "figure.dpi": 300,
    "font.family": fonts.FAMILIES,
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titley": 1,  # Left open, it is worked out again from every tick at each drawing.
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "figure.constrained_layout.w_pad": 0.06,
    "figure.constrained_layout.h_pad": 0.06,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "pdf.fonttype": 42,  # Journals ask for embedded TrueType.
    "svg.fonttype": "none",
    "svg.hashsalt": "phasepanel",
    "text.parse_math": False,  # A dollar sign in a phase's name is text.
}


def render(draw: Callable[[], Figure], *, stamp: str) -> dict[str, bytes]:
    """The figure in each format. The stamp marks pilot and simulated data."""
    files = {ending: io.BytesIO() for ending in FORMATS}
    fonts.register()
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure = draw()
        FigureCanvasAgg(figure)
        # Laid out once here: `savefig` would do it again for each format, with an extra drawing.
        if layout := figure.get_layout_engine():
            strip = 0.16 / figure.get_figheight() if stamp else 0
            layout.set(rect=(0, strip, 1, 1 - strip))  # type: ignore[call-arg]
            layout.execute(figure)
            figure.set_layout_engine(None)
        bottom = 0.05 / figure.get_figheight()
        figure.text(0.995, bottom, stamp, ha="right", color="#B3261E", size=6.5)
        for ending, options in FORMATS.items():
            figure.savefig(files[ending], format=ending, **options)
    drawn = {ending: file.getvalue() for ending, file in files.items()}
    return drawn | {"svg": fonts.for_other_machines(drawn["svg"])}


def panels(count: int, *, across: int, height_in: float) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, in rows of the given height."""
    across = min(across, count)
    rows = -(-count // across)
    width = WIDTH_IN if across > 1 else WIDTH_IN / 2
    figure = Figure(figsize=(width, rows * height_in), layout="constrained")
    grid = figure.add_gridspec(rows, across)
    return figure, [figure.add_subplot(grid[divmod(i, across)]) for i in range(count)]


def colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def model_colour(position: int) -> str:
    return MODEL_PALETTE[position % len(MODEL_PALETTE)]


def most_lines(texts: Iterable[str]) -> int:
    return 1 + max(text.count("\n") for text in texts)


def wrap(text: str, width: int) -> str:
    """Up to three lines, each as wide as `width` Latin letters. A Japanese one is twice as wide."""
    letters = max(2, width * len(text) // max(cell_len(text), len(text), 1))
    return textwrap.fill(text, letters, max_lines=3, placeholder="…")
