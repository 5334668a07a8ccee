"""Tables with a row per span."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from phasepanel.annotations.annotation import Mark
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import Ends, Shape, Unit
from phasepanel.annotations.problems import check_span_count, quoted
from phasepanel.annotations.row_reader import Key, RowReader
from phasepanel.annotations.text import Row


def read_spans(
    reader: RowReader, rows: Iterator[Row]
) -> tuple[str, dict[Key, list[Mark]], dict[Key, float]]:
    """What a row stands for, the spans, and the latest time in the rows of each annotation."""
    written: dict[Key, list[Mark]] = defaultdict(list)
    for count, (key, mark, _) in enumerate(reader.marks(rows), start=1):
        written[key].append(mark)
        check_span_count(count)
    extra = int(_are_ends_included(reader, written.values()))
    spans = {
        key: _checked(reader, [mark._replace(end=mark.end + extra) for mark in marks])
        for key, marks in written.items()
    }
    last_written = {
        key: max((m.start if math.isinf(m.end) else m.end for m in marks), default=0)
        for key, marks in spans.items()
    }
    return "span, ends included" if extra else "span", spans, last_written


def _checked(reader: RowReader, marks: list[Mark]) -> list[Mark]:
    """One annotation's spans without the empty ones. Those that cannot be right are reported."""
    kept = [mark for mark in marks if mark.end > mark.start]
    latest = max((mark.start for mark in kept), default=0)
    for label, start, end, row in marks:
        if end == start:
            reader.warn(row, f"{quoted(label)} ends where it starts and was left out.")
        elif math.isinf(end) and start < latest:
            reader.refuse(
                row,
                f"{quoted(label)} has no end, which only the last span may lack. Fill it in, or "
                f"give {option_values(shape=Shape.CHANGES)} to run each row to the next.",
            )
    if reader.layout.may_hide_videos and len(rows := list(_self_overlaps(kept))) > 1:
        reader.refuse(
            min(rows),
            "phases overlap themselves here and further on, as if the table held several "
            f"videos. Give the column that names them with {option('video_column')}.",
        )
    return kept


def _are_ends_included(reader: RowReader, series: Iterable[list[Mark]]) -> bool:
    unit, given = reader.layout.notation.unit, reader.options.ends
    if reader.layout.columns.end is None:
        return False
    if given is not None:
        return given == Ends.INCLUDED
    looks_so = unit != Unit.MILLISECONDS and _ends_look_included(series)
    if looks_so and unit != Unit.FRAMES:  # Pauses of a second are plausible; of a frame, not.
        reader.findings.warnings.append(
            f"{reader.source}: the {unit[:-1]} between two spans has no label. If spans include "
            f"their last {unit[:-1]}, give {option_values(ends=Ends.INCLUDED)}."
        )
    return looks_so and unit == Unit.FRAMES


def _ends_look_included(series: Iterable[list[Mark]]) -> bool:
    """Whether most spans start at one more than the end of another, and none just at it."""
    joins = stepped = 0
    for marks in series:
        ends = {mark.end for mark in marks}
        if any(mark.start in ends and mark.start != mark.end for mark in marks):
            return False
        joins += len(marks) - 1
        stepped += sum(mark.start.is_integer() and mark.start - 1 in ends for mark in marks)
    return stepped * 2 > joins


def _self_overlaps(marks: list[Mark]) -> Iterator[int]:
    """The rows in which a phase overlaps itself, the sign of several videos in one table."""
    for a, b in pairwise(sorted(marks)):
        if a.label == b.label and b.start < a.end and a[:3] != b[:3]:
            yield b.row
