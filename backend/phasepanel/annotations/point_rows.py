"""Tables with one time per row: a row per frame or second, or a row per change."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise

from phasepanel.annotations import points
from phasepanel.annotations.annotation import PER_SECOND, Mark
from phasepanel.annotations.column_names import time_role
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import Shape
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, check_span_count, quoted
from phasepanel.annotations.repeats import SMALLEST_BLOCK, skip_repeats
from phasepanel.annotations.row_reader import Key, RowReader
from phasepanel.annotations.text import CsvFile, Row
from phasepanel.annotations.unread import refuse_possible_ends
from phasepanel.errors import UserError


def read_points(
    reader: RowReader, rows: Iterator[Row], file: CsvFile | None
) -> tuple[str, dict[Key, list[Mark]], dict[Key, float]]:
    """What a row stands for, the spans, and the latest time in the rows of each annotation.

    `file` is the text file that the rows come from, which can skip those that only count on.
    """
    written: dict[Key, list[points.Run]] = defaultdict(list)
    count = 0
    for key, mark, cells in reader.marks(rows):
        if points.add_row(written[key], mark.label, mark.start, mark.row):
            check_span_count(count := count + 1)
        elif file and written[key][-1].rows % SMALLEST_BLOCK == 0 and file.is_at(mark.row):
            skip_repeats(file, reader, cells, written[key][-1])
    series = {key: _in_order(reader, runs) for key, runs in written.items()}
    last_written = {key: runs[-1].last for key, runs in series.items()}
    layout, unit = reader.layout, reader.layout.notation.unit
    shape = reader.options.shape or points.detect_shape(
        series.values(),
        # Any usual rate will do to tell rows a second apart from rows a phase apart.
        per_second=float(PER_SECOND.get(unit) or reader.options.fps or 30),
        named_start=time_role(layout.header[layout.columns.start]) == "start",
    )
    if shape != Shape.CHANGES:
        step = points.usual_step(series.values()) or 1
        marks = {key: points.frame_marks(runs, step) for key, runs in series.items()}
        return unit[:-1] if step == 1 else f"{step:.6g} {unit}", marks, last_written
    if reader.options.shape is None:
        refuse_possible_ends(layout.unread)
    for run in (run for runs in series.values() for run in runs if not run.label):
        reader.warn(run.row, "it has no label, so the time up to the next row has none.")
    return "change", {key: points.change_marks(runs) for key, runs in series.items()}, last_written


def _in_order(reader: RowReader, runs: list[points.Run]) -> list[points.Run]:
    """One annotation's runs in order of time. A time with two labels is reported."""
    if row := next((b.row for a, b in pairwise(runs) if b.first < a.last), None):
        if reader.layout.may_hide_videos:
            raise UserError(
                f"time starts again in row {row}, as if the table held several videos. Give the "
                f"column that names them with {option('video_column')}, or sort the rows by time."
            )
        reader.warn(row, "its time is earlier than the row's above. Rows were sorted.")
        runs = points.in_order(runs)
    clashes = ((a, b) for a, b in pairwise(runs) if a.last == b.first and a.label != b.label)
    for a, b in islice(clashes, MAX_PROBLEMS_PER_FILE):
        reader.refuse(
            b.row,
            f"time {b.first:.12g} has both {quoted(a.label)} and {quoted(b.label)}. Keep one, or "
            "add a column that names each row's video or annotator.",
        )
    return runs
