"""A slip of the operator, the clock or a disk never costs the last good copy."""

import os
import pty
import shutil
import subprocess
from datetime import timedelta

import pytest

from phasepanel.actions.change import Caller
from phasepanel.actions.participants import exclude_participant
from phasepanel.backup.restore import restore
from phasepanel.backup.schedule import back_up_if_due
from phasepanel.backup.writing import store_in, write_backup
from phasepanel.db.backup_names import backups_in
from phasepanel.db.base import utcnow
from phasepanel.errors import UserError
from phasepanel.operations.doctor import examine
from tests.backup.helpers import files
from tests.db.sample import SLUG, exports, fill
from tests.support.commands import PHASEPANEL, environment, run
from tests.support.disks import mounted, use_up
from tests.survey.readers import Reader

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_command_that_only_reads_begins_no_installation(new_store, tmp_path, database):
    nowhere, good = new_store(database), tmp_path / "good.zip"
    good.write_text("the last good backup")
    for command in (["backup", "--out", good], ["study", "list"], ["export", SLUG, "items"]):
        assert "no PhasePanel installation in" in run(nowhere, *command, fails=True).stderr
    assert (nowhere.media_dir.exists(), good.read_text()) == (False, "the last good backup")
    assert "Began a new, empty installation" in run(nowhere, "token").stderr
    assert "has no study" in run(nowhere, "backup", "--out", good, fails=True).stderr
    assert good.read_text() == "the last good backup"


def test_a_backup_does_not_take_the_place_of_the_database(store):
    fill(store)
    before = exports(store)
    with pytest.raises(UserError, match="is a database"):
        write_backup(store, out=store.media_dir / "phasepanel.sqlite3")
    assert exports(store) == before


def test_another_installations_backup_is_kept_aside(store, tmp_path):
    fill(store)
    out = tmp_path / "copies/study.zip"
    assert [write_backup(store, out=out).kept for _ in range(2)] == [None, None]
    good = out.read_bytes()
    with store_in(tmp_path / "tried-out") as other:
        fill(other)
        assert "was a backup of another installation" in run(other, "backup", "--out", out).stderr
    (kept,) = set(out.parent.iterdir()) - {out}
    assert kept.read_bytes() == good != out.read_bytes()


def damage_a_shared_file(store):
    path = min(store.settings.backups.glob("files/*"))
    path.write_bytes(path.read_bytes().replace(b"content of", b"content if"))


def test_a_damaged_shared_file_is_noticed_and_mended_for_earlier_backups_too(store, new_store):
    fill(store)
    first = back_up_if_due(store, now=utcnow() - HOUR)
    damage_a_shared_file(store)
    assert f"1 files of {first.name} are damaged" in run(store, "doctor", fails=True).stdout
    back_up_if_due(store)
    new = new_store()
    assert restore(new.settings, backup=first).damaged_files == []
    assert files(new) == files(store)


def test_a_damaged_file_does_not_keep_the_answers_from_being_restored(store, new_store):
    fill(store)
    backup, new = back_up_if_due(store), new_store()
    damage_a_shared_file(store)
    assert "1 of the backup's files are damaged" in run(new, "restore", backup).stderr
    assert exports(new) == exports(store)
    assert len(files(new)) == len(files(store)) - 1


def test_a_clock_that_is_a_year_ahead_for_hours_deletes_no_backup(store):
    fill(store)
    now = utcnow()
    taken = {back_up_if_due(store, now=now - ago) for ago in (3 * DAY, 2 * DAY, 5 * HOUR, 4 * HOUR)}
    for hours in range(3):
        back_up_if_due(store, now=now + 365 * DAY + hours * HOUR)
    assert taken < set(backups_in(store.settings.backups).values())
    (finding,) = (found for found in examine(store) if found.subject == "Backups")
    assert finding.text.startswith("The last is 4 hours old.")


def test_after_a_long_stop_old_backups_go_once_the_server_has_run_for_a_day(store):
    fill(store)
    old, later = back_up_if_due(store), utcnow() + 30 * DAY
    back_up_if_due(store, now=later)
    assert old.exists()
    back_up_if_due(store, now=later + DAY)
    assert not old.exists()


@pytest.fixture
def small_disk(tmp_path):
    with mounted(tmp_path / "disk") as folder:
        yield folder


def test_a_backup_with_no_new_file_keeps_the_reserve_too(store, small_disk, tmp_path):
    fill(store)
    write_backup(store, out=tmp_path / "first/backup.zip", share_files=True)
    shutil.copytree(tmp_path / "first/files", small_disk / "files")
    with pytest.raises(UserError, match="would fill the disk"):
        write_backup(store, out=small_disk / "second.zip", share_files=True)


def test_with_the_media_disk_full_data_can_be_taken_out_and_changes_say_why(small_disk, tmp_path):
    with store_in(small_disk / "media") as store:
        fill(store)
        use_up(small_disk)
        for command in (["export", SLUG, "responses"], ["backup"]):
            out = tmp_path / command[0]
            assert "is nearly full" in run(store, *command, "--out", out).stderr
            assert out.stat().st_size
        assert "is nearly full" in run(store, "study", "pause", SLUG, fails=True).stderr


@pytest.mark.parametrize(("typed", "status"), [("n", "open"), ("y", "closed")])
def test_a_terminal_is_asked_before_a_study_closes(store, typed, status):
    study, _ = fill(store)
    Reader(store, study)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    command = [*PHASEPANEL, "study", "close", SLUG]
    asked = subprocess.run(
        command, stdin=terminal, env=environment(store), capture_output=True, text=True
    )
    os.close(keyboard)
    os.close(terminal)
    assert "part-way, and could not finish: 1." in asked.stderr
    assert status in run(store, "study", "list").stdout.split()


def test_going_back_keeps_the_reason_for_a_later_exclusion(store, tmp_path):
    study, (reader, _) = fill(store)
    write_backup(store, out=tmp_path / "before.zip")
    exclude_participant(Caller(store, study.id), reader.public_id, reason="Took part twice")
    restore(store.settings, backup=tmp_path / "before.zip", replace=True)
    assert "By a researcher: Took part twice" in exports(store)["participants"]
