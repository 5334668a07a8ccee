"""A table as it is printed: its headings and cells, the same in every format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest
from operator import itemgetter
from string import ascii_lowercase

from phasepanel.reports.content import NO_VALUE, Field, Pivot, Row, Table, count
from phasepanel.reports.prose import Prose, Words
from phasepanel.stats.grouping import grouped


@dataclass(frozen=True)
class Cell:
    """`mark` is a footnote's letter. A cell that `repeats` the one above it is printed blank."""

    words: Words
    mark: str = ""
    repeats: bool = False


@dataclass(frozen=True)
class Column:
    field: Field
    cells: Sequence[Cell]
    spanner: str = ""
    follows_number: bool = False


@dataclass(frozen=True)
class Grid:
    """The first `stubs` columns say what a row is about. `remarks` are keyed by their letter."""

    columns: Sequence[Column]
    stubs: int
    remarks: dict[str, str]

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def spanners(self) -> list[tuple[str, range]]:
        """The upper row of headings, each with the columns that it spans. It may be empty."""
        if not any(column.spanner for column in self.columns):
            return []
        runs = groupby(range(len(self.columns)), lambda i: self.columns[i].spanner)
        return [(text, range((own := list(run))[0], own[-1] + 1)) for text, run in runs]


def grid_of(table: Table) -> Grid:
    rows = list(filter(table.prints, table.rows)) or table.rows
    placing = [*table.pivot.down.split(), table.pivot.across] if table.pivot else []
    fields = [
        field
        for field in table.fields
        if not rows or field.keys in placing or any(field.text(row) != NO_VALUE for row in rows)
    ]
    remarks = dict.fromkeys(row["remark"] for row in rows if row.get("remark"))
    marks = {text: ascii_lowercase[i % 26] * (i // 26 + 1) for i, text in enumerate(remarks)}
    if pivot := table.pivot and _turned(table.pivot, rows):
        down = pivot.down.split()
        lines = _lines(rows, down, pivot.across)
        stub_fields = [field for field in fields if field.keys in down]
        (across,) = (field for field in fields if field.keys == pivot.across)
        repeated = [field for field in fields if field not in (*stub_fields, across)]
        columns = _columns(stub_fields, [next(iter(line.values())) for line in lines], {})
        if pivot.stacked:
            columns = [replace(c, cells=[x for x in c.cells for _ in repeated]) for c in columns]
            labels = [Cell(_unbroken(field.label)) for _ in lines for field in repeated]
            columns.append(Column(Field("Measure", ""), labels))
        stubs = len(columns)
        for value, own in grouped(rows, itemgetter(pivot.across)).items():
            theirs, heading = [line.get(value, {}) for line in lines], across.text(own[0])
            side = _columns(repeated, theirs, marks, heading)
            columns += [_stacked(side, heading)] if pivot.stacked else side
    else:
        columns = _columns(fields, rows, marks)
        others = (i for i, field in enumerate(fields) if field.is_number or field.prose)
        stubs = max(1, next(others, len(columns) - 1))
    for i in range(stubs):
        keys = list(zip(*([c.words for c in own.cells] for own in columns[: i + 1]), strict=True))
        cells = [
            replace(cell, repeats=n > 0 and keys[n] == keys[n - 1] and cell.words != NO_VALUE)
            for n, cell in enumerate(columns[i].cells)
        ]
        columns[i] = replace(columns[i], cells=cells)
    return Grid(columns, stubs, {mark: text for text, mark in marks.items()})


def _turned(pivot: Pivot, rows: Sequence[Row]) -> Pivot:
    """A stacked table that would have a single column has its last `down` key across instead."""
    if not (pivot.stacked and pivot.down) or len({row[pivot.across] for row in rows}) > 1:
        return pivot
    *others, last = pivot.down.split()
    return replace(pivot, down=" ".join([pivot.across, *others]), across=last)


def _unbroken(label: str) -> str:
    """A heading whose unit stays on one line."""
    return re.sub(r"(% )?\(95% CI\)|mean ± \w+", lambda unit: unit[0].replace(" ", "\xa0"), label)


def _stacked(columns: Sequence[Column], heading: str) -> Column:
    """One column with the cells of these, line by line."""
    lines = zip(*(column.cells for column in columns), strict=True)
    return Column(Field(heading, "", count), [cell for line in lines for cell in line])


def _lines(rows: Sequence[Row], down: Sequence[str], across: str) -> list[dict[object, Row]]:
    """Each line's rows by their `across` value. Names keep their order, and numbers are sorted."""
    if not down:
        sides = grouped(rows, itemgetter(across)).values()
        return [{row[across]: row for row in line if row} for line in zip_longest(*sides)]
    parts = grouped(rows, lambda row: row.get(down[0]))
    order = sorted(parts, key=lambda key: key if isinstance(key, int | float) else 0)
    return [line for key in order for line in _lines(parts[key], down[1:], across)]


def _columns(
    fields: Sequence[Field], rows: Sequence[Row], marks: dict[str, str], spanner: str = ""
) -> list[Column]:
    def cell(field: Field, row: Row) -> Cell:
        value = row.get(field.keys)
        mark = marks.get(row.get("remark", ""), "") if field is fields[-1] else ""
        if isinstance(value, Prose):
            return Cell(value, mark)
        # A number's cell may break only before its interval or its ±.
        text = field.text(row)
        return Cell(re.sub(" (?![(±])", "\xa0", text) if field.is_number else text, mark)

    return [
        Column(
            replace(field, label=_unbroken(field.label)),
            [cell(field, row) for row in rows],
            spanner,
            follows_number=i > 0 and fields[i - 1].is_number and not field.is_number,
        )
        for i, field in enumerate(fields)
    ]
