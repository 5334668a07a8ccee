"""What a table's first rows say about the rest: its columns and how its times are written."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, replace
from itertools import chain, islice

from phasepanel.annotations.column_names import is_unit
from phasepanel.annotations.columns import Columns, named_columns, unnamed_columns
from phasepanel.annotations.notation import Notation, find_notation
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import ReadOptions, Shape, Unit
from phasepanel.annotations.problems import NotAnnotationsError, located, quoted
from phasepanel.annotations.rows import Table, under_header
from phasepanel.annotations.text import Row
from phasepanel.annotations.times import is_time
from phasepanel.annotations.unread import Sample, refuse_doubtful_answers, refuse_other_meanings
from phasepanel.errors import UserError

_SAMPLE_ROWS = 200


@dataclass(frozen=True, slots=True)
class Layout:
    header: list[str]
    """Empty names where the table has no header."""
    columns: Columns
    notation: Notation
    unread: list[Sample]

    @property
    def may_hide_videos(self) -> bool:
        """Whether a column of unknown name could be the one that names the videos."""
        return self.columns.video is None and any(
            one.name and one.is_unknown for one in self.unread
        )

    def describe_columns(self) -> str:
        return ", ".join(
            f"{role} in column {quoted(self.header[index]) if self.header[index] else index + 1}"
            for role, index in asdict(self.columns).items()
            if index is not None
        )


def find_layout(
    table: Table, source: str, options: ReadOptions, *, default_unit: Unit | None = None
) -> tuple[Layout, Iterator[Row]]:
    """The layout, and the data rows."""
    columns = None
    if table.header is None:
        table, columns = _without_header(table, source, options)
    header, head = table.header or [], list(islice(table.rows, _SAMPLE_ROWS))
    if not head:
        raise NotAnnotationsError(f"{source}: the table has a header and no rows.")
    with located(source):
        columns = columns or named_columns(header, options)
        times = [i for i in (columns.start, columns.end_or_duration) if i is not None]
        if options.shape == Shape.SPANS and len(times) == 1:
            raise UserError(
                f"{option_values(shape=Shape.SPANS)} needs a column of ends. "
                f"Name it with {option('end_column')}."
            )
        names = [header[i] for i in times]
        if len(head) > 1 and _is_units_row(head[0][1], columns, times):
            units = head.pop(0)[1]
            names = [f"{header[i]} {units[i]}" for i in times]
        written = [cells[i] for _, cells in head for i in times]
        notation = find_notation(names, written, options, default=default_unit)
        if notation.unit != Unit.FRAMES:
            columns = replace(columns, rate=None)
        samples = [
            Sample(i, name, {row[i] for _, row in head} - {""}) for i, name in enumerate(header)
        ]
        used = astuple(columns)
        unread = [one for one in samples if one.column not in used]
        refuse_other_meanings(unread, notation, has_ends=len(times) > 1)
        if options.answers:
            refuse_doubtful_answers(unread, samples[columns.label], options.answers)
    return Layout(header, columns, notation, unread), chain(head, table.rows)


def _without_header(
    table: Table, source: str, options: ReadOptions
) -> tuple[Table, Columns | None]:
    """The table under a header of unknown or empty names, and its columns if they are evident."""
    head = list(islice(table.rows, _SAMPLE_ROWS))
    if not head:
        raise NotAnnotationsError(f"{source}: it is empty.")
    first = next((i for i, (_, cells) in enumerate(head) if _is_data(cells)), None)
    if first is not None:
        cells, titles = head[first][1], [cells for _, cells in head[:first]]
        # A full row above the data is a header of unknown names, which rules out a guess.
        width = _spaced_width(cells) if table.is_spaced else len(cells)
        is_headed = bool(titles) and sum(map(bool, titles[-1])) >= sum(map(bool, cells[:width]))
        header = ((titles[-1] if is_headed else []) + [""] * width)[:width]
        data = replace(table, rows=chain(head[first:], table.rows))
        data = under_header(data, header, titles=titles)
        if options.label_column or options.start_column:
            return data, None
        columns = unnamed_columns(cells[:width])
        if not is_headed and columns and _agrees(columns, options):
            return data, columns
        advice = (
            f"give their names or numbers with {option('label_column')}, "
            f"{option('start_column')} and, for spans, {option('end_column')}"
        )
    else:
        advice = "each row needs a time beside its label: add a time column"
        if table.file and any(char.isdecimal() for _, row in head for char in "".join(row)):
            separator = table.file.separator
            advice += (
                f". If the separator is not the {separator}, name it with {option('separator')}"
            )
    number, cells = head[max((first or 0) - 1, 0)]
    raise NotAnnotationsError(
        f"{source}: no columns of labels and times were recognised (row {number} is "
        f"{', '.join(map(quoted, cells[:10]))}). If it holds annotations, {advice}."
    )


def _spaced_width(cells: list[str]) -> int:
    """How many columns a line of words has. The words after its last time are one label."""
    last_time = max(index for index, cell in enumerate(cells) if is_time(cell))
    return min(last_time + 2, len(cells))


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
