"""Accuracy phase by phase, of people and of a model on the same items."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasepanel.reports.charts.distributions import ModelMean
from phasepanel.reports.charts.phase_rows import names_end, write_names
from phasepanel.reports.charts.sheet import BOTTOM, EDGE, RIGHT, TICKS_IN, Sheet, evenly, in_sets
from phasepanel.reports.charts.style import BAND, GREY, LINE_IN, point_style
from phasepanel.reports.charts.text import fit, height_of, width_of
from phasepanel.stats.means import Mean

_LEAST_ROW_IN = 0.16
# What a row of panels takes at most besides its lines, and what the key and the axis's name take.
_AROUND_IN = 0.65
_KEY_IN = 0.9


@dataclass(frozen=True)
class ByPhase:
    """One group under one condition. `people` has a mean for each phase, as has `model` if any."""

    group: str
    condition: str
    colour: str
    people: Sequence[Mean]
    model: Sequence[ModelMean]
    # The lines whose shares rest on too little to be drawn: they would look as sure as the others.
    too_few: Collection[int] = ()


def pages(panels: Sequence[ByPhase]) -> list[Sequence[ByPhase]]:
    """The panels in sets that fit one figure."""
    rows = int((BOTTOM - _KEY_IN) / (_AROUND_IN + _LEAST_ROW_IN * len(panels[0].people)))
    return in_sets(panels, _across(panels) * max(1, rows))


def by_phase(panels: Sequence[ByPhase], phases: Sequence[str]) -> Figure:
    sheet, rows = Sheet(), in_sets(panels, across := _across(panels))
    keys = {panel.group: point_style(panel.colour) for panel in panels}
    keys |= {m.name: point_style(m.colour) for panel in panels for m in panel.model}
    y = sheet.key(EDGE, {name: style | {"linestyle": "-"} for name, style in keys.items()})
    left = names_end(phases, 1.9)
    each = (RIGHT - left + 0.1) / across
    n_in = 0.1 + width_of(f"{max(mean.n for panel in panels for mean in panel.people):,}")
    titles = [
        f"{fit(p.group, each - 0.1 - n_in, bold=True)}\n"
        + fit(p.condition, each - 0.1 - n_in, lines=1, bold=True)
        for p in panels
    ]
    above = height_of(titles) + 0.03
    room = (BOTTOM - y - LINE_IN) / len(rows) - above - TICKS_IN - 0.04
    row_in = max(LINE_IN + 0.005, min(0.25, room / len(phases)))
    for row, own in zip(rows, in_sets(titles, across), strict=True):
        y += above
        write_names(sheet, phases, "Annotated", left, y, row_in)
        for line in range(0, len(phases), 2):
            sheet.box(left, y + line * row_in, len(row) * each - 0.1, row_in, color=BAND)
        for i, (panel, title) in enumerate(zip(row, own, strict=True)):
            x, width = left + i * each, each - 0.1 - n_in
            sheet.text(x, y - 0.02, title, bold=True, va="bottom")
            sheet.text(x + each - 0.12, y - 0.02, "n", ha="right", va="bottom")
            ax = sheet.rows(x, y, width, y + len(phases) * row_in)
            ax.set(xlim=(-5, 105), xticks=range(0, 101, 25 if width > 1.15 else 50))
            ax.grid(axis="x", color="#d0d0d0")
            at = [y + (line + 0.5) * row_in for line in range(len(phases))]
            for line, mean in enumerate(panel.people):
                sheet.text(x + each - 0.12, at[line], f"{mean.n:,}", ha="right")
                if line in panel.too_few:
                    sheet.text(x + width / 2, at[line], "too few", ha="center", color=GREY)
            lines = [line for line in range(len(phases)) if line not in panel.too_few]
            apart = 0.2 * row_in * bool(panel.model)
            _draw(ax, [(panel.people[n], at[n] - apart) for n in lines], panel.colour)
            if panel.model:
                means = [(panel.model[n].mean, at[n] + apart) for n in lines]
                _draw(ax, means, panel.model[0].colour)
        y += len(phases) * row_in + TICKS_IN + 0.04
    sheet.text((left + RIGHT) / 2, y + LINE_IN / 2 - 0.02, "Accuracy (%)", ha="center")
    return sheet.finish(y + LINE_IN)


def _across(panels: Sequence[ByPhase]) -> int:
    """A condition's groups stand in a row, and a single group's conditions."""
    groups = len({panel.group for panel in panels})
    return evenly(groups if groups > 1 else len(panels), 4)


def _draw(ax: Axes, placed: Sequence[tuple[Mean, float]], colour: str) -> None:
    shown = [(mean, y) for mean, y in placed if mean.n]
    bars = [(y, 100 * m.low, 100 * m.high) for m, y in shown if m.low is not None and m.high]
    if bars:
        ax.hlines(*zip(*bars, strict=True), color=colour, linewidth=0.8)
    x = [100 * (mean.mean or 0) for mean, _ in shown]
    ax.plot(x, [y for _, y in shown], markersize=3.2, **point_style(colour))
