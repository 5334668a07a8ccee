"""One look for every figure, at the size at which it is printed."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from phasepanel.reports.charts import fonts

# A journal's full width of 174 mm, and the height that leaves a page room for the caption.
WIDTH_IN = 6.85
HEIGHT_IN = 8.05
# The size of all text but headings, and the distance between its lines.
TEXT_PT = 7
LINE_IN = 0.12
INK = "#222222"
GREY = "#666666"
RULE = "#e2e2e2"
BAND = "#eeeeee"

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
PALETTE = ("#E69F00", "#009E73", "#0072B2", "#CC79A7", "#56B4E9", "#D55E00", "#8C7B00")
# Darker than any group, so that a model is never taken for one.
MODEL_PALETTE = (
    *("#000000", "#882255", "#332288", "#6B4A12", "#005F66", "#9A30B5", "#B33000", "#556B00"),
)
_MARKERS = dict(zip(PALETTE + MODEL_PALETTE, "os^vP<>" + "Dso^vp<>", strict=True)) | {GREY: "D"}
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)))

# The formats and their options. Without a date, equal figures are equal files.
FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
}

STYLE = {
    "figure.dpi": 300,
    "font.family": fonts.FAMILIES,
    "font.size": TEXT_PT,
    "axes.titley": 1,  # Left open, it is worked out again from every tick at each drawing.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "lines.solid_capstyle": "butt",  # An interval is drawn no longer than it is.
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "pdf.fonttype": 42,  # Journals ask for embedded TrueType.
    "svg.fonttype": "none",
    "svg.hashsalt": "phasepanel",
    "text.hinting": "no_hinting",  # Text is as wide in the PNG as where it was measured.
    "text.parse_math": False,  # A dollar sign in a phase's name is text.
}


def drawn(draw: Callable[[], Figure], *, stamp: str) -> Figure:
    """The figure in the report's style. The stamp marks pilot and simulated data."""
    fonts.register()
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure = draw()
        figure.text(0.995, 0.045 / figure.get_figheight(), stamp, ha="right", color="#B3261E")
    return figure


def render(draw: Callable[[], Figure], *, stamp: str) -> dict[str, bytes]:
    """The figure in each format."""
    figure, files = drawn(draw, stamp=stamp), {ending: io.BytesIO() for ending in FORMATS}
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        for ending, options in FORMATS.items():
            figure.savefig(files[ending], format=ending, **options)
    saved = {ending: file.getvalue() for ending, file in files.items()}
    return saved | {"svg": fonts.for_other_machines(saved["svg"])}


def colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def model_colour(position: int) -> str:
    return MODEL_PALETTE[position % len(MODEL_PALETTE)]


def point_style(colour: str) -> dict[str, Any]:
    """A colour's own marker, which tells it from the others in grey. A model's is hollow."""
    face = "white" if colour in MODEL_PALETTE else colour
    return {"color": colour, "marker": _MARKERS.get(colour, "s"), "mfc": face, "linestyle": ""}


def line_style(colour: str) -> dict[str, Any]:
    """A colour's marker, on a line with its own dashes."""
    position = next((own.index(colour) for own in (PALETTE, MODEL_PALETTE) if colour in own), 0)
    return point_style(colour) | {"linestyle": _DASHES[position % len(_DASHES)]}
