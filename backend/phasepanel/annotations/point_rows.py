"""Tables with one time per row: a row per frame or second, or a row per change."""

from collections import defaultdict
from dataclasses import dataclass, field

from phasepanel.annotations import points
from phasepanel.annotations.annotation import PER_SECOND, Mark
from phasepanel.annotations.column_names import time_role
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import Shape
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE
from phasepanel.annotations.repeats import SMALLEST_BLOCK, skip_repeats
from phasepanel.annotations.row_reader import Key, RowReader
from phasepanel.annotations.text import CsvFile
from phasepanel.errors import UserError


@dataclass
class PointRows(RowReader):
    file: CsvFile | None
    """The text file that the rows come from, which can skip those that only count on."""
    runs: dict[Key, list[points.Run]] = field(default_factory=lambda: defaultdict(list))

    def add(self, key: Key, number: int, cells: list[str]) -> bool:
        column = self.layout.columns.start
        if not cells[column] and not cells[self.layout.columns.label]:
            return False
        time, runs = self.time(cells[column]), self.runs[key]
        if points.add_row(runs, self.label(cells), time, number):
            return True
        run, file = runs[-1], self.file
        if file and run.rows % SMALLEST_BLOCK == 0 and file.is_at(number):
            count, last = skip_repeats(file, self.layout, cells, run.step)
            run.rows, run.last = run.rows + count, self.time(last)
        return False

    def marks(self) -> tuple[str, dict[Key, list[Mark]]]:
        for key, runs in self.runs.items():
            if self.may_hide_videos() and (row := points.first_restart(runs)) is not None:
                raise UserError(
                    f"time starts again in row {row}, as if the table held several videos. Give "
                    f"the column that names them with {option('video_column')}, or sort the rows "
                    "by time."
                )
            if (row := points.first_disorder(runs)) is not None:
                self.warn(row, "its time is earlier than the row's above. Rows were sorted.")
                self.runs[key] = points.in_order(runs)
        series = list(self.runs.values())
        clashes = [clash for runs in series for clash in points.contradictions(runs)]
        for row, message in clashes[:MAX_PROBLEMS_PER_FILE]:
            self.refuse(row, message)
        unit = self.layout.notation.unit
        shape = self.options.shape or points.detect_shape(
            series,
            # Any usual rate will do to tell rows a second apart from rows a phase apart.
            per_second=float(PER_SECOND.get(unit) or self.options.fps or 30),
            named_start=time_role(self.layout.header[self.layout.columns.start]) == "start",
        )
        if shape == Shape.CHANGES:
            for run in (run for runs in series for run in runs if not run.label):
                self.warn(run.row, "it has no label, so the time up to the next row has none.")
            return "change", {key: points.change_marks(runs) for key, runs in self.runs.items()}
        step = points.usual_step(series) or 1
        marks = {key: points.frame_marks(runs, step) for key, runs in self.runs.items()}
        return unit[:-1] if step == 1 else f"{step:.6g} {unit}", marks

    def last_written(self, key: Key) -> float:
        return self.runs[key][-1].last

    def starts_at_one(self) -> bool:
        first = [runs[0] for runs in self.runs.values()]
        if self.options.first_frame or not (first and self.layout.notation.counts_frames):
            return False
        if from_one := all(run.first == 1 and run.rows > 1 and run.step == 1 for run in first):
            self.warn(
                first[0].row,
                "the frames start at 1. If that is the video's first frame, give "
                f"{option_values(first_frame=1)}.",
            )
        return from_one
