"""Differences between people and models, with their intervals and verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phasepanel.reports.charts.sheet import EDGE, RIGHT, TICKS_IN, Sheet, evenly, in_sets
from phasepanel.reports.charts.style import BAND, GREY, INK, LINE_IN, point_style
from phasepanel.reports.charts.text import fit, height_of, signed, width_of
from phasepanel.stats.grouping import grouped
from phasepanel.stats.verdicts import Verdict

# How each interval is drawn. The last lies so many inches below the middle of its row.
_USUAL: dict[str, Any] = {"linewidth": 2.4}
_DIFFER: dict[str, Any] = {"linewidth": 0.7}
_EQUIVALENT: dict[str, Any] = {"linewidth": 0.9, "linestyle": (0, (1, 1))}
_BELOW = 0.075
_KEY = {
    "95% interval": _USUAL,
    "Corrected: differ if clear of zero": _DIFFER,
    "Corrected: equivalent if inside the band": _EQUIVALENT,
}
# So many rows and headings fit a page, if each takes two lines.
_MOST_ROWS = 21
_NUMBERS_IN = 1.15


@dataclass(frozen=True)
class Difference:
    """One row of the plot, in percentage points. Rows with one heading are drawn together."""

    heading: str
    label: str
    colour: str
    mean: float | None
    interval: tuple[float, float] | None
    finding: str
    # It gives the intervals at the levels of the corrected tests.
    verdict: Verdict | None = None

    @property
    def ends(self) -> list[float]:
        """How far its marks reach."""
        tested = (self.verdict.differ, self.verdict.equivalent) if self.verdict else ()
        corrected = (100 * end for each in tested for end in (each.low, each.high))
        return [*(self.interval or (self.mean or 0,)), *corrected]


def pages(rows: Sequence[Difference]) -> list[list[Difference]]:
    """The rows in sets that fit one figure. A heading's rows stay together where they can."""
    found: list[list[Difference]] = [[]]
    for own in grouped(rows, lambda row: row.heading).values():
        for part in in_sets(own, evenly(len(own), int((_MOST_ROWS - 1) / max(map(_room, own))))):
            page = [*found[-1], *part]
            if sum(map(_room, page)) + len({row.heading for row in page}) > _MOST_ROWS:
                found.append([])
            found[-1] += part
    return found


def forest(rows: Sequence[Difference], *, margin: float) -> Figure:
    sheet, is_judged = Sheet(), any(row.verdict for row in rows)
    top = sheet.key(EDGE, _KEY if is_judged else {})
    has_findings = any(row.finding for row in rows)
    heads = (
        "Difference (95% CI)" + "\nand verdict" * has_findings,
        "Corrected intervals" * is_judged,
    )
    numbers_in = max(_NUMBERS_IN, width_of(*map(_numbers, rows)))
    tested_x = RIGHT - max(width_of(*map(_tested, rows)), width_of(heads[1], bold=True))
    numbers_x = tested_x - 0.12 * is_judged - numbers_in
    left = EDGE + 0.2 + min(1.45 if is_judged else 2.8, width_of(*(row.label for row in rows)))
    width = numbers_x - 0.12 - left
    y = top = top + height_of(heads)
    for x, head in zip((numbers_x, tested_x), heads, strict=True):
        sheet.text(x, y, head, bold=True, va="bottom")
    between = "\n" if width < 2.2 else " "
    sheet.text(left, y, f"← Model{between}better", color=GREY, va="bottom")
    sheet.text(
        left + width, y, f"Participants{between}better →", color=GREY, va="bottom", ha="right"
    )
    sheet.line([EDGE, RIGHT], [y + 0.03] * 2)
    placed, stretches = [], []
    for heading, own in grouped(rows, lambda row: row.heading).items():
        y = start = sheet.heading(y + 0.07, heading) + 0.01
        for row in own:
            label = fit(row.label.replace("n = ", "n\xa0=\xa0"), left - EDGE - 0.18)
            numbers, finding = _numbers(row), fit(row.finding, numbers_in + 0.08, lines=3)
            cells = [label, "\n".join(filter(None, (numbers, finding))), _tested(row)]
            height = height_of(cells) + 0.07
            for x, cell in zip((EDGE + 0.1, numbers_x, tested_x), cells, strict=True):
                sheet.text(x, y + height / 2, cell)
            placed.append((row, y + height / 2))
            y += height
        stretches.append((start, y))
    ax = sheet.rows(left, top, width, y)
    # The band and the line at zero stop at each heading, which may run on over the plot.
    for start, end in stretches:
        ax.fill_betweenx([start, end], -margin, margin, color=BAND, linewidth=0)
        ax.plot([0, 0], [start, end], color=INK, linewidth=0.6)
    for row, at in placed:
        _draw(ax, row, at)
    reach = 1.08 * max(2 * margin, *(abs(end) for row in rows for end in row.ends))
    ax.set_xlim(-reach, reach)
    ax.xaxis.set_major_locator(MaxNLocator(int(width / 0.33), steps=[1, 2, 5, 10]))
    y += TICKS_IN + LINE_IN / 2
    sheet.text(
        left + width / 2, y, "Accuracy, participants minus model (percentage points)", ha="center"
    )
    return sheet.finish(y + LINE_IN / 2)


def _room(row: Difference) -> float:
    """How many usual rows it takes. A verdict is never shortened, so a long one takes more."""
    return 1 + 0.4 * fit(row.finding, _NUMBERS_IN + 0.08, lines=3).count("\n")


def _draw(ax: Axes, row: Difference, y: float) -> None:
    if row.interval:
        ax.plot(row.interval, [y, y], color=row.colour, **_USUAL)
    if row.verdict:
        for each, at, style in [
            (row.verdict.differ, y, _DIFFER),
            (row.verdict.equivalent, y + _BELOW, _EQUIVALENT),
        ]:
            # A pale colour would vanish from so thin a line when printed in grey.
            ax.plot([100 * each.low, 100 * each.high], [at, at], color=INK, zorder=1.9, **style)
    if row.mean is not None:
        ax.plot(row.mean, y, markersize=5, mec=INK, **point_style(row.colour))


def _numbers(row: Difference) -> str:
    return "" if row.mean is None else signed(row.mean, row.interval)


def _tested(row: Difference) -> str:
    if not row.verdict:
        return ""
    both = {"Differ": row.verdict.differ, "Equiv.": row.verdict.equivalent}
    return "\n".join(f"{name} {each.percent}: {each.ends}" for name, each in both.items())
