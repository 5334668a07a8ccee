"""Transactions on either database."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection as SqliteConnection

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from phasepanel.db.base import UtcDateTime, utcnow
from phasepanel.errors import UserError
from phasepanel.settings import Settings

_SQLITE_WAIT_S = 60


class Store:
    """The database and media folder of one installation. Get one from `db.schema.open_store`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.media_dir = settings.media_dir
        self.engine = _create_engine(_database_url(settings))
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        snapshot = {} if self.is_sqlite else {"isolation_level": "REPEATABLE READ"}
        self._reader = self.engine.execution_options(**snapshot)
        self._writer = self.engine.execution_options(writes=True)
        # SQLite's own wait is a poll with growing sleeps, which starves threads under load.
        self._turn: AbstractContextManager[object] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One snapshot of the database, never committed."""
        with self._session(self._reader) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed when the block ends. Keep it short, and do not nest it."""
        with self._turn, self._session(self._writer) as session, session.begin():
            yield session
        for action in session.info.get("after_commit", ()):
            action(self)

    def database_bytes(self) -> int:
        """About how much room the database takes."""
        size = "pg_database_size(current_database())"
        if self.is_sqlite:
            size = "page_count * page_size FROM pragma_page_count, pragma_page_size"
        with self.read() as session:
            return int(session.scalars(text(f"SELECT {size}")).one())

    def _session(self, engine: Engine) -> Session:
        return Session(engine, expire_on_commit=False, info={"media_dir": self.media_dir})


def media_dir_of(session: Session) -> Path:
    """The media folder of the installation that this session reads."""
    return Path(session.info["media_dir"])


def after_commit(session: Session, action: Callable[[Store], object]) -> None:
    """Do what cannot be rolled back (send a task, delete a file) once the commit is certain."""
    session.info.setdefault("after_commit", {})[action] = None


def database_now(session: Session) -> datetime:
    """The database's time, which is the one clock that workers on several machines agree on."""
    if session.get_bind().dialect.name == "sqlite":
        return utcnow()
    return session.scalars(select(func.clock_timestamp(type_=UtcDateTime))).one()


def _database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.media_dir / "phasepanel.sqlite3"))
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite":
        return url
    raise UserError(
        "PHASEPANEL_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME or "
        "sqlite:///PATH. Leave it unset for SQLite in the media folder."
    )


def _create_engine(url: URL) -> Engine:
    # Parameters are hidden because errors are logged, and they hold participants' text.
    if url.get_backend_name() != "sqlite":
        return create_engine(
            url,
            # No overflow: each would be closed after one use, and costs more than many answers.
            pool_size=20,
            max_overflow=0,
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={"connect_timeout": 10},
        )
    engine = create_engine(
        url,
        pool_size=10,
        max_overflow=-1,
        hide_parameters=True,
        connect_args={"timeout": _SQLITE_WAIT_S, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: SqliteConnection, _: object) -> None:
        # secure_delete: the answers of someone who withdraws must not linger in free pages.
        connection.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"
        )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A deferred BEGIN would let two writers read the same row and lose one update.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
