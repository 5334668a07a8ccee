"""Panels side by side that share a line for each phase, whose names stand at the left."""

from collections.abc import Sequence

from phasepanel.reports.charts.sheet import EDGE, Sheet
from phasepanel.reports.charts.style import LINE_IN
from phasepanel.reports.charts.text import fit, width_of


def names_end(names: Sequence[str], most_in: float) -> float:
    """Where the first panel can start."""
    return EDGE + LINE_IN + 0.1 + min(most_in, width_of(*names))


def write_names(
    sheet: Sheet, names: Sequence[str], kind: str, left: float, top: float, row_in: float
) -> None:
    """`kind` is "Annotated" or "Chosen"."""
    height = row_in * len(names)
    sheet.upright(EDGE + LINE_IN, top + height / 2, f"{kind} phase" if height > 0.6 else "Phase")
    for row, name in enumerate(names):
        text = fit(name, left - EDGE - LINE_IN - 0.09, lines=1 + (row_in > 2 * LINE_IN))
        sheet.text(left - 0.05, top + (row + 0.5) * row_in, text, ha="right")
