"""Every model against every other, as a triangle of differences."""

from collections.abc import Mapping, Sequence

from matplotlib import colormaps
from matplotlib.figure import Figure

from phasepanel.reports.charts.sheet import BOTTOM, EDGE, RIGHT, Sheet
from phasepanel.reports.charts.text import fit, width_of


def triangle(names: Sequence[str], cells: Mapping[tuple[int, int], tuple[float, bool]]) -> Figure:
    """`cells` has, for a row and an earlier column, a difference in points and whether it is shown.

    Columns go by their rows' numbers, since the names are too long to stand twice.
    """
    sheet = Sheet()
    labels = [f"{n}. {name}" for n, name in enumerate(names, 1)]
    left = EDGE + 0.1 + min(2.4, width_of(*labels))
    width = min(0.9, (RIGHT - left) / (len(names) - 1))
    height = min(0.27, (BOTTOM - 0.45) / len(names))
    for row, label in enumerate(labels):
        name = fit(label, left - EDGE - 0.08, lines=1 + (height > 0.25))
        sheet.text(EDGE, EDGE + (row + 0.5) * height, name)
    # The scale reaches past the largest difference, so that every cell stays light under its text.
    reach = 2.2 * max([5, *(abs(points) for points, _ in cells.values())])
    for (row, column), (points, differs) in cells.items():
        x, y = left + column * width, EDGE + row * height
        shade = colormaps["RdBu"](0.5 + points / reach / 2)
        sheet.box(x, y, width, height, facecolor=shade, edgecolor="white", linewidth=1)
        # Narrow cells lose the decimal, and then the number.
        number = f"{points:+z.{int(width > 0.44)}f}".replace("-", "−") * (width > 0.3)
        sheet.text(x + width / 2, y + height / 2, number + "*" * differs, bold=differs, ha="center")
    y = EDGE + len(names) * height + 0.09
    for column in range(len(names) - 1):
        sheet.text(left + (column + 0.5) * width, y, str(column + 1), ha="center")
    sheet.text(left, y + 0.16, "Accuracy, row minus column (percentage points)")
    return sheet.finish(y + 0.24)
