"""Opening an installation: its schema is today's and its media folder is its own."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, insert, select
from sqlalchemy.exc import DatabaseError

from phasepanel.db.base import random_id
from phasepanel.db.models import Installation
from phasepanel.db.store import Store
from phasepanel.disk import disk_advice
from phasepanel.errors import UserError
from phasepanel.files import written_aside
from phasepanel.settings import Settings

_SET_UP_LOCK = 0x5048415345
MARK_FILE = "installation.txt"


class NoInstallationError(UserError):
    """Most often, the command was run from another folder than the server."""


def open_store(
    settings: Settings, *, migrate: bool = True, create: bool = True, heir_of: str | None = None
) -> Store:
    """Connect, and bring the schema up to date. Workers must not, and pass `migrate=False`.

    Without `create`, a missing installation is an error, and nothing is written.
    A new database may take over the media folder of the installation whose mark is `heir_of`.
    """
    store = Store(settings)
    scripts = ScriptDirectory.from_config(alembic_config())
    if not create and store.is_sqlite and not Path(store.engine.url.database or "").exists():
        raise _no_installation(store)
    try:
        if migrate and create:
            store.media_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        with store.engine.connect() as connection:
            found = MigrationContext.configure(connection).get_current_revision()
    except (DatabaseError, OSError) as error:
        raise UserError(
            f"Cannot open the database {store.engine.url}: {getattr(error, 'orig', error)}\n"
            "Check PHASEPANEL_DATABASE_URL and PHASEPANEL_MEDIA_DIR, and that its server runs."
            + disk_advice(store.media_dir)
        ) from error
    if found is None and not create:
        raise _no_installation(store)
    if found != scripts.get_current_head():
        if found not in (None, *(script.revision for script in scripts.walk_revisions())):
            raise UserError("A newer PhasePanel wrote this database. Install that version.")
        if not migrate:
            raise UserError(
                "The database's schema is not this version's. Start `phasepanel serve` first, "
                "with the same version and the same PHASEPANEL_DATABASE_URL."
            )
        _upgrade(store, found, heir_of)
    _check_media_folder(store)
    return store


def _no_installation(store: Store) -> NoInstallationError:
    where = store.media_dir if store.settings.database_url is None else store.engine.url
    return NoInstallationError(
        f"There is no PhasePanel installation in {where}. Run this from the folder in which you "
        "run the server, or give it the same PHASEPANEL_MEDIA_DIR and PHASEPANEL_DATABASE_URL. To "
        "begin a new one here, run `phasepanel serve` or `phasepanel study create`."
    )


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "phasepanel_migrations:.")
    return config


def _upgrade(store: Store, revision: str | None, heir_of: str | None) -> None:
    with store.engine.connect().execution_options(writes=True) as connection:
        if store.is_sqlite:
            _prepare_sqlite(store, connection, revision)
        with connection.begin():
            if not store.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_SET_UP_LOCK)))
            command.upgrade(alembic_config(connection), "head")
            if store.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise RuntimeError("The migration broke a foreign key, and was rolled back.")
            if connection.scalar(select(Installation.mark)) is None:
                connection.execute(insert(Installation).values(mark=_new_mark(store, heir_of)))
        connection.invalidate()  # Its foreign keys are off: keep it out of the pool.


def _prepare_sqlite(store: Store, connection: Connection, revision: str | None) -> None:
    """Copy the database, and switch off foreign keys for a migration.

    Altering a table on SQLite drops it, and cascades would take its children along.
    """
    raw = connection.connection.driver_connection
    assert raw is not None
    if revision is not None:
        with (
            written_aside(store.media_dir / f"before-upgrade-from-{revision}.sqlite3") as path,
            closing(sqlite3.connect(path)) as copy,
        ):
            raw.backup(copy)
    raw.execute("PRAGMA foreign_keys=OFF")


def _new_mark(store: Store, heir_of: str | None) -> str:
    """Claim the media folder. One folder for two databases would mix their files."""
    mark_file = store.media_dir / MARK_FILE
    is_claimed = mark_file.exists() and mark_file.read_text().strip() != heir_of
    if is_claimed and any(entry.is_dir() for entry in store.media_dir.iterdir()):
        raise UserError(
            f"The media folder {store.media_dir} belongs to another database. Set "
            "PHASEPANEL_DATABASE_URL to that database, or PHASEPANEL_MEDIA_DIR to a new folder. "
            "If that database is lost, run `phasepanel restore` on its last backup."
        )
    mark = random_id()
    with written_aside(mark_file) as path:
        path.write_text(mark)
    return mark


def _check_media_folder(store: Store) -> None:
    mark_file = store.media_dir / MARK_FILE
    with store.read() as session:
        mark = session.scalars(select(Installation.mark)).one()
    if not mark_file.exists() or mark_file.read_text().strip() != mark:
        raise UserError(
            f"{store.media_dir} is not the media folder of this database. Set PHASEPANEL_MEDIA_DIR "
            f"to the server's folder. If that is lost for good, write {mark} into {mark_file}."
        )
