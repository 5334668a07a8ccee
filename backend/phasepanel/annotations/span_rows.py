"""Tables with a row per span."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from phasepanel.annotations.annotation import Mark, last_time
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import Ends, Shape, Unit
from phasepanel.annotations.problems import quoted
from phasepanel.annotations.row_reader import NO_VALUE, Key, RowReader
from phasepanel.errors import UserError


@dataclass
class SpanRows(RowReader):
    spans: dict[Key, list[Mark]] = field(default_factory=lambda: defaultdict(list))

    def add(self, key: Key, number: int, cells: list[str]) -> bool:
        columns = self.layout.columns
        label, first = cells[columns.label], cells[columns.start]
        second = cells[columns.end if columns.end is not None else columns.duration or 0]
        if first.lower() in NO_VALUE and second.lower() in NO_VALUE:
            if label:
                self.warn(number, f"{quoted(label)} has no times and was left out.")
            return False
        if not (label := self.label(cells)):
            raise UserError("the label is missing. Fill it in, or remove the row.")
        start, end = self.time(first), math.inf
        if second and columns.end is not None:
            end = self.time(second)
        elif second:
            end = round(start + self.layout.notation.parse(second), 9)
        if end < start:
            raise UserError(
                f"{quoted(label)} ends at {quoted(second)}, before its start at {quoted(first)}. "
                "Correct one of them."
            )
        self.spans[key].append(Mark(label, start, end, number))
        return True

    def marks(self) -> tuple[str, dict[Key, list[Mark]]]:
        extra = int(self._are_ends_included())
        found = {}
        for key, written in self.spans.items():
            marks = [mark._replace(end=mark.end + extra) for mark in written]
            found[key] = [mark for mark in marks if mark.end > mark.start]
            latest = max((mark.start for mark in found[key]), default=0)
            for label, start, end, row in marks:
                if end == start:
                    self.warn(row, f"{quoted(label)} ends where it starts and was left out.")
                elif math.isinf(end) and start < latest:
                    self.refuse(
                        row,
                        f"{quoted(label)} has no end, which only the last span may lack. "
                        f"Fill it in, or give {option_values(shape=Shape.CHANGES)} to run each "
                        "row to the next.",
                    )
            if self.may_hide_videos() and len(rows := list(_self_overlaps(found[key]))) > 1:
                self.refuse(
                    min(rows),
                    "phases overlap themselves here and further on, as if the table held several "
                    f"videos. Give the column that names them with {option('video_column')}.",
                )
        self.spans = found
        return "span, ends included" if extra else "span", found

    def last_written(self, key: Key) -> float:
        return last_time(self.spans[key])

    def _are_ends_included(self) -> bool:
        unit = self.layout.notation.unit
        if self.layout.columns.end is None or self.options.ends is not None:
            return self.layout.columns.end is not None and self.options.ends == Ends.INCLUDED
        looks_so = unit != Unit.MILLISECONDS and _ends_look_included(self.spans.values())
        if looks_so and unit != Unit.FRAMES:  # Pauses of a second are plausible; of a frame, not.
            self.findings.warnings.append(
                f"{self.source}: the {unit[:-1]} between two spans has no label. If spans include "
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
