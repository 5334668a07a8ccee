"""Tables as streams of bytes. In none of them can text become a spreadsheet formula."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import IO

from phasepanel.errors import UserError
from phasepanel.exports.table import Cell, Table

BATCH_ROWS = 5_000
CHUNK_BYTES = 1 << 16
XLSX_ROWS = 1_048_575

# Where the list separator is a semicolon, as in much of Europe, a spreadsheet overlooks the quotes
# and starts a cell after each semicolon and line break within a text.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@])')


def as_csv(table: Table) -> Iterator[bytes]:
    yield csv_lines([table.names])
    yield from map(csv_lines, _batches(table))


def csv_lines(rows: Iterable[Sequence[Cell]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()


@lru_cache(maxsize=BATCH_ROWS)  # Most cells repeat a name or a phase.
def _inert(text: str) -> str:
    """The text with an apostrophe before each formula: CSV has no other way to mark text."""
    return _FORMULA.sub("'", text)


def as_json(table: Table) -> Iterator[bytes]:
    names, separator = table.names, ""
    yield b"["
    for batch in _batches(table):
        records = [dict(zip(names, row, strict=True)) for row in batch]
        yield (separator + json.dumps(records, ensure_ascii=False)[1:-1]).encode()
        separator = ", "
    yield b"]\n"


def as_xlsx(table: Table) -> Iterator[bytes]:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("data")
    sheet.freeze_panes = "A2"

    def typed(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value).translate({0xFFFE: "", 0xFFFF: ""})
        if not text.startswith(("=", "#")):
            return text
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    sheet.append(list(map(typed, table.names)))
    for number, row in enumerate(table.rows, 1):
        if number > XLSX_ROWS:
            raise UserError(f"A worksheet holds {XLSX_ROWS:,} rows. Export as csv or parquet.")
        sheet.append(list(map(typed, row)))
    with tempfile.TemporaryFile() as file:
        workbook.save(file)
        yield from _chunks(file)


def as_parquet(table: Table) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    schema = pa.schema([(column.name, types[column.kind]) for column in table.columns])
    with tempfile.TemporaryFile() as file:
        with ParquetWriter(file, schema) as writer:
            for batch in _batches(table):
                writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
        yield from _chunks(file)


def _batches(table: Table) -> Iterator[list[Sequence[Cell]]]:
    rows = iter(table.rows)
    while batch := list(islice(rows, BATCH_ROWS)):
        yield batch


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while chunk := file.read(CHUNK_BYTES):
        yield chunk
