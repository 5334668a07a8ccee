"""All tables at once, whatever they are: for backups and migrations."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, delete, func, insert, select, text

import phasepanel
from phasepanel.db.base import Base
from phasepanel.db.models import Installation

_BATCH_ROWS = 2000


def all_tables() -> MetaData:
    for path in Path(phasepanel.__file__).parent.glob("*/models.py"):
        import_module(f"phasepanel.{path.parent.name}.models")
    return Base.metadata


def replace_rows(*, source: Connection, target: Connection) -> None:
    """Make the target a copy of the source, but for the row that ties it to its media folder."""
    tables = [t for t in all_tables().sorted_tables if t.name != Installation.__tablename__]
    for table in reversed(tables):
        target.execute(delete(table))
    for table in tables:
        rows = select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH_ROWS)
        for batch in source.execute(rows).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in batch])
        if target.dialect.name == "postgresql":
            _advance_sequence(target, table)
            # Without statistics, queries are slow until PostgreSQL gathers them by itself.
            name = target.dialect.identifier_preparer.format_table(table)
            target.execute(text(f"ANALYZE {name}"))


def hold_back_writers(connection: Connection) -> None:
    """Keep every other connection from writing until this transaction ends.

    On SQLite every write transaction does so already.
    """
    if connection.dialect.name == "postgresql":
        names = map(connection.dialect.identifier_preparer.format_table, all_tables().sorted_tables)
        # Shorter than the wait before a deadlock is broken, so that a writer is never the victim.
        connection.execute(text("SET LOCAL lock_timeout = '500ms'"))
        connection.execute(text(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE"))
        connection.execute(text("SET LOCAL lock_timeout = 0"))


def _advance_sequence(connection: Connection, table: Table) -> None:
    column = table.autoincrement_column
    if column is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        highest = func.greatest(func.max(column), func.nextval(sequence))
        connection.execute(select(func.setval(sequence, highest)))
