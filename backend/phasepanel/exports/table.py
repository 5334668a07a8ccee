"""A table whose columns describe themselves, so that the codebook cannot drift from the data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter
from typing import Any

from phasepanel.studies.definition.survey import FormQuestion

Cell = str | int | float | None


@dataclass(frozen=True, slots=True)
class Column:
    """One column of an export.

    `value` takes its cell from a record: a function, or the name of an attribute. By default it is
    the attribute with the column's name. A public archive leaves out `private` columns: free text,
    clock times, paths and names.
    """

    name: str
    kind: type
    description: str
    value: Callable[[Any], Any] | str | None = None
    private: bool = False


@dataclass(frozen=True)
class Table:
    """The rows may be read only once, and only while their session is open."""

    columns: Sequence[Column]
    rows: Iterable[Sequence[Cell]]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def table_of(columns: Sequence[Column], records: Callable[[], Iterable[Any]]) -> Table:
    """A row for each record. They are not fetched until the rows are read.

    A study's own column that is named like an earlier one gets an underscore after its name.
    """
    named: dict[str, Column] = {}
    for column in columns:
        name = column.name
        while name in named:
            name += "_"
        named[name] = replace(column, name=name)

    def rows() -> Iterator[Sequence[Cell]]:
        values = [c.value if callable(c.value) else attrgetter(c.value or c.name) for c in columns]
        for record in records():
            yield [value(record) for value in values]

    return Table(list(named.values()), rows())


def flag(attribute: str) -> Callable[[Any], int | None]:
    """The value of a column that shows a yes-or-no attribute as 1 or 0."""
    get = attrgetter(attribute)
    return lambda record: None if (value := get(record)) is None else int(value)


def clock_time(attribute: str) -> Callable[[Any], str | None]:
    """The value of a column that shows a moment in ISO 8601."""

    def value(record: Any) -> str | None:
        moment: datetime | None = getattr(record, attribute)
        return moment.isoformat(timespec="milliseconds") if moment else None

    return value


def entry(attribute: str, key: str) -> Callable[[Any], str | None]:
    """The value of a column that shows one entry of a record's dict, as text."""
    get = attrgetter(attribute)
    return lambda record: None if (value := get(record).get(key)) is None else str(value)


def question_columns(questions: Sequence[FormQuestion], attribute: str) -> list[Column]:
    """A column for each question of a form, whose answers are in this attribute of a record."""
    return [
        Column(
            question.key,
            str,
            f"{question.label} ({'; '.join(question.options) or 'text'})",
            entry(attribute, question.key),
            private=not question.options,
        )
        for question in questions
    ]
