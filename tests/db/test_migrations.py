import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import phasepanel_migrations
from phasepanel.backup.format import DATABASE, MANIFEST, Manifest, new_zip
from phasepanel.backup.restore import restore
from phasepanel.backup.writing import store_in, write_backup
from phasepanel.db import schema
from phasepanel.db.base import utcnow
from phasepanel.db.tables import all_tables
from phasepanel.errors import UserError
from phasepanel.settings import Settings
from tests.db.sample import exports, fill, rows
from tests.db.store_format import FORMATS

HEAD = ScriptDirectory.from_config(schema.alembic_config()).get_current_head()
STORED = sorted(path.stem for path in FORMATS.glob("*.sql"))

REBUILD = """
with op.batch_alter_table("studies", recreate="always") as batch:
    batch.add_column(sa.Column("later", sa.Text()))
"""


def test_the_migrations_give_the_models(each_store):
    with each_store.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, all_tables()) == []


def test_todays_format_is_stored():
    assert HEAD in STORED, "run `python -m tests.db.store_format`"


def load(revision, folder):
    folder.mkdir()
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.executescript((FORMATS / f"{revision}.sql").read_text())
        (mark,) = database.execute("SELECT mark FROM installation").fetchone()
    (folder / schema.MARK_FILE).write_text(mark)
    return mark


def assert_exports_as_then(store, revision):
    """Later versions may add columns."""
    found = exports(store)
    for table, text in json.loads((FORMATS / f"{revision}.json").read_text()).items():
        then, now = (list(csv.DictReader(io.StringIO(each))) for each in (text, found[table]))
        assert then
        assert [{key: row[key] for key in then[0]} for row in now] == then


@pytest.mark.parametrize("revision", STORED)
def test_a_stored_database_opens(revision, tmp_path):
    load(revision, tmp_path / "old")
    with store_in(tmp_path / "old") as store:
        assert_exports_as_then(store, revision)
        assert rows(store)["responses"]


@pytest.mark.parametrize("revision", STORED)
def test_a_backup_of_a_stored_database_restores(revision, each_store, tmp_path):
    manifest = Manifest(mark=load(revision, tmp_path / "old"), taken_at=utcnow(), files={})
    with new_zip(tmp_path / "old.zip") as archive:
        archive.write(tmp_path / "old" / DATABASE, DATABASE)
        archive.writestr(MANIFEST, manifest.model_dump_json())
    restore(each_store.settings, backup=tmp_path / "old.zip")
    assert_exports_as_then(each_store, revision)


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    """Turns this into a later version, whose one more migration has the body given."""

    def add(body):
        folder = shutil.copytree(Path(phasepanel_migrations.__file__).parent, tmp_path / "later")
        lines = ["import sqlalchemy as sa", "from alembic import op"]
        lines += [f"revision, down_revision = 'later', {HEAD!r}", "def upgrade():"]
        lines += [f"    {line}" for line in body.splitlines()]
        (folder / "versions" / "later.py").write_text("\n".join(lines))
        todays = schema.alembic_config

        def later(connection=None):
            config = todays(connection)
            config.set_main_option("script_location", str(folder))
            return config

        monkeypatch.setattr(schema, "alembic_config", later)

    return add


def test_rebuilding_a_table_on_sqlite_keeps_its_children(store, add_migration):
    fill(store)
    before = rows(store)
    add_migration(REBUILD)
    with store_in(store.media_dir) as upgraded, upgraded.engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT later FROM studies").all() == [(None,)]
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
        assert rows(upgraded) == before
    assert (store.media_dir / f"before-upgrade-from-{HEAD}.sqlite3").exists()


def test_a_migration_that_orphans_rows_is_rolled_back(store, add_migration):
    fill(store)
    before = rows(store)
    add_migration('op.execute("DELETE FROM participants")')
    with pytest.raises(RuntimeError, match="foreign key"):
        schema.open_store(store.settings)
    assert rows(store) == before


def test_a_later_version_restores_todays_backup(store, add_migration, tmp_path):
    fill(store)
    write_backup(store, out=tmp_path / "today.zip")
    add_migration(REBUILD)
    restore(Settings(media_dir=tmp_path / "new"), backup=tmp_path / "today.zip")
    with store_in(tmp_path / "new") as restored:
        assert exports(restored) == exports(store)


def test_a_later_versions_backup_is_refused(store, add_migration, monkeypatch, tmp_path):
    add_migration(REBUILD)
    with store_in(tmp_path / "later-media") as later:
        write_backup(later, out=tmp_path / "later.zip")
    monkeypatch.undo()
    with pytest.raises(UserError, match="newer PhasePanel"):
        restore(store.settings, backup=tmp_path / "later.zip")
