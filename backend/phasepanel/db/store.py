"""Transactions on either database."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import Session

from phasepanel.db.base import UtcDateTime, utcnow
from phasepanel.errors import UserError
from phasepanel.settings import Settings

_SQLITE_WAIT_S = 60
# How many of participants' requests use the database at once. PostgreSQL keeps as many connections
# for them alone.
RESERVED_CONNECTIONS = 4


class BusyError(Exception):
    """SQLite's one writer is at work, and the caller would not wait for it."""


class Store:
    """The database and media folder of one installation. Get one from `db.schema.open_store`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.media_dir = settings.media_dir
        url = _database_url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self.engine = self._reader = self._glancer = self._reserved = _sqlite_engine(url)
        else:
            self.engine = _postgres_engine(url, pool_size=20, pool_pre_ping=True)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
            self._reserved = _postgres_engine(url, pool_size=RESERVED_CONNECTIONS)
            # With no rollback, which would make the driver forget its prepared statements.
            self._glancer = _postgres_engine(
                url, pool_size=RESERVED_CONNECTIONS, isolation_level="AUTOCOMMIT"
            )
            for engine in (self._reserved, self._glancer):
                event.listen(self.engine, "engine_disposed", lambda _, it=engine: it.dispose())
        self._writer = self.engine.execution_options(writes=True)
        # SQLite's own wait is a poll with growing sleeps, which starves threads under load.
        self._turn, self._turns_ended = threading.Lock(), 0

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One snapshot of the database, never committed."""
        with self._session(self._reader) as session:
            yield session

    @contextmanager
    def glance(self) -> Iterator[Session]:
        """A cheaper `read` for participants' frequent requests. It need not be one snapshot.

        Its connection is not tested first, so try once more if that turns out to be lost.
        """
        with self._session(self._glancer) as session:
            yield session

    @contextmanager
    def write(self, *, within_s: float | None = None, atomic: bool = True) -> Iterator[Session]:
        """One transaction, committed when the block ends. Keep it short, and do not nest it.

        `within_s` is for participants' frequent requests. SQLite then raises `BusyError` if one
        writer is in the way for so long, and PostgreSQL uses a reserved connection, like `glance`.
        Unless `atomic`, it then commits each statement by itself, which saves two round trips.
        """
        if self.is_sqlite:
            transaction = self._in_turn(within_s)
        elif within_s is None:
            transaction = self._transaction(self._writer)
        else:
            transaction = self._transaction(self._reserved if atomic else self._glancer)
        with transaction as session:
            yield session
        for action in session.info.get("after_commit", ()):
            action(self)

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Session]:
        with self._session(engine) as session, session.begin():
            yield session

    @contextmanager
    def _in_turn(self, within_s: float | None) -> Iterator[Session]:
        ended = self._turns_ended
        while not self._turn.acquire(timeout=-1 if within_s is None else within_s):
            if ended == self._turns_ended:  # Otherwise it is a queue of short ones, which moves.
                raise BusyError
            ended = self._turns_ended
        try:
            with self._transaction(self._writer) as session:
                if within_s is not None:
                    _begin_within(session, within_s)
                yield session
        finally:
            self._turns_ended += 1
            self._turn.release()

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


def _begin_within(session: Session, seconds: float) -> None:
    try:
        session.connection(execution_options={"wait_s": seconds})
    except OperationalError as error:
        # The low byte is the kind of error, and the rest its cause.
        if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            raise BusyError from error
        raise


def _postgres_engine(url: URL, **options: object) -> Engine:
    return create_engine(
        url,
        # No overflow: each would be closed after one use, and costs more than many answers.
        max_overflow=0,
        # Errors are logged, and parameters hold participants' text.
        hide_parameters=True,
        connect_args={"connect_timeout": 10},
        **options,
    )


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        pool_size=10,
        max_overflow=-1,
        hide_parameters=True,
        connect_args={"timeout": _SQLITE_WAIT_S, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # secure_delete: the answers of someone who withdraws must not linger in free pages.
        connection.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"
        )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options, raw = connection.get_execution_options(), connection.connection.driver_connection
        assert raw is not None
        raw.execute(f"PRAGMA busy_timeout={1000 * options.get('wait_s', _SQLITE_WAIT_S):.0f}")
        # A deferred BEGIN would let two writers read the same row and lose one update.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")

    return engine
