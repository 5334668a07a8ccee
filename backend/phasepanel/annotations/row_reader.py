"""What reading a table's rows needs, whatever a row stands for."""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass

from phasepanel.annotations.annotation import Mark
from phasepanel.annotations.labels import BLANK_ANSWER
from phasepanel.annotations.layout import Layout
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings, at
from phasepanel.errors import UserError

Key = tuple[str, str]
"""Video and annotator, each empty where the table has no such column."""

NO_VALUE = {"", "-", "–", "n/a", "na"}


@dataclass
class RowReader(ABC):
    source: str
    layout: Layout
    options: ReadOptions
    findings: Findings

    @abstractmethod
    def add(self, key: Key, number: int, cells: list[str]) -> bool:
        """Take in one row, and return whether it begins a new span."""

    @abstractmethod
    def marks(self) -> tuple[str, dict[Key, list[Mark]]]:
        """What one row turned out to stand for, and the spans of all rows."""

    @abstractmethod
    def last_written(self, key: Key) -> float:
        """The latest time in the rows themselves."""

    def starts_at_one(self) -> bool:
        """Whether the table has a row for each frame from 1 on, and no option says so."""
        return False

    def label(self, cells: list[str]) -> str:
        return cells[self.layout.columns.label] or (BLANK_ANSWER if self.options.answers else "")

    def time(self, text: str) -> float:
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

    def may_hide_videos(self) -> bool:
        """Whether a column of unknown name could be the one that names the videos."""
        columns = self.layout.columns
        used = sum(index is not None for index in astuple(columns))
        return columns.video is None and sum(map(bool, self.layout.header)) > used

    def warn(self, row: int, message: str) -> None:
        self.findings.warnings.append(at(self.source, row, message))

    def refuse(self, row: int, message: str) -> None:
        self.findings.problems.append(at(self.source, row, message))
