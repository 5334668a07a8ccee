"""Assisted reading: accuracy with and without the model, above readers' reliance on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from phasepanel.reports.charts.sheet import EDGE, RIGHT, TICKS_IN, Sheet, evenly, in_sets
from phasepanel.reports.charts.style import INK, LINE_IN
from phasepanel.reports.charts.text import fit, height_of
from phasepanel.stats.means import Mean

_ROW_IN = 0.16
_PLOT_X, _PLOT_IN, _N_X, _NUMBERS_X = 1.85, 3.05, 5.45, 5.6
# The markers of readers alone, the model and assisted readers.
_ACCURACY: Sequence[Mapping[str, Any]] = (
    {"marker": "o"},
    {"marker": "D", "mfc": "white"},
    {"marker": "s"},
)
_MOST_READINGS = 3


@dataclass(frozen=True)
class Reading:
    """One part of the figure. `accuracies` are those alone, of the model and assisted."""

    title: str
    finding: str
    accuracies: Mapping[str, Mean]
    shares: Mapping[str, Mean]


def pages(readings: Sequence[Reading]) -> list[Sequence[Reading]]:
    """The readings in sets that fit one figure."""
    return in_sets(readings, evenly(len(readings), _MOST_READINGS))


def assisted_reading(readings: Sequence[Reading]) -> Figure:
    sheet, y = Sheet(), EDGE
    for reading in readings:
        y = sheet.heading(y, reading.title) + 0.02
        finding = fit(reading.finding.replace("\n", ". "), RIGHT - EDGE)
        sheet.text(EDGE, y, finding, va="top")
        y = _rows(sheet, reading, y + height_of([finding]) + 0.04) + TICKS_IN
        label = "Share of the n answers (%)"
        sheet.text(_PLOT_X + _PLOT_IN / 2, y, label, ha="center", va="top")
        y += LINE_IN + 0.12
    return sheet.finish(y - 0.12)


def _rows(sheet: Sheet, reading: Reading, top: float) -> float:
    sheet.line([EDGE, RIGHT], [top, top])
    y, placed = top + 0.02 + _ROW_IN / 2, []
    sheet.text(_N_X, y, "n", bold=True, ha="right")
    sheet.text(_NUMBERS_X, y, "% (95% CI)", bold=True)
    for heading, shares, styles in [
        ("Accuracy", reading.accuracies, _ACCURACY),
        ("Reliance on the model", reading.shares, [{"marker": "^"}] * len(reading.shares)),
    ]:
        sheet.text(EDGE, y, heading * bool(shares), bold=True)
        y += _ROW_IN * bool(shares)
        for (name, share), style in zip(shares.items(), styles, strict=True):
            sheet.text(EDGE + 0.1, y, fit(name, _PLOT_X - 0.2, lines=1))
            sheet.text(_N_X, y, f"{share.n:,}", ha="right")
            sheet.text(_NUMBERS_X, y, _numbers(share))
            placed.append((y, share, style))
            y += _ROW_IN
    ax = sheet.rows(_PLOT_X, top, _PLOT_IN, bottom := y - _ROW_IN / 2)
    ax.set(xlim=(-2, 102), xticks=range(0, 101, 20))
    ax.grid(axis="x")
    for at, share, style in placed:
        if share.low is not None and share.high is not None:
            ax.plot([100 * share.low, 100 * share.high], [at, at], color=INK)
        if share.mean is not None:
            ax.plot(100 * share.mean, at, color=INK, **style)
    return bottom


def _numbers(share: Mean) -> str:
    if share.mean is None:
        return "–"
    if share.low is None or share.high is None:
        return f"{100 * share.mean:.1f}"
    return f"{100 * share.mean:.1f} ({100 * share.low:.1f} to {100 * share.high:.1f})"
