"""A CSV, TSV, TXT or XLSX file as rows of text cells, streamed, with its header found."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from phasepanel.annotations.problems import MAX_FILE_BYTES, at
from phasepanel.annotations.workbooks import sheets
from phasepanel.errors import NotFoundError, UserError
from phasepanel.files import decode_text

Row = tuple[int, list[str]]
"""The row's number as an editor or spreadsheet shows it, and its cells without stray spaces."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_SAMPLE_BYTES = 8_000_000
_HEADER_ROWS = 50
# Commas come late: where another separator serves as well, they are decimal commas.
_DELIMITERS = "\t;,| "
STRAY = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, slots=True)
class Table:
    """A text file or a sheet, as a header and rows.

    `rows` can be walked once. It holds no empty row, no title and no repeat of the header.

    Under a header, each row has exactly the header's length. Without one (`header` is None), rows
    are as written, titles included.
    """

    path: Path
    header: list[str] | None
    rows: Iterator[Row]
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None


def read_table(path: Path, *, is_header: Callable[[list[str]], bool]) -> Table:
    """The file's table; in a workbook, that of the first sheet with a header.

    The header is the first row that `is_header` accepts, among the first 50.
    """
    tables = read_tables(path, is_header=is_header)
    return next((table for table in tables if table.header), tables[0])


def read_tables(path: Path, *, is_header: Callable[[list[str]], bool]) -> list[Table]:
    """One table for a text file, and one for each visible sheet of a workbook."""
    check_file(path)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [
            Table(path, *_split(path, _filled(rows), is_header), sheet=name)
            for name, rows in sheets(path)
        ]
    encoding, sample = _sample(path)
    lines = list(islice(io.StringIO(sample[:100_000], newline=None), 200))
    heads = {delimiter: _head(lines, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(heads, key=lambda d: _merit(heads[d], d, is_header))
    rows = _filled(_text_rows(path, encoding, delimiter))
    return [Table(path, *_split(path, rows, is_header), encoding=encoding, delimiter=delimiter)]


def read_text(path: Path) -> str:
    check_file(path)
    return _decode(path, path.read_bytes())[1]


def check_file(path: Path) -> None:
    if not path.is_file():
        raise NotFoundError(f"{path}: there is no such file. Check the path.")
    try:
        with path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Make the file readable.") from None
    if size > MAX_FILE_BYTES:
        raise UserError(
            f"{path}: the file has {size / 1e6:.0f} MB and the limit is "
            f"{MAX_FILE_BYTES / 1e6:.0f} MB. Split it into one file per procedure."
        )


def _decode(path: Path, data: bytes) -> tuple[str, str]:
    if (decoded := decode_text(data)) is None:
        raise _not_text(path)
    return decoded


def _not_text(path: Path) -> UserError:
    return UserError(
        f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8."
    )


def _sample(path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        data = file.read(_SAMPLE_BYTES)
    if len(data) == _SAMPLE_BYTES and (cut := data.rfind(b"\n")) > 0:
        data = data[: cut + cut % 2]  # at a line end and an even byte, so inside no character
    return _decode(path, data)


def _head(lines: list[str], delimiter: str) -> list[list[str]]:
    records = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [cells for _, cells in _filled(enumerate(records))]


def _merit(
    head: list[list[str]], delimiter: str, is_header: Callable[[list[str]], bool]
) -> tuple[bool, float]:
    split = sum(len(cells) > 1 for cells in head)
    # Spaces also stand inside labels and names, so they must win by far.
    weight = 0.4 if delimiter == " " else 1
    widths = [len(cells) for cells in head[:_HEADER_ROWS] if is_header(cells)]
    return delimiter != " " and bool(widths) and widths[0] > 1, weight * split


def _text_rows(path: Path, encoding: str, delimiter: str) -> Iterator[Row]:
    with path.open(encoding=encoding.replace("utf_8", "utf_8_sig"), newline=None) as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        number = 1
        try:
            for cells in reader:
                if reader.line_num > number and _swallows_rows(cells, delimiter):
                    raise csv.Error
                yield number, cells
                number = reader.line_num + 1
        except UnicodeError:
            raise _not_text(path) from None
        except csv.Error:
            message = 'a cell runs on and on. Close or remove its quotation mark (").'
            raise UserError(at(path, number, message)) from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    later_lines = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(delimiter) >= max(len(cells) - 1, 1) for line in later_lines)


def _filled(rows: Iterator[Row]) -> Iterator[Row]:
    for number, cells in rows:
        cells = [cell.strip(STRAY) for cell in cells]
        if any(cells):
            yield number, cells


def _split(
    path: Path, rows: Iterator[Row], is_header: Callable[[list[str]], bool]
) -> tuple[list[str] | None, Iterator[Row]]:
    head: list[Row] = []
    for row in islice(rows, _HEADER_ROWS):
        if is_header(row[1]):
            return row[1], body(path, row[1], rows, titles=[cells for _, cells in head])
        head.append(row)
    return None, chain(head, rows)


def body(
    path: Path, header: list[str], rows: Iterator[Row], *, titles: list[list[str]]
) -> Iterator[Row]:
    """Rows made as long as the header, without the repeats that pasting tables together leaves."""
    width = len(header)
    folded = [name.casefold() for name in header]
    repeats = [folded, *([cell.casefold() for cell in title] for title in titles)]
    firsts = {cells[0] for cells in repeats}
    for number, cells in rows:
        if cells[0].casefold() in firsts and [cell.casefold() for cell in cells] in repeats:
            continue
        if len(cells) != width:
            # In a workbook such a cell is a note beside the table; in text, cells have shifted.
            if any(cells[width:]) and path.suffix.lower() not in WORKBOOK_SUFFIXES:
                message = (
                    f"the row has {len(cells)} cells and the table {width} columns. Put quotation "
                    "marks around a value that holds the separator, such as a decimal comma."
                )
                raise UserError(at(path, number, message))
            cells = (cells + [""] * width)[:width]
        yield number, cells
