"""Passing over the rows of a long table that only carry the row above them on in time.

Most of a table with a row per frame is such rows. Taking them in blocks is many times faster than
one by one, and any block with something else in it is left to the reader of single rows.
"""

import math
from contextlib import suppress
from dataclasses import astuple
from operator import itemgetter, sub

from phasepanel.annotations.layout import Layout
from phasepanel.annotations.options import Decimal, Unit
from phasepanel.annotations.points import WOBBLE
from phasepanel.annotations.text import CsvFile

SMALLEST_BLOCK = 32


def skip_repeats(file: CsvFile, layout: Layout, cells: list[str], step: float) -> tuple[int, str]:
    """Skip the rows that repeat the current one at this step. Returns their count and last time."""
    column, cells = layout.columns.start, list(cells)
    line = file.delimiter.join(cells)
    if '"' in line or "\n" in line or line.count(file.delimiter) != len(cells) - 1:
        return 0, cells[column]
    done = 0
    # Parsed blocks are smaller, since the garbage collector looks through all their rows.
    for skip_block, characters in ((_counted_on, 100_000), (_evenly_spaced, 8000)):
        count, most = SMALLEST_BLOCK, characters // len(line)
        while count >= SMALLEST_BLOCK:
            if last := skip_block(file, layout, cells, step, count):
                cells[column], done, count = last, done + count, min(count * 2, most)
            else:
                count = most = count // 4
        if done:
            break
    return done, cells[column]


def _counted_on(
    file: CsvFile, layout: Layout, cells: list[str], step: float, count: int
) -> str | None:
    """Skip lines that differ only in a whole number. Their text is known without parsing them."""
    time = cells[column := layout.columns.start]
    if not (time.isdecimal() and step.is_integer()):
        return None
    parts = [cell.replace("%", "%%") for cell in cells]
    parts[column] = f"%0{len(time)}d" if time[0] == "0" else "%d"
    times = range(int(time), int(time) + (count + 1) * int(step), int(step))[1:]
    line = file.delimiter.join(parts) + "\n"
    return parts[column] % times[-1] if file.skip(line * count % tuple(times)) else None


def _evenly_spaced(
    file: CsvFile, layout: Layout, cells: list[str], step: float, count: int
) -> str | None:
    """Skip rows whose time has decimals, or which differ in columns that are not read."""
    column, notation = layout.columns.start, layout.notation
    if notation.decimal == Decimal.COMMA or notation.clock_only:
        return None
    number = int if notation.unit == Unit.FRAMES else float
    same = itemgetter(*(i for i in astuple(layout.columns) if i not in (None, column)))
    with suppress(ValueError, OverflowError):  # no plain numbers
        first = number(cells[column])
        text, rows = file.peek(count)
        if '"' in text or list(map(len, rows)) != [len(cells)] * count:
            return None
        times = [first, *map(number, map(itemgetter(column), rows))]
        steps = list(map(sub, times[1:], times))
        is_even = step / WOBBLE < min(steps) and max(steps) < step * WOBBLE
        is_alike = list(map(same, rows)) == [same(cells)] * count
        if is_even and is_alike and math.isfinite(sum(steps)) and file.skip(text):
            return rows[-1][column].strip()
    return None
