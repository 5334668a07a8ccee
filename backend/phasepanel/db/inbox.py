"""A second, small SQLite file beside the database, for what cannot wait for its one writer.

It holds texts in the order of their arrival, as safely as the database would. `survey.inbox` says
what they are. PostgreSQL has many writers, and so no inbox.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy import (
    Column,
    Integer,
    MetaData,
    Row,
    Table,
    Text,
    bindparam,
    delete,
    event,
    insert,
    select,
)
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.orm import Session

from phasepanel.db.store import Store

_ENTRIES = Table(
    "entries",
    MetaData(),
    Column("number", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    # A number never comes back, so `remove` cannot take a later entry for one that was read.
    sqlite_autoincrement=True,
)
_IN_ORDER = (
    select(_ENTRIES.c.number, _ENTRIES.c.text)
    .where(_ENTRIES.c.text.contains(bindparam("part")))
    .order_by(_ENTRIES.c.number)
)

# Each store's open inbox, with the inode of its file.
_opened: WeakKeyDictionary[Store, tuple[Store, int | None]] = WeakKeyDictionary()
_opening = threading.Lock()


class DamagedInboxError(OSError):
    """It is no `UserError`, on which a participant's browser would discard its answer."""


def entries(store: Store, *, containing: str = "") -> Sequence[Row[int, str]]:
    """The number and text of each entry, oldest first. Asking makes no file."""
    if not _exists(store):
        return ()
    try:
        with _inbox(store).read() as session:
            return session.execute(_IN_ORDER, {"part": containing}).all()
    except OperationalError:
        raise
    except DatabaseError as error:
        raise DamagedInboxError(
            f"{_path(store)} is damaged ({error.orig}), so no answer can be taken. It holds "
            "answers only until the database is free, and is usually empty. Move it elsewhere, "
            "and a new one is made."
        ) from error


@contextmanager
def locked(store: Store, *, within_s: float | None = None) -> Iterator[Session]:
    """A transaction on the inbox, to pass to `add`. Nobody else adds or removes meanwhile."""
    with _inbox(store).write(within_s=within_s) as session:
        session.connection()  # A transaction begins only when it is first used.
        yield session


def add(inbox: Session, text: str) -> None:
    inbox.execute(insert(_ENTRIES), {"text": text})


def remove(store: Store, *, up_to: int, but: Sequence[int] = ()) -> None:
    number = _ENTRIES.c.number
    with locked(store) as inbox:
        inbox.execute(delete(_ENTRIES).where(number <= up_to, number.not_in(but)))
    empty_log(store)


def empty_log(store: Store) -> None:
    """Wipe removed entries from SQLite's log. If somebody is reading just now, it does nothing.

    Little is written here, so the log would keep the answers of someone who withdraws for long.
    """
    if not _exists(store):
        return
    with closing(_inbox(store).engine.raw_connection()) as connection:
        connection.cursor().execute("PRAGMA busy_timeout=0")
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _exists(store: Store) -> bool:
    return store.is_sqlite and _path(store).exists()


def _inode(store: Store) -> int | None:
    try:
        return _path(store).stat().st_ino
    except FileNotFoundError:
        return None


def _path(store: Store) -> Path:
    return Path(f"{store.engine.url.database}-inbox")


def _inbox(store: Store) -> Store:
    with _opening:
        # What is written to a file that was deleted or moved away would never be read.
        if store in _opened and _opened[store][1] != _inode(store):
            _opened.pop(store)[0].engine.dispose()
        if store not in _opened:
            url = store.engine.url.set(database=str(_path(store))).render_as_string()
            inbox = Store(store.settings.model_copy(update={"database_url": url}))
            with inbox.read() as session:
                is_new = not inbox.engine.dialect.has_table(session.connection(), _ENTRIES.name)
            if is_new:
                with inbox.write() as session:
                    _ENTRIES.create(session.connection(), checkfirst=True)
            event.listen(store.engine, "engine_disposed", lambda _: inbox.engine.dispose())
            _opened[store] = inbox, _inode(store)
        return _opened[store][0]
