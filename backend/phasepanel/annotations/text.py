"""Text files: their encoding, their separator, and the one CSV reader."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import Separator
from phasepanel.annotations.problems import Findings, at, check_file
from phasepanel.errors import UserError
from phasepanel.files import decode_text

Row = tuple[int, list[str]]
"""The row's number as an editor or spreadsheet shows it, and its cells."""

HEADER_ROWS = 50
# Where several could serve, the earlier is taken: commas and spaces also stand inside cells.
SEPARATORS = {
    Separator.TAB: "\t",
    Separator.SEMICOLON: ";",
    Separator.COMMA: ",",
    Separator.BAR: "|",
    Separator.SPACE: " ",
}
_SAMPLE_BYTES = 8_000_000


def read_text(path: Path, findings: Findings, *, encoding: str | None) -> str:
    check_file(path)
    return _decode(path, path.read_bytes(), encoding, findings)[1]


class CsvFile:
    """A text file's rows, streamed. Unless a separator is given, it is that of the header."""

    def __init__(
        self,
        path: Path,
        findings: Findings,
        *,
        is_header: Callable[[list[str]], bool],
        encoding: str | None,
        separator: Separator | None,
    ) -> None:
        with path.open("rb") as file:
            data = file.read(_SAMPLE_BYTES)
        if len(data) == _SAMPLE_BYTES and (cut := data.rfind(b"\n")) > 0:
            data = data[: cut + cut % 2]  # at a line end and an even byte, so inside no character
        self._path = path
        self._encoding, sample = _decode(path, data, encoding, findings)
        self.separator = separator or _find_separator(sample, is_header)
        self.delimiter = SEPARATORS[self.separator]
        self._number = self._skipped = 0

    def rows(self) -> Iterator[Row]:
        encoding = self._encoding.replace("utf_8", "utf_8_sig")
        with self._path.open(encoding=encoding, newline=None) as self._file:
            lines = iter(self._file.readline, "")  # Iterating over the file would forbid `tell`.
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
            self._number = 1
            try:
                for cells in reader:
                    if reader.line_num + self._skipped > self._number and self._runs_on(cells):
                        raise csv.Error
                    yield self._number, cells
                    self._number = reader.line_num + self._skipped + 1
            except UnicodeError:
                raise UserError(
                    f"{self._path}: its encoding changes part-way. Save it again as UTF-8."
                ) from None
            except csv.Error:
                message = 'a cell runs on and on. Close or remove its quotation mark (").'
                raise UserError(at(self._path, self._number, message)) from None

    def is_at(self, number: int) -> bool:
        """Whether the row of this number is the last that was read, so that `peek` follows it."""
        return number == self._number and not self._file.closed

    def peek(self, characters: int) -> str:
        """About so many characters of the next whole lines, without moving on."""
        place = self._file.tell()
        try:
            text = self._file.read(characters)
            return text[: text.rfind("\n") + 1]
        except UnicodeError:  # `rows` reports it on getting there
            return ""
        finally:
            self._file.seek(place)

    def skip(self, lines: str) -> int:
        """Move past the lines that `peek` gave, and return their count."""
        count = self._file.read(len(lines)).count("\n")
        self._skipped += count
        return count

    def _runs_on(self, cells: list[str]) -> bool:
        """Whether a cell of several lines holds whole rows, as after an unclosed quotation mark."""
        later_lines = (line for cell in cells for line in cell.split("\n")[1:])
        return any(line.count(self.delimiter) >= max(len(cells) - 1, 1) for line in later_lines)


def _decode(path: Path, data: bytes, encoding: str | None, findings: Findings) -> tuple[str, str]:
    if (decoded := decode_text(data, encoding)) is None:
        raise UserError(
            f"{path}: this is not text in Unicode or {encoding or 'Windows-1252'}. Name its "
            f"encoding with {option('encoding')}, or save it again as UTF-8."
        )
    if not decoded[0].startswith("utf"):
        findings.say_read(
            str(path),
            f"text in {decoded[0].replace('cp125', 'Windows-125')}. If letters come out wrong, "
            f"name the right encoding with {option('encoding')}",
        )
    return decoded


def _find_separator(sample: str, is_header: Callable[[list[str]], bool]) -> Separator:
    """The separator of the header, else of the last rows: titles would mislead the sniffer."""
    filled = filter(str.strip, io.StringIO(sample[:100_000], newline=None))
    lines = [line[:2000].strip("\n ") for line in islice(filled, 2 * HEADER_ROWS)]
    for line in lines[:HEADER_ROWS]:
        # Never spaces here, or the title "Phase start times" would be a header.
        found = any(map(str.isalpha, line)) and _sniff([line], "\t;,|")
        if found and is_header(next(csv.reader([line], delimiter=SEPARATORS[found]))):
            return found
    marks = "".join(SEPARATORS.values())
    return _sniff(lines[-5:], marks) or _sniff(lines[-1:], marks) or Separator.COMMA


def _sniff(lines: list[str], marks: str) -> Separator | None:
    text, sniffer = "\n".join(lines), csv.Sniffer()
    sniffer.preferred = list(marks)
    with suppress(csv.Error):
        found = sniffer.sniff(text, marks).delimiter
        return next((name for name, mark in SEPARATORS.items() if mark == found), None)
    return None
