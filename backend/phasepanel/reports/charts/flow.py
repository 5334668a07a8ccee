"""A flow diagram: two columns that lose members to the sides, meet, and divide into groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from phasepanel.reports.charts.sheet import EDGE, RIGHT, Sheet, evenly, in_sets
from phasepanel.reports.charts.style import INK, WIDTH_IN
from phasepanel.reports.charts.text import fit, height_of

_PAD = 0.06
_MAIN_IN = 1.45
_SIDE_IN = 2.2
_ARROW_IN = 0.26
_MIDDLE = WIDTH_IN / 2
# The middle of each main column lies so far from that of the sheet.
_APART = 0.9
MOST_GROUPS = 12


@dataclass(frozen=True)
class Box:
    """`parts` are counts that are listed under the box's own."""

    title: str
    n: int | None
    parts: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """A box, and those who leave between it and the next."""

    box: Box
    lost: Box | None = None


def flow(left: Sequence[Step], right: Sequence[Step], met: Box, groups: Sequence[Box]) -> Figure:
    sheet, columns = Sheet(), {-1: left, 1: right}
    # Both columns end on one line, so the shorter one's last arrow is longer.
    last = EDGE + max(sum(map(_step_height, steps[:-1])) for steps in columns.values())
    last_in = max(_height(steps[-1].box, _MAIN_IN) for steps in columns.values())
    y = last + last_in + _ARROW_IN
    for side, steps in columns.items():
        x, top = _MIDDLE + side * _APART, EDGE
        for number, step in enumerate(steps[:-1], 2):
            start = _box(sheet, step.box, x, top, _MAIN_IN)
            top = last if number == len(steps) else top + _step_height(step)
            _arrow(sheet, (x, start), (x, top))
            if step.lost:
                at, middle = (start + top) / 2, _MIDDLE + side * (_MIDDLE - EDGE - _SIDE_IN / 2)
                _box(sheet, step.lost, middle, at - _height(step.lost, _SIDE_IN) / 2, _SIDE_IN)
                _arrow(sheet, (x, at), (middle - side * _SIDE_IN / 2, at))
        _arrow(sheet, (x, _box(sheet, steps[-1].box, x, last, _MAIN_IN, last_in)), (x, y))
    y = _box(sheet, met, _MIDDLE, y, 2 * _APART + _MAIN_IN)
    return sheet.finish(_groups(sheet, groups, y) + 0.02)


def _groups(sheet: Sheet, groups: Sequence[Box], y: float) -> float:
    """Each row of groups hangs from a bar, and a stem joins the bars."""
    across = evenly(len(groups), 6)
    # Several rows leave the middle free for the stem.
    across += across % 2 * (len(groups) > across)
    each = min(1.8, (RIGHT - EDGE + 0.1) / across)
    stem = y
    for row in in_sets(groups, across):
        bar, height = y + 0.14, max(_height(box, each - 0.1) for box in row)
        middles = [_MIDDLE + (i - (across - 1) / 2) * each for i in range(len(row))]
        sheet.line([_MIDDLE, _MIDDLE], [stem, bar])
        sheet.line([middles[0], max(middles[-1], _MIDDLE)], [bar, bar])
        for box, x in zip(row, middles, strict=True):
            _arrow(sheet, (x, bar), (x, bar + 0.18))
            y = _box(sheet, box, x, bar + 0.18, each - 0.1, height)
        stem = bar
    return y


def _step_height(step: Step) -> float:
    beside = _height(step.lost, _SIDE_IN) + 0.24 if step.lost else 0
    return _height(step.box, _MAIN_IN) + max(_ARROW_IN, beside)


def _texts(box: Box, width: float) -> tuple[str, str, list[str]]:
    """The title, its count, and the name of each part."""
    room = width - 2 * _PAD
    title = fit(box.title, room, lines=3, bold=True)
    count = "" if box.n is None else f"n = {box.n:,}"
    return title, count, [fit(name, room - 0.42, lines=3) for name in box.parts]


def _height(box: Box, width: float) -> float:
    title, count, parts = _texts(box, width)
    listed = sum(height_of([part]) + 0.015 for part in parts) + 0.03 * bool(parts)
    return height_of([title]) + height_of([count]) + listed + 2 * _PAD


def _box(
    sheet: Sheet, box: Box, middle: float, top: float, width: float, least: float = 0
) -> float:
    """Returns where the box ends."""
    title, count, parts = _texts(box, width)
    x, height = middle - width / 2, max(least, _height(box, width))
    sheet.box(x, top, width, height, facecolor="white", edgecolor=INK, linewidth=0.7)
    y = top + _PAD + (height - _height(box, width)) / 2
    sheet.text(middle, y, title, bold=True, ha="center", va="top")
    sheet.text(middle, y + height_of([title]), count, ha="center", va="top")
    y += height_of([title]) + height_of([count]) + 0.03
    for name, n in zip(parts, box.parts.values(), strict=True):
        sheet.text(x + _PAD, y, name, va="top")
        sheet.text(x + width - _PAD, y, f"{n:,}", ha="right", va="top")
        y += height_of([name]) + 0.015
    return top + height


def _arrow(sheet: Sheet, start: tuple[float, float], end: tuple[float, float]) -> None:
    """Downwards or sideways."""
    side = (end[0] > start[0]) - (end[0] < start[0])
    x, y = end[0] - 0.033 * side, end[1] - 0.033 * (not side)
    head = {"marker": "v><"[side], "markevery": [1], "markersize": 4.5, "markeredgewidth": 0}
    sheet.line([start[0], x], [start[1], y], **head)
