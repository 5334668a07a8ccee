"""The one reader for tables of all three shapes: a row per span, per frame or per change."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from fractions import Fraction

from phasepanel.annotations import points
from phasepanel.annotations.annotation import PER_SECOND, Annotation, Mark, last_time
from phasepanel.annotations.column_names import time_role
from phasepanel.annotations.labels import BLANK_ANSWER
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.naming import recording_name
from phasepanel.annotations.notation import describe
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import Ends, ReadOptions, Shape, Unit, parse_rate
from phasepanel.annotations.problems import (
    MAX_PROBLEMS_PER_FILE,
    MAX_SPANS_PER_FILE,
    Findings,
    at,
    quoted,
)
from phasepanel.annotations.span_rows import ends_look_included, self_overlaps
from phasepanel.annotations.text import SKIP_ROWS, CsvFile, Row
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
    file: CsvFile | None = None
    """The text file that the rows come from, which can skip those that only count on."""
    rates: dict[Key, set[str]] = field(default_factory=lambda: defaultdict(set))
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
            if columns.rate is not None and cells[columns.rate]:
                self.rates[video, annotator].add(cells[columns.rate])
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

    def annotations(self, *, form: str = "") -> list[Annotation]:
        """The annotations that were read. Their procedure is empty unless a column names it."""
        notation = self.layout.notation
        try:
            shape, marks = self._point_marks() if self.runs else self._span_marks()
            rates = {key: self._rate(key) for key in marks}
        except UserError as error:
            raise UserError(f"{self.source}: {error}") from None
        from_one = self._starts_at_one()
        how = [form] if form else [f"one row per {shape}", self.layout.describe_columns()]
        how.append(describe(notation, self.options.first_frame, rates.values()))
        self.findings.say_read(self.source, "; ".join(how))
        return [
            Annotation(
                source=self.source,
                procedure=recording_name(key[0]),
                annotator=key[1] or None,
                marks=tuple(labelled),
                last_written=self.runs[key][-1].last if self.runs else last_time(labelled),
                unit=notation.unit,
                is_bare=notation.is_bare,
                starts_at_one=from_one,
                fps=rates[key],
            )
            for key, found in marks.items()
            if (labelled := [mark for mark in found if mark.label])
        ]

    def _rate(self, key: Key) -> Fraction | None:
        """The rate that the file states, else the user's. A user who differs has to insist."""
        given = self.options.fps
        if given and self.options.unit == Unit.FRAMES:
            return given
        stated = {parse_rate(text) for text in self.rates[key] if text.lower() not in _NO_TIME}
        if len(stated | ({given} if given else set())) > 1:
            advice = f"Leave {option('fps')} out to use the file's own rate. " * (len(stated) == 1)
            raise UserError(
                f"it gives {key[0] or 'its frames'} {' and '.join(sorted(self.rates[key]))} fps. "
                f"{advice}To overrule the file, give {option_values(unit=Unit.FRAMES)} together "
                f"with {option('fps')}."
            )
        return next(iter(stated), given)

    def _starts_at_one(self) -> bool:
        """Whether frames seem counted from 1. Warns if the option for that is lacking or idle."""
        first = [runs[0] for runs in self.runs.values()]
        notation, is_given = self.layout.notation, bool(self.options.first_frame)
        if is_given and not notation.counts_frames:
            self.findings.warnings.append(
                f"{self.source}: {option('first_frame')} was not applied, since its times are "
                f"{notation.unit}."
            )
        from_one = bool(first) and all(r.first == 1 and r.rows > 1 and r.step == 1 for r in first)
        if from_one := from_one and notation.counts_frames and not is_given:
            self._warn(
                first[0].row,
                "the frames start at 1. If that is the video's first frame, give "
                f"{option_values(first_frame=1)}.",
            )
        return from_one

    def _label(self, cells: list[str]) -> str:
        return cells[self.layout.columns.label] or (BLANK_ANSWER if self.options.answers else "")

    def _time(self, text: str) -> float:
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

    def _add_point(self, key: Key, number: int, cells: list[str]) -> bool:
        column = self.layout.columns.start
        if not cells[column] and not cells[self.layout.columns.label]:
            return False
        time, runs = self._time(cells[column]), self.runs[key]
        if points.add_row(runs, self._label(cells), time, number):
            return True
        run, file = runs[-1], self.file
        if file and run.rows % SKIP_ROWS == 0 and run.step.is_integer():
            count = file.skip_repeats((number, cells), column=column, step=int(run.step))
            run.rows, run.last = run.rows + count, run.last + count * run.step
        return False

    def _add_span(self, key: Key, number: int, cells: list[str]) -> bool:
        columns = self.layout.columns
        label, first = cells[columns.label], cells[columns.start]
        second = cells[columns.end if columns.end is not None else columns.duration or 0]
        if first.lower() in _NO_TIME and second.lower() in _NO_TIME:
            if label:
                self._warn(number, f"{quoted(label)} has no times and was left out.")
            return False
        if not (label := self._label(cells)):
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
        self.spans[key].append(Mark(label, start, end, number))
        return True

    def _span_marks(self) -> tuple[str, dict[Key, list[Mark]]]:
        extra = int(self._are_ends_included())
        found = {}
        for key, written in self.spans.items():
            marks = [mark._replace(end=mark.end + extra) for mark in written]
            found[key] = [mark for mark in marks if mark.end > mark.start]
            latest = max((mark.start for mark in found[key]), default=0)
            for label, start, end, row in marks:
                if end == start:
                    self._warn(row, f"{quoted(label)} ends where it starts and was left out.")
                elif math.isinf(end) and start < latest:
                    self._refuse(
                        row,
                        f"{quoted(label)} has no end, which only the last span may lack. "
                        f"Fill it in, or give {option_values(shape=Shape.CHANGES)} to run each "
                        "row to the next.",
                    )
            if self._may_hide_videos() and len(rows := list(self_overlaps(found[key]))) > 1:
                self._refuse(
                    min(rows),
                    "phases overlap themselves here and further on, as if the table held several "
                    f"videos. Give the column that names them with {option('video_column')}.",
                )
        return "span, ends included" if extra else "span", found

    def _are_ends_included(self) -> bool:
        unit = self.layout.notation.unit
        if self.layout.columns.end is None or self.options.ends is not None:
            return self.layout.columns.end is not None and self.options.ends == Ends.INCLUDED
        looks_so = unit != Unit.MILLISECONDS and ends_look_included(self.spans.values())
        if looks_so and unit != Unit.FRAMES:  # Pauses of a second are plausible; of a frame, not.
            self.findings.warnings.append(
                f"{self.source}: the {unit[:-1]} between two spans has no label. If spans include "
                f"their last {unit[:-1]}, give {option_values(ends=Ends.INCLUDED)}."
            )
        return looks_so and unit == Unit.FRAMES

    def _may_hide_videos(self) -> bool:
        """Whether a column of unknown name could be the one that names the videos."""
        columns = self.layout.columns
        used = sum(index is not None for index in astuple(columns))
        return columns.video is None and sum(map(bool, self.layout.header)) > used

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
