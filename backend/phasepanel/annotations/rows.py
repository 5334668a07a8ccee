"""A CSV, TSV, TXT or XLSX file as rows of text cells, streamed, with its header found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from phasepanel.annotations.options import Separator
from phasepanel.annotations.problems import Findings, at, check_file
from phasepanel.annotations.text import HEADER_ROWS, CsvFile, Row
from phasepanel.annotations.workbooks import sheets
from phasepanel.errors import UserError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TOTALS = {"total", "totals", "total:", "sum"}
_STRAY = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, slots=True)
class Table:
    """A text file or a sheet, as a header and rows whose cells have no stray spaces.

    `rows` can be walked once. It holds no empty row, no title and no repeat of the header.

    Under a header, each row has exactly the header's length. Without one (`header` is None), rows
    are as written, titles included.
    """

    path: Path
    header: list[str] | None
    rows: Iterator[Row]
    titles: list[list[str]] = field(default_factory=list)
    """The rows above the header."""
    sheet: str | None = None
    file: CsvFile | None = None
    header_row: int = 1

    @property
    def is_spaced(self) -> bool:
        """Whether spaces separate the cells, so that one label may lie in several."""
        return self.file is not None and self.file.separator == Separator.SPACE


def read_table(
    path: Path, findings: Findings, *, is_header: Callable[[list[str]], bool], encoding: str | None
) -> Table:
    """The file's table; in a workbook, that of the first sheet with a header.

    The header is the first row that `is_header` accepts, among the first 50.
    """
    tables = read_tables(path, findings, is_header=is_header, encoding=encoding)
    return next((table for table in tables if table.header), tables[0])


def read_tables(
    path: Path,
    findings: Findings,
    *,
    is_header: Callable[[list[str]], bool],
    encoding: str | None,
    separator: Separator | None = None,
) -> list[Table]:
    """One table for a text file, and one for each visible sheet of a workbook."""
    check_file(path)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        tables = [Table(path, None, _filled(rows), sheet=name) for name, rows in sheets(path)]
    else:
        file = CsvFile(path, findings, is_header=is_header, encoding=encoding, separator=separator)
        tables = [Table(path, None, _filled(file.rows()), file=file)]
    return [_with_header_found(table, is_header) for table in tables]


def _filled(rows: Iterator[Row]) -> Iterator[Row]:
    for number, cells in rows:
        cells = [cell.strip(_STRAY) for cell in cells]
        if any(cells):
            yield number, cells


def _with_header_found(table: Table, is_header: Callable[[list[str]], bool]) -> Table:
    head: list[Row] = []
    for row in islice(table.rows, HEADER_ROWS):
        if is_header(row[1]):
            table = replace(table, header_row=row[0])
            return under_header(table, row[1], titles=[cells for _, cells in head])
        head.append(row)
    return replace(table, rows=chain(head, table.rows))


def under_header(table: Table, header: list[str], *, titles: list[list[str]]) -> Table:
    """The table with rows as long as the header, and without the repeats that pasting leaves."""
    width = len(header)
    repeats = [[cell.casefold() for cell in cells] for cells in (header, *titles)]
    firsts = {cells[0] for cells in repeats}

    def rows() -> Iterator[Row]:
        for number, cells in table.rows:
            if cells[0].casefold() in firsts and [cell.casefold() for cell in cells] in repeats:
                continue
            if len(cells) != width:
                if table.is_spaced:  # the last column takes the rest of the line
                    cells[width - 1 :] = [" ".join(cells[width - 1 :]).strip()]
                # In a workbook such a cell is a note beside the table; in text, cells have shifted.
                if any(cells[width:]) and table.file:
                    message = (
                        f"the row has {len(cells)} cells and the table {width} columns. Put "
                        "quotation marks around a value that holds the separator, such as a "
                        "decimal comma."
                    )
                    raise UserError(at(table.path, number, message))
                cells = (cells + [""] * width)[:width]
            yield number, cells

    return replace(table, header=header, rows=rows(), titles=titles)
