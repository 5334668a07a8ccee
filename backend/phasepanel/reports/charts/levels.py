"""A forest plot of people minus model for many sets of answers, in comparisons side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phasepanel.reports.charts.sheet import EDGE, RIGHT, TICKS_IN, Sheet
from phasepanel.reports.charts.style import BAND, GREY, INK, LINE_IN
from phasepanel.reports.charts.text import fit, height_of, signed, width_of

# So many comparisons fit side by side, and so many lines on a page.
MOST_PANELS = 2
MOST_LINES = 44
_ROW_IN = 0.145


@dataclass(frozen=True)
class Level:
    """One line of one panel, in percentage points."""

    heading: str
    label: str
    readers: int
    mean: float
    interval: tuple[float, float] | None
    # Shown beside the heading, such as the test of whether its levels differ.
    note: str = ""


def levels_forest(panels: Mapping[str, Sequence[Level]], *, margin: float) -> Figure:
    """The first level of each panel is its overall result, which a dashed line carries down."""
    sheet, levels = Sheet(), [level for own in panels.values() for level in own]
    lines = lines_of(levels)
    headings = width_of(*(heading for heading, _ in lines), bold=True) - 0.13
    longest = max(0.8, headings, width_of(*(label for _, label in lines)))
    left = EDGE + 0.18 + min(longest, 1.7 if len(panels) > 1 else 2.6)
    each = (RIGHT - left + 0.1) / len(panels)
    titles = [fit(title, each - 0.1, lines=3, bold=True) for title in panels]
    top = EDGE + height_of(titles) + _ROW_IN + 0.04
    at = {key: top + (line + 0.5) * _ROW_IN for key, line in lines.items()}
    bottom = top + len(lines) * _ROW_IN + 0.03
    sheet.line([EDGE, RIGHT], [top, top])
    ends = [end for level in levels for end in level.interval or (level.mean,)]
    low, high = min(-1.5 * margin, *ends), max(1.5 * margin, *ends)
    numbers_in = max(1.02, width_of(*(signed(level.mean, level.interval) for level in levels)))
    width = each - numbers_in - 0.26 - width_of(f"{max(level.readers for level in levels):,}")
    for (heading, label), y in at.items():
        if label:
            sheet.text(EDGE + 0.1, y, fit(label, left - EDGE - 0.15, lines=1))
        else:
            # A long heading runs on over the first plot.
            text = fit(heading, left + width + 0.25, lines=1, bold=True)
            sheet.text(EDGE, y, text, bold=True, bbox={"fc": "white", "lw": 0, "pad": 0.5})
    for index, (title, own) in enumerate(zip(titles, panels.values(), strict=True)):
        x = left + index * each
        numbers_x = x + each - 0.1 - numbers_in
        sheet.text(x, EDGE, title, bold=True, va="top")
        sheet.text(numbers_x - 0.09, top - _ROW_IN / 2, "n", ha="right")
        sheet.text(numbers_x, top - _ROW_IN / 2, "Difference (95% CI)")
        for heading, note in {level.heading: level.note for level in own}.items():
            sheet.text(numbers_x, at[heading, ""], note, color=GREY)
        rows = [at[level.heading, level.label] for level in own]
        for level, y in zip(own, rows, strict=True):
            sheet.text(numbers_x - 0.09, y, f"{level.readers:,}", ha="right")
            sheet.text(numbers_x, y, signed(level.mean, level.interval))
        ax = sheet.rows(x, top, width, bottom)
        ax.axvspan(-margin, margin, color=BAND, linewidth=0)
        ax.axvline(0, color=INK, linewidth=0.6)
        ax.axvline(own[0].mean, color=GREY, linewidth=0.6, linestyle="--")
        if bars := [(y, *one.interval) for one, y in zip(own, rows, strict=True) if one.interval]:
            ax.hlines(*zip(*bars, strict=True), color=INK, linewidth=1)
        ax.plot(own[0].mean, rows[0], "D", color=INK, markersize=3.5)
        ax.plot([level.mean for level in own[1:]], rows[1:], "s", color=INK, markersize=3)
        ax.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
        ax.xaxis.set_major_locator(MaxNLocator(max(2, int(width / 0.28)), steps=[1, 2, 5, 10]))
        sheet.text(x, bottom + TICKS_IN, "Participants minus model (points)", va="top")
    return sheet.finish(bottom + TICKS_IN + LINE_IN)


def lines_of(levels: Sequence[Level]) -> dict[tuple[str, str], int]:
    """The line of each heading, under an empty label, and of each of its levels."""
    labels: dict[str, dict[str, None]] = {}
    for level in levels:
        labels.setdefault(level.heading, {"": None})[level.label] = None
    keys = ((heading, label) for heading, own in labels.items() for label in own)
    return {key: y for y, key in enumerate(keys)}
