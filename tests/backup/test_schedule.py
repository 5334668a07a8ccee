"""The backups that a running server takes, and how long they are kept."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from phasepanel.actions.change import Caller
from phasepanel.actions.life_cycle import replace_links
from phasepanel.backup.restore import restore
from phasepanel.backup.schedule import back_up_if_due, to_keep
from phasepanel.backup.writing import store_in
from phasepanel.db.backup_names import backups_in
from phasepanel.db.base import utcnow
from phasepanel.errors import UserError
from phasepanel.restrictions.copies import read_copy
from tests.backup.helpers import files
from tests.db.sample import exports, fill, put, take_part

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def test_scheduled_backups_share_their_files_and_restore(store, new_store, tmp_path):
    study, _ = fill(store)
    now = utcnow()
    assert back_up_if_due(store, now=now)
    take_part(store, study)
    assert back_up_if_due(store, now=now + HOUR / 2) is None
    last = back_up_if_due(store, now=now + HOUR)
    assert len(list(store.settings.backups.glob("files/*"))) == len(files(store))
    new = new_store()
    with pytest.raises(UserError, match="whole backup folder"):
        restore(new.settings, backup=shutil.copy(last, tmp_path / "alone.zip"))
    restore(new.settings, backup=last)
    assert (exports(new), files(new)) == (exports(store), files(store))


def test_old_backups_go_with_the_files_that_only_they_hold(store):
    study, _ = fill(store)
    gone, now = put(store, f"studies/{study.id}/runs/gone"), utcnow()
    upgrade_copy = put(store, "before-upgrade-from-0000.sqlite3")
    first = back_up_if_due(store, now=now)
    gone.unlink()
    second = back_up_if_due(store, now=now + 13 * DAY)
    assert first.exists()
    assert upgrade_copy.exists()
    assert len(list(store.settings.backups.glob("files/*"))) == len(files(store)) + 1
    third = back_up_if_due(store, now=now + 14 * DAY + HOUR)
    assert not upgrade_copy.exists()
    assert set(backups_in(store.settings.backups).values()) == {second, third}
    assert len(list(store.settings.backups.glob("files/*"))) == len(files(store))


def test_a_day_of_backups_is_kept_and_then_one_a_day():
    now = datetime(2030, 1, 31, 12, tzinfo=UTC)
    kept = to_keep([now - hours * HOUR for hours in range(24 * 30)], now=now, keep=14 * DAY)
    midnights = {datetime(2030, 1, day, tzinfo=UTC) for day in range(18, 32)}
    assert kept == midnights | {now - hours * HOUR for hours in range(24)}


def test_an_empty_installation_leaves_anothers_backups_alone(store, tmp_path):
    assert back_up_if_due(store) is None
    fill(store)
    only = back_up_if_due(store)
    with store_in(tmp_path / "empty") as empty:
        empty.settings = empty.settings.model_copy(update={"backup_dir": only.parent})
        assert back_up_if_due(empty, now=utcnow() + 30 * DAY) is None
    assert only.exists()


def test_a_scheduled_backup_completes_the_copy_on_a_disk_that_was_away(store):
    study, _ = fill(store)
    store.settings.backups.write_text("in the way")
    replace_links(Caller(store, study.id))
    store.settings.backups.unlink()
    back_up_if_due(store)
    assert len(read_copy(store.settings.backups).entries) == 2
