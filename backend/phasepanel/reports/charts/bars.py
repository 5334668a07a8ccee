"""Counts of participants, as bars: a line for each answer, a column for each set of people."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from matplotlib.figure import Figure

from phasepanel.reports.charts.sheet import EDGE, RIGHT, Sheet
from phasepanel.reports.charts.style import BAND, LINE_IN
from phasepanel.reports.charts.text import fit, height_of, width_of

# So many answers and columns fit a chart, of which three fit a page.
MOST_ANSWERS = 7


@dataclass(frozen=True)
class Counts:
    name: str
    # One for each answer.
    colours: Sequence[str]
    counts: Sequence[int]


@dataclass(frozen=True)
class Bars:
    title: str
    answers: Sequence[str]
    columns: Sequence[Counts]


def bars(charts: Sequence[Bars]) -> Figure:
    """Every bar has its count and every column its name, so none is known by its colour alone."""
    sheet, y = Sheet(), EDGE
    left = EDGE + 0.15 + min(1.7, width_of(*(name for c in charts for name in c.answers)))
    for letter, chart in zip(ascii_lowercase, charts, strict=False):
        y = sheet.heading(y, f"({letter}) " * (len(charts) > 1) + chart.title, lines=1)
        y = _chart(sheet, chart, left, y + 0.04) + 0.14
    return sheet.finish(y - 0.12)


def _chart(sheet: Sheet, chart: Bars, left: float, y: float) -> float:
    width = (RIGHT - left) / len(chart.columns)
    heads = [f"{fit(c.name, width - 0.08, lines=3)}\nn = {sum(c.counts):,}" for c in chart.columns]
    y += height_of(heads)
    for i, head in enumerate(heads):
        sheet.text(left + i * width, y, head, va="bottom")
    y += 0.02
    sheet.line([EDGE, RIGHT], [y, y])
    most = max(1, *(count for column in chart.columns for count in column.counts))
    # A share is given too where the column has room for it.
    has_share = width > 1.1
    unit = (width - 0.12 - width_of(f"{most:,}" + " (100%)" * has_share)) / most
    for row, answer in enumerate(chart.answers):
        name = fit(answer, left - EDGE - 0.1)
        height = max(height_of([name]), LINE_IN + 0.05)
        if row % 2:
            sheet.box(EDGE, y, RIGHT - EDGE, height, color=BAND)
        sheet.text(EDGE + 0.03, y + height / 2, name)
        for i, column in enumerate(chart.columns):
            x, n = left + i * width, column.counts[row]
            sheet.box(x, y + height / 2 - 0.055, unit * n, 0.11, color=column.colours[row])
            share = f" ({n / sum(column.counts):.0%})" if n and has_share else ""
            sheet.text(x + unit * n + 0.03 * bool(n), y + height / 2, f"{n:,}{share}")
        y += height
    return y
