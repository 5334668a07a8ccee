"""The one reader for tables of all three shapes: a row per span, per frame or per change."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from itertools import pairwise

from phasepanel.annotations import points
from phasepanel.annotations.annotation import PER_SECOND, Annotation, Mark, last_time
from phasepanel.annotations.columns import time_role
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.naming import recording_name
from phasepanel.annotations.notation import describe
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import ReadOptions, Shape, Unit
from phasepanel.annotations.problems import (
    MAX_PROBLEMS_PER_FILE,
    MAX_SPANS_PER_FILE,
    Findings,
    at,
    quoted,
)
from phasepanel.annotations.rows import Row
from phasepanel.errors import UserError

Key = tuple[str, str]
"""Video and annotator, each empty where the table has no such column."""

_NO_TIME = {"", "-", "–", "n/a", "na"}
TOTALS = {"total", "totals", "total:", "sum"}


@dataclass(slots=True)
class TableReader:
    source: str
    layout: Layout
    options: ReadOptions
    findings: Findings
    spans: dict[Key, list[Mark]] = field(default_factory=lambda: defaultdict(list))
    runs: dict[Key, list[points.Run]] = field(default_factory=lambda: defaultdict(list))

    def read(self, rows: Iterator[Row]) -> None:
        columns = self.layout.columns
        has_ends = columns.end is not None or columns.duration is not None
        add = self._add_span if has_ends else self._add_point
        video = annotator = ""
        kept = failed = 0
        for number, cells in rows:
            if (cells[0] or next(filter(None, cells), "")).lower() in TOTALS:
                self._warn(number, "a row of totals was left out.")
                continue
            # Typed tables name the video, and the annotator, on the first of its rows only.
            if columns.video is not None:
                video = cells[columns.video] or video
            if columns.annotator is not None:
                annotator = cells[columns.annotator] or annotator
            try:
                if columns.video is not None and not video:
                    raise UserError("no video is named in this row or above it. Fill it in.")
                kept += add((video, annotator), number, cells)
            except UserError as error:
                self._refuse(number, str(error))
                if (failed := failed + 1) == MAX_PROBLEMS_PER_FILE:
                    raise UserError(
                        f"{self.source}: reading stopped after {failed} bad rows."
                    ) from None
            if kept > MAX_SPANS_PER_FILE:
                raise UserError(
                    f"{self.source}: it has over {MAX_SPANS_PER_FILE:,} spans, which is the "
                    "limit. Sort its rows by video and time, or split it by procedure."
                )

    def annotations(self, procedure: str, *, form: str = "") -> list[Annotation]:
        """The annotations that were read: of `procedure`, unless a column names the video."""
        try:
            shape, marks = self._point_marks() if self.runs else ("span", self._span_marks())
        except UserError as error:
            raise UserError(f"{self.source}: {error}") from None
        if not form and self._may_hide_videos():
            self._refuse_mixed_videos()
        notation = self.layout.notation
        how = [form] if form else [f"one row per {shape}", self.layout.describe_columns()]
        self.findings.say_read(self.source, "; ".join([*how, describe(notation, self.options)]))
        return [
            Annotation(
                source=self.source,
                procedure=recording_name(key[0]) or procedure,
                annotator=key[1] or None,
                marks=tuple(labelled),
                last_written=self.runs[key][-1].last if self.runs else last_time(labelled),
                unit=notation.unit,
                is_bare=notation.is_bare,
                fps=self.options.fps,
            )
            for key, found in marks.items()
            if (labelled := [mark for mark in found if mark.label])
        ]

    def _time(self, text: str) -> float:
        if not text:
            raise UserError("the time is missing. Fill it in, or remove the row.")
        time = self.layout.notation.parse(text)
        if self.options.first_frame and self.layout.notation.unit == Unit.FRAMES:
            time -= self.options.first_frame
            if time < 0:
                raise UserError(
                    f"frame {text} comes before {option('first_frame')}. Leave that option out."
                )
        return time

    def _add_point(self, key: Key, number: int, cells: list[str]) -> bool:
        label, time = cells[self.layout.columns.label], cells[self.layout.columns.start]
        if not time and not label:
            return False
        value = self._time(time)
        return points.add_row(self.runs[key], label, value, number)

    def _add_span(self, key: Key, number: int, cells: list[str]) -> bool:
        columns = self.layout.columns
        label, first = cells[columns.label], cells[columns.start]
        second = cells[columns.end if columns.end is not None else columns.duration or 0]
        if first.lower() in _NO_TIME and second.lower() in _NO_TIME:
            if label:
                self._warn(number, f"{quoted(label)} has no times and was left out.")
            return False
        if not label:
            raise UserError("the label is missing. Fill it in, or remove the row.")
        start, end = self._time(first), math.inf
        if second and columns.end is not None:
            end = self._time(second)
        elif second:
            end = round(start + self.layout.notation.parse(second), 9)
        if end < start:
            raise UserError(
                f"{quoted(label)} ends at {quoted(second)}, before its start at {quoted(first)}. "
                "Correct one of them."
            )
        if end == start:
            self._warn(number, f"{quoted(label)} ends where it starts and was left out.")
            return False
        self.spans[key].append(Mark(label, start, end, number))
        return True

    def _span_marks(self) -> dict[Key, list[Mark]]:
        for marks in self.spans.values():
            latest = max(mark.start for mark in marks)
            for mark in marks:
                if math.isinf(mark.end) and mark.start < latest:
                    self._refuse(
                        mark.row,
                        f"{quoted(mark.label)} has no end, which only the last span may lack. "
                        f"Fill it in, or give {option_values(shape=Shape.CHANGES)} to run each "
                        "row to the next.",
                    )
        return self.spans

    def _may_hide_videos(self) -> bool:
        """Whether a column of unknown name could be the one that names the videos."""
        columns = self.layout.columns
        used = sum(index is not None for index in astuple(columns))
        return columns.video is None and sum(map(bool, self.layout.header)) > used

    def _refuse_mixed_videos(self) -> None:
        """Report phases that overlap themselves, the sign of several videos in one table."""
        for marks in self.spans.values():
            rows = [
                b.row
                for a, b in pairwise(sorted(marks))
                if a.label == b.label and b.start < a.end and a[:3] != b[:3]
            ]
            if len(rows) > 1:
                self._refuse(
                    min(rows),
                    "phases overlap themselves here and further on, as if the table held several "
                    f"videos. Give the column that names them with {option('video_column')}.",
                )

    def _point_marks(self) -> tuple[str, dict[Key, list[Mark]]]:
        for key, runs in self.runs.items():
            if self._may_hide_videos() and (row := points.first_restart(runs)) is not None:
                raise UserError(
                    f"time starts again in row {row}, as if the table held several videos. Give "
                    f"the column that names them with {option('video_column')}, or sort the rows "
                    "by time."
                )
            if (row := points.first_disorder(runs)) is not None:
                self._warn(row, "its time is earlier than the row's above. Rows were sorted.")
                self.runs[key] = points.in_order(runs)
        series = list(self.runs.values())
        clashes = [clash for runs in series for clash in points.contradictions(runs)]
        for row, message in clashes[:MAX_PROBLEMS_PER_FILE]:
            self._refuse(row, message)
        unit = self.layout.notation.unit
        shape = self.options.shape or points.detect_shape(
            series,
            # Any usual rate will do to tell rows a second apart from rows a phase apart.
            per_second=float(PER_SECOND.get(unit) or self.options.fps or 30),
            named_start=time_role(self.layout.header[self.layout.columns.start]) == "start",
        )
        if shape == Shape.CHANGES:
            for run in (run for runs in series for run in runs if not run.label):
                self._warn(run.row, "it has no label, so the time up to the next row has none.")
            return "change", {key: points.change_marks(runs) for key, runs in self.runs.items()}
        step = points.usual_step(series) or 1
        marks = {key: points.frame_marks(runs, step) for key, runs in self.runs.items()}
        return unit[:-1] if step == 1 else f"{step:.6g} {unit}", marks

    def _warn(self, row: int, message: str) -> None:
        self.findings.warnings.append(at(self.source, row, message))

    def _refuse(self, row: int, message: str) -> None:
        self.findings.problems.append(at(self.source, row, message))
