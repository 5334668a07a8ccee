"""A table's rows as labels and times, each with its video and annotator."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from phasepanel.annotations.annotation import Mark
from phasepanel.annotations.labels import BLANK_ANSWER
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, quoted
from phasepanel.annotations.rows import TOTALS
from phasepanel.annotations.text import Row
from phasepanel.errors import UserError

Key = tuple[str, str]
"""Video and annotator, each empty where the table has no such column."""

_NO_VALUE = {"", "-", "–", "n/a", "na"}


@dataclass
class RowReader:
    """Reads the rows of one table, and reports on them by their numbers."""

    source: str
    layout: Layout
    options: ReadOptions
    findings: Findings
    rates: dict[Key, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The frame rates that the rows read so far state."""

    def marks(self, rows: Iterator[Row]) -> Iterator[tuple[Key, Mark, list[str]]]:
        """Each sound row as a mark, with its cells. A row that gives no end has an infinite one."""
        columns = self.layout.columns
        video = annotator = ""
        failed = 0
        for number, cells in rows:
            if (cells[0] or next(filter(None, cells), "")).lower() in TOTALS:
                self.warn(number, "a row of totals was left out.")
                continue
            # Typed tables name the video, and the annotator, on the first of its rows only.
            if columns.video is not None:
                video = cells[columns.video] or video
            if columns.annotator is not None:
                annotator = cells[columns.annotator] or annotator
            if columns.rate is not None and cells[columns.rate].lower() not in _NO_VALUE:
                self.rates[video, annotator].add(cells[columns.rate])
            try:
                if columns.video is not None and not video:
                    raise UserError("no video is named in this row or above it. Fill it in.")
                if mark := self._mark(number, cells):
                    yield (video, annotator), mark, cells
            except UserError as error:
                self.refuse(number, str(error))
                if (failed := failed + 1) == MAX_PROBLEMS_PER_FILE:
                    raise UserError(f"reading stopped after {failed} bad rows.") from None

    def _mark(self, number: int, cells: list[str]) -> Mark | None:
        columns = self.layout.columns
        written, first = cells[columns.label], cells[columns.start]
        label = written or (BLANK_ANSWER if self.options.answers else "")
        if (column := columns.end_or_duration) is None:
            return Mark(label, self.time(first), math.inf, number) if first or written else None
        second = cells[column]
        if first.lower() in _NO_VALUE and second.lower() in _NO_VALUE:
            if written:
                self.warn(number, f"{quoted(written)} has no times and was left out.")
            return None
        if not label:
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
        return Mark(label, start, end, number)

    def time(self, text: str) -> float:
        """The time in a cell, in the table's unit and counted from the video's first frame."""
        if not text:
            raise UserError("the time is missing. Fill it in, or remove the row.")
        time = self.layout.notation.parse(text)
        if self.options.first_frame and self.layout.notation.counts_frames:
            time -= self.options.first_frame
            if time < 0:
                raise UserError(
                    f"frame {text} comes before {option('first_frame')}. Leave that option out."
                )
        return time

    def warn(self, row: int, message: str) -> None:
        self.findings.warnings.append(at(self.source, row, message))

    def refuse(self, row: int, message: str) -> None:
        self.findings.problems.append(at(self.source, row, message))
