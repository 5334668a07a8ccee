"""Passing over the rows of a long table that only carry the row above them on in time.

Most of a table with a row per frame is such rows. Taking them in blocks is many times faster than
one by one, and any block with something else in it is left to the reader of single rows.
"""

import math
import re
from contextlib import suppress
from operator import sub

from phasepanel.annotations.layout import Layout
from phasepanel.annotations.options import Decimal, Unit
from phasepanel.annotations.points import WOBBLE, Run
from phasepanel.annotations.row_reader import RowReader
from phasepanel.annotations.text import CsvFile
from phasepanel.errors import UserError

SMALLEST_BLOCK = 32
_LARGEST_BLOCK = 4096


def skip_repeats(file: CsvFile, reader: RowReader, cells: list[str], run: Run) -> None:
    """Add to the run the next rows that are like its last, `cells`, and keep its step."""
    line, column = file.delimiter.join(cells), reader.layout.columns.start
    if '"' in line or "\n" in line or line.count(file.delimiter) != len(cells) - 1:
        return
    cells, count, most = list(cells), SMALLEST_BLOCK, _LARGEST_BLOCK
    while count >= SMALLEST_BLOCK:
        text = file.peek(count * len(line))
        block = text, file.delimiter, cells, reader.layout, run.step
        if last := text and (_counted_on(*block) or _evenly_spaced(*block)):
            run.rows, run.last = run.rows + file.skip(text), reader.time(last)
            cells[column], count = last, min(count * 2, most)
        else:
            count = most = count // 4


def _counted_on(
    text: str, delimiter: str, cells: list[str], layout: Layout, step: float
) -> str | None:
    """The last time of lines that differ only in a whole number, which need no parsing."""
    time = cells[column := layout.columns.start]
    if not (time.isdecimal() and step.is_integer()):
        return None
    parts = [cell.replace("%", "%%") for cell in cells]
    parts[column], count = "%d", text.count("\n")
    times = range(int(time), int(time) + (count + 1) * int(step), int(step))[1:]
    return str(times[-1]) if text == f"{delimiter.join(parts)}\n" * count % tuple(times) else None


def _evenly_spaced(
    text: str, delimiter: str, cells: list[str], layout: Layout, step: float
) -> str | None:
    """The last time of lines that keep the step, and otherwise differ only in unread columns."""
    column, notation, mark = layout.columns.start, layout.notation, re.escape(delimiter)
    patterns = [f'(?:"{cell}"|{cell})' for cell in map(re.escape, cells)]
    for unread in layout.unread:
        patterns[unread.column] = f'[^"\n{mark}]*'
    between = mark.join(["", *patterns[column + 1 :]]) + "\n" + mark.join([*patterns[:column], ""])
    # With the current row on either side, each of the block's times lies between two matches.
    line = delimiter.join(cells)
    texts = re.split(between, f"{line}\n{text}{line}")[1:-1]
    is_plain = not (
        notation.clock_only or notation.decimal == Decimal.COMMA or ":" in cells[column]
    )
    parse = (int if notation.unit == Unit.FRAMES else float) if is_plain else notation.parse
    with suppress(ValueError, OverflowError, UserError):  # a cell that is no time
        times = [notation.parse(cells[column]), *map(parse, texts)]
        steps = list(map(sub, times[1:], times))
        is_even = step / WOBBLE < min(steps) and max(steps) < step * WOBBLE
        is_sound = math.isfinite(sum(steps)) and times[-1] == notation.parse(texts[-1].strip())
        if is_even and is_sound and len(texts) == text.count("\n"):
            return texts[-1].strip()
    return None
