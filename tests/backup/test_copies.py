"""Copies of the record that are missing, damaged, or from a later release."""

import json

import httpx2
import pytest

from phasepanel.backup.lost_files import restore_files
from phasepanel.backup.restore import restore
from phasepanel.cli.restoring import after_putting_back, after_restoring
from phasepanel.errors import UserError
from phasepanel.restrictions.copies import FILE, complete_copies, read_copy
from tests.backup.helpers import backed_up
from tests.backup.hiding import Site, visible
from tests.support.commands import Server


def said(store, backup):
    done = restore(store.settings, backup=backup, replace=True)
    return "\n".join(after_restoring(done, backup=backup))


def test_a_new_machine_is_told_how_recent_the_record_is(store, new_store):
    site = Site(store)
    backup = backed_up(store)
    site.mask()
    alone = said(new_store(), backup)
    assert "only as recent as the backup" in alone
    assert f"Fetch the newest {FILE}" in alone

    entry = json.loads((store.media_dir / FILE).read_text()) | {"at": "2099-03-04T05:06:07Z"}
    (backup.parent / FILE).write_text(json.dumps(entry))
    assert "dates from 2099-03-04 05:06 UTC" in said(new_store(), backup)
    assert "Fetch" not in said(store, backup)


def test_a_line_that_a_crash_cut_short_is_no_damage_once_it_is_written_again(store):
    Site(store).old_link()
    path, whole = store.media_dir / FILE, read_copy(store.media_dir)
    path.write_bytes(path.read_bytes()[:-20])
    assert read_copy(store.media_dir) == (whole.entries[:1], f"{path} is damaged in line 3.")
    complete_copies(store)
    assert read_copy(store.media_dir) == whole


@pytest.mark.parametrize("name", [FILE, "withdrawals.txt"])
def test_a_restore_warns_of_what_it_cannot_read_and_applies_the_rest(store, new_store, name):
    site = Site(store)
    backup = backed_up(store)
    site.mask()
    with (store.settings.backups / name).open("ab") as copy:
        copy.write(b"\n\xff\x00 not an entry\n{}")
    (backup.parent / name).mkdir()
    new = new_store(backup_dir=store.settings.backups)
    for text in (said(new, backup), "".join(after_putting_back(restore_files(new, backup=backup)))):
        assert f"Warning: {store.settings.backups / name} is damaged in line" in text
        assert f"Warning: {backup.parent / name} cannot be read" in text
    assert visible(new) == visible(store)


def test_a_server_starts_beside_copies_that_it_cannot_read(store):
    Site(store).mask()
    (store.media_dir / FILE).write_bytes(b"\xff\x00")
    (store.settings.backups / FILE).unlink()
    (store.settings.backups / FILE).mkdir()
    with Server(store) as server:
        assert httpx2.get(f"{server.url}/health/web", timeout=60).status_code == 200
        assert len(read_copy(store.media_dir).entries) == 1


@pytest.mark.parametrize("change", [{"kind": "muted_sound"}, {"details": {"radius": 1}}])
def test_a_restriction_of_a_later_release_stops_the_restore(store, new_store, change):
    site = Site(store)
    backup = backed_up(store)
    site.mask()
    entry = json.loads((store.media_dir / FILE).read_text()) | change
    (backup.parent / FILE).write_text(json.dumps(entry))
    new = new_store()
    with pytest.raises(UserError, match=f"{FILE} holds a restriction that this version"):
        restore(new.settings, backup=backup)
    assert not new.media_dir.exists()
