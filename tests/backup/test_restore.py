"""Restoring a backup: its rows and files come back, or nothing changes."""

import json
import shutil
import threading
from zipfile import ZipFile

import pytest
from sqlalchemy import event, select

from phasepanel.backup.lost_files import restore_files
from phasepanel.backup.restore import restore
from phasepanel.backup.writing import write_backup
from phasepanel.db.schema import open_store
from phasepanel.errors import UserError
from phasepanel.jobs.attempts import SupersededError, claim
from phasepanel.studies.models import Study, StudyStatus
from tests.backup.helpers import backed_up, files
from tests.db.sample import SLUG, exports, fill, put, rows, take_part
from tests.support.commands import run
from tests.support.studies import add_study


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_every_row_and_file_comes_back_on_either_database(each_store, new_store, target):
    study, _ = fill(each_store)
    new = new_store(target)
    done = restore(new.settings, backup=backed_up(each_store))

    before, after = rows(each_store), rows(new)
    changed = {table for table in before if before[table] != after[table]}
    assert changed == {"installation", "studies", "tokens"}
    assert (
        done.stopped == {SLUG: StudyStatus.PAUSED} == {s.slug: s.status for s in after["studies"]}
    )
    assert [link.code for link in after["links"]] == [link.code for link in study.links]
    assert after["tokens"] == [token for token in before["tokens"] if token.kind == "api"]
    assert (exports(new), files(new)) == (exports(each_store), files(each_store))
    with new.write() as session:
        session.get_one(Study, study.id).status = StudyStatus.OPEN
    assert take_part(new, study).id > max(row.id for row in before["participants"])


def test_replacing_needs_the_option_and_can_be_undone(each_store):
    study, _ = fill(each_store)
    backup, then = backed_up(each_store), (exports(each_store), files(each_store))
    take_part(each_store, study)
    put(each_store, f"studies/{add_study(each_store, slug='later').id}/runs/weights")
    now = exports(each_store), files(each_store)

    with pytest.raises(UserError, match=r"cholec80, later.*--replace"):
        restore(each_store.settings, backup=backup)
    assert (exports(each_store), files(each_store)) == now
    replaced = restore(each_store.settings, backup=backup, replace=True).replaced
    assert (exports(each_store), files(each_store)) == then
    restore(each_store.settings, backup=replaced, replace=True)
    assert (exports(each_store), files(each_store)) == now


def test_replacing_drops_later_reports_and_deletes_no_recording(store):
    study, _ = fill(store)
    backup = backed_up(store)
    report = put(store, f"studies/{study.id}/reports/live.zip")
    staying = put(store, f"studies/{study.id}/uploads/recordings/a.mp4")
    moving = f"studies/{add_study(store, slug='later').id}/uploads/recordings/b.mp4"
    put(store, moving)
    aside = restore(store.settings, backup=backup, replace=True).set_aside
    assert [path.exists() for path in (report, store.media_dir / moving)] == [False, False]
    assert [path.exists() for path in (staying, aside / moving)] == [True, True]


def test_a_job_from_before_the_restore_cannot_write(each_store):
    fill(each_store)
    backup = backed_up(each_store)
    old = claim(each_store)
    restore(each_store.settings, backup=backup, replace=True)
    assert claim(each_store).job_id == old.job_id
    with pytest.raises(SupersededError):
        old.finish()


def test_a_restore_waits_for_a_writer_and_keeps_what_it_wrote(postgres_store, new_store):
    fill(postgres_store)
    backup, done, tried = backed_up(postgres_store), [], threading.Semaphore(0)

    def restore_it():
        done.append(restore(postgres_store.settings, backup=backup, replace=True))

    def count(connection, cursor, statement, *_):
        if statement.startswith("LOCK TABLE"):
            tried.release()

    restoring = threading.Thread(target=restore_it)
    event.listen(type(postgres_store.engine), "before_cursor_execute", count)
    with postgres_store.write() as session:
        session.scalars(select(Study)).one().protocol_hash = "written meanwhile"
        session.flush()
        restoring.start()
        assert tried.acquire(timeout=60)
        assert tried.acquire(timeout=60)
    restoring.join()
    event.remove(type(postgres_store.engine), "before_cursor_execute", count)
    new = new_store()
    restore(new.settings, backup=done[0].replaced)
    assert rows(new)["studies"][0].protocol_hash == "written meanwhile"


def test_a_new_database_takes_over_the_media_folder_of_its_backup(store, new_store):
    fill(store)
    new = new_store("postgresql", media_dir=store.media_dir)
    with pytest.raises(UserError, match="phasepanel restore"):
        open_store(new.settings)
    restore(new.settings, backup=backed_up(store))
    assert exports(new) == exports(store)
    with pytest.raises(UserError, match="not the media folder of this database"):
        open_store(store.settings)


def test_lost_files_come_back_without_losing_later_answers(store):
    study, _ = fill(store)
    backup = backed_up(store)
    take_part(store, study)
    before = exports(store), files(store)
    shutil.rmtree(store.media_dir / "studies")
    assert write_backup(store, out=backup.with_name("lacking.zip")) == (0, 16, None)
    assert restore_files(store, backup=backup).files == len(before[1])
    assert (exports(store), files(store)) == before


def _climbing_out(backup):
    with ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"]) | {"files": {"../../outside": None}}
    members |= {"manifest.json": json.dumps(manifest), "media/../../outside": ""}
    with ZipFile(backup, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return backup.read_bytes()


DAMAGE = {
    "cut short": lambda backup: backup.read_bytes()[:-100],
    "a changed byte in the database": lambda backup: bytes(
        byte ^ (place == 500) for place, byte in enumerate(backup.read_bytes())
    ),
    "another kind of file": lambda backup: b"slug = 'cholec80'",
    "a path outside": _climbing_out,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_backup_changes_nothing(store, damage):
    fill(store)
    backup, before = backed_up(store), (rows(store), files(store))
    backup.write_bytes(DAMAGE[damage](backup))
    with pytest.raises(UserError, match="is damaged"):
        restore(store.settings, backup=backup, replace=True)
    assert (rows(store), files(store)) == before
    assert not list(store.media_dir.glob(".*"))


def test_the_commands_say_how_much_is_missing(store, new_store, tmp_path):
    fill(store)
    assert "17 files" in run(store, "backup", "--out", tmp_path / "b.zip").stderr
    new = new_store()
    said = run(new, "restore", tmp_path / "b.zip").stderr
    assert "since then are missing" in said
    assert "Restrictions made since, and applied: none." in said
    assert "cholec80 is now paused" in said
    assert exports(new) == exports(store)
