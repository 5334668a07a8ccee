"""Long lists, a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Select, func
from sqlalchemy.orm import Session

T = TypeVar("T")


@dataclass(frozen=True)
class Window:
    limit: int = 50
    offset: int = 0


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: Sequence[T]
    total: int
    limit: int
    offset: int


def paginate(
    session: Session, query: Select[*tuple[Any, ...]], window: Window, row: Callable[..., T]
) -> Page[T]:
    """One page of a query's results, with their total.

    Two queries, however long the list. `row` is called with the columns of each result.
    """
    counted = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    found = session.execute(query.limit(window.limit).offset(window.offset))
    rows = [row(*columns) for columns in found]
    return Page(rows, session.scalars(counted).one(), window.limit, window.offset)


def page_of(rows: Sequence[T], window: Window) -> Page[T]:
    shown = rows[window.offset : window.offset + window.limit]
    return Page(shown, len(rows), window.limit, window.offset)
