"""What a table's first rows say about the rest: its columns and how its times are written."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from phasepanel.annotations.columns import Columns, is_unit, named_columns, unnamed_columns
from phasepanel.annotations.notation import Notation, find_notation
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import ReadOptions, Shape, Unit
from phasepanel.annotations.problems import NotAnnotationsError, quoted
from phasepanel.annotations.rows import Row, Table, body
from phasepanel.annotations.times import is_time
from phasepanel.errors import UserError

_SAMPLE_ROWS = 200


@dataclass(frozen=True, slots=True)
class Layout:
    header: list[str]
    """Empty names where the table has no header."""
    columns: Columns
    notation: Notation
    first_row: int

    def describe_columns(self) -> str:
        roles = ("video", "annotator", "label", "start", "end", "duration")
        found = {role: getattr(self.columns, role) for role in roles}
        return ", ".join(
            f"{role} in column {quoted(self.header[index]) if self.header[index] else index + 1}"
            for role, index in found.items()
            if index is not None
        )


def find_layout(
    table: Table, source: str, options: ReadOptions, *, default_unit: Unit | None = None
) -> tuple[Layout, Iterator[Row]]:
    """The layout, and the data rows."""
    header, rows, columns = table.header, table.rows, None
    if header is None:
        header, rows, columns = _without_header(table, source, options)
    head = list(islice(rows, _SAMPLE_ROWS))
    if not head:
        raise NotAnnotationsError(f"{source}: the table has a header and no rows.")
    try:
        columns = columns or named_columns(header, options)
        times = [i for i in (columns.start, columns.end, columns.duration) if i is not None]
        if options.shape == Shape.SPANS and len(times) == 1:
            raise UserError(
                f"{option_values(shape=Shape.SPANS)} needs a column of ends. "
                f"Name it with {option('end_column')}."
            )
        names = [header[i] for i in times]
        if len(head) > 1 and _is_units_row(head[0][1], columns, times):
            units = head.pop(0)[1]
            names = [f"{header[i]} {units[i]}" for i in times]
        sample = [cells[i] for _, cells in head for i in times]
        notation = find_notation(names, sample, options, default=default_unit)
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    return Layout(header, columns, notation, head[0][0]), chain(head, rows)


def _without_header(
    table: Table, source: str, options: ReadOptions
) -> tuple[list[str], Iterator[Row], Columns | None]:
    head = list(islice(table.rows, _SAMPLE_ROWS))
    if not head:
        raise NotAnnotationsError(f"{source}: it is empty.")
    first = next((i for i, (_, cells) in enumerate(head) if _is_data(cells)), None)
    if first is not None:
        cells, titles = head[first][1], [cells for _, cells in head[:first]]
        header = [""] * len(cells)
        rows = body(table.path, header, chain(head[first:], table.rows), titles=titles)
        # A full row above the data is a header of unknown names, which rules out a guess.
        is_headed = bool(titles) and sum(map(bool, titles[-1])) >= sum(map(bool, cells))
        if options.label_column or options.start_column:
            return (titles[-1] + header)[: len(header)] if is_headed else header, rows, None
        if not is_headed and (columns := unnamed_columns(cells)) and _agrees(columns, options):
            return header, rows, columns
    number, cells = head[max((first or 0) - 1, 0)]
    raise NotAnnotationsError(
        f"{source}: no columns of labels and times were recognised (row {number} is "
        f"{quoted(', '.join(cells))}). If it holds annotations, give their names or numbers with "
        f"{option('label_column')}, {option('start_column')} and, for spans, "
        f"{option('end_column')}."
    )


def _is_units_row(cells: list[str], columns: Columns, times: list[int]) -> bool:
    if all(is_unit(cells[i]) for i in times):
        return True
    return not any(char.isalnum() for i in (*times, columns.label) for char in cells[i]) and (
        columns.video is None or not any(map(str.isalnum, cells[columns.video]))
    )


def _is_data(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(map(is_time, cells))


def _agrees(columns: Columns, options: ReadOptions) -> bool:
    if options.video_column or options.end_column or options.annotator_column:
        return False
    return columns.end is None or options.shape in (None, Shape.SPANS)
