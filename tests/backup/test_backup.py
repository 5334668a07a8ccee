"""Taking a backup."""

import shutil
from zipfile import ZipFile

import pytest
from sqlalchemy import event

from phasepanel.actions.change import Caller
from phasepanel.actions.life_cycle import replace_links
from phasepanel.backup.restore import restore
from phasepanel.backup.writing import write_backup
from phasepanel.errors import UserError
from phasepanel.restrictions.copies import FILE, read_copy, stored_entries
from tests.backup.helpers import backed_up, files
from tests.db.sample import exports, fill, put, take_part


def test_caches_and_checkpoints_stay_out_and_others_cannot_read_it(store):
    study, _ = fill(store)
    wanted = set(files(store))
    left_out = "frames/a features/a reports/a stimuli/stale/a uploads/recordings/a runs/.checkpoint"
    for name in left_out.split():
        put(store, f"studies/{study.id}/{name}")
    backup = backed_up(store)
    with ZipFile(backup) as archive:
        assert {name[6:] for name in archive.namelist() if name.startswith("media/")} == wanted
    assert backup.stat().st_mode & 0o077 == 0


def test_a_backup_stops_before_it_fills_the_disk(store, tmp_path, monkeypatch):
    fill(store)
    reserve = shutil.disk_usage(tmp_path).total
    monkeypatch.setattr("phasepanel.backup.writing.RESERVED_BYTES", reserve)
    with pytest.raises(UserError, match="would fill the disk"):
        write_backup(store, out=tmp_path / "out" / "backup.zip")
    assert list((tmp_path / "out").iterdir()) == []


def test_rows_are_those_of_one_instant(each_store, new_store):
    study, _ = fill(each_store)
    before, waiting = exports(each_store), [study]

    @event.listens_for(each_store.engine, "before_cursor_execute")
    def answer_between_two_tables(connection, cursor, statement, *_):
        if "FROM responses ORDER BY" in statement and waiting:
            take_part(each_store, waiting.pop())

    new = new_store()
    restore(new.settings, backup=backed_up(each_store))
    assert exports(new) == before != exports(each_store)


def test_a_backup_completes_both_copies_of_the_record(store):
    study, _ = fill(store)
    replace_links(Caller(store, study.id))
    (store.media_dir / FILE).unlink()
    shutil.rmtree(store.settings.backups)
    backed_up(store)
    with store.read() as session:
        record = stored_entries(session)
    assert len(record) == 2
    assert read_copy(store.media_dir) == read_copy(store.settings.backups) == (record, None)
