"""Backups of release 0.1, which kept withdrawals.txt in place of the record of restrictions."""

import json
from datetime import timedelta

import pytest
from sqlalchemy import select

from phasepanel.actions.change import Caller
from phasepanel.actions.pictures import add_masks
from phasepanel.actions.restrictions import lift_restrictions
from phasepanel.backup.format import DATABASE, MANIFEST, Manifest, new_zip
from phasepanel.backup.restore import restore
from phasepanel.backup.writing import store_in
from phasepanel.db.base import utcnow
from phasepanel.db.schema import open_store
from phasepanel.studies.models import Study
from phasepanel.video.recording import Rect
from tests.backup.hiding import secrets, visible
from tests.db.first_format import changed, not_yet_upgraded
from tests.db.sample import rows

TAKEN_AT, HOUR = utcnow() - timedelta(days=1), timedelta(hours=1)
BOX, BAR = [0.0, 0.0, 0.25, 0.25], [0.0, 0.9, 1.0, 0.1]
TEAM = """INSERT INTO researchers VALUES (2, 'x2', 'Ada', 'ada', 'Ada 1', 0, 0, NULL);
          INSERT INTO researchers VALUES (3, 'x3', 'Bo', 'bo', 'Bo 1', 0, 0, NULL);
          INSERT INTO memberships VALUES (2, 1, 'editor'), (3, 1, 'editor');"""


class OldBackup:
    """`rows` and `study` are what it holds, to take ids from."""

    def __init__(self, folder):
        mark, self.path = changed(folder / "then", TEAM), folder / "carried/backup.zip"
        with new_zip(self.path) as archive:
            archive.write(folder / "then" / DATABASE, DATABASE)
            manifest = Manifest(mark=mark, taken_at=TAKEN_AT, files={})
            archive.writestr(MANIFEST, manifest.model_dump_json())
        with store_in(folder / "then") as store, store.read() as session:
            self.rows, self.study = rows(store), session.scalars(select(Study)).one()

    def ids(self, table):
        return [row.public_id for row in self.rows[table]]

    def masks(self, procedure, *masks, at=TAKEN_AT + HOUR):
        return note(of=self.study.key_of(procedure), at=at, masks=masks)


@pytest.fixture
def old(tmp_path):
    return OldBackup(tmp_path)


def note(**values):
    return json.dumps(values, separators=(",", ":"), default=lambda at: at.isoformat())


def write(folder, *lines):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "withdrawals.txt").write_text("".join(f"\n{line}" for line in lines))


def kinds_of(done):
    return sorted(entry.kind for entry in done.added)


@pytest.mark.parametrize("known_from", ["media", "backups", "beside the file"])
def test_its_ids_and_notes_become_restrictions(old, each_store, known_from):
    store = each_store
    folders = {"media": store.media_dir, "backups": store.settings.backups}
    write(
        folders.get(known_from, old.path.parent),
        old.ids("participants")[1],
        *old.ids("items")[:3],
        "x0123456789abcdef",  # Someone who started after the backup.
        old.masks("case001", [0.5, 0.5, 0.1, 0.1], at=TAKEN_AT - HOUR),
        old.masks("case001", BOX),
        old.masks(None, BAR),
        note(of=old.ids("researchers")[0], at=TAKEN_AT + HOUR),
    )
    done = restore(store.settings, backup=old.path)
    withdrawn = ["withdrawn_item", "withdrawn_participant", "withdrawn_procedure"]
    assert (kinds_of(done), done.damage) == (["mask", "mask", "old_token", *withdrawn], [])
    shown = visible(store)
    assert shown["procedures"]["case000"]["gone"]
    assert shown["procedures"]["case001"]["masks"] == [BOX]
    assert shown["procedures"]["case001"]["items"] == [(50, "withdrawn", []), (150, "active", [])]
    assert [[*dict(mask).values()] for mask in shown["masks on all"]] == [BAR]
    assert shown["participants"][old.ids("participants")[1]][0] == "withdrawn"
    assert shown["tokens"] == set()
    restore(store.settings, backup=old.path, replace=True)
    assert visible(store) == shown


def test_a_token_that_later_notes_name_stays(old, store):
    named = {"of": old.ids("researchers")[0], "tokens": old.ids("tokens")[2:]}
    write(old.path.parent, note(of=named["of"], at=TAKEN_AT - HOUR), note(**named, at=utcnow()))
    assert restore(store.settings, backup=old.path).added == []
    assert visible(store)["tokens"] == set(named["tokens"])


@pytest.mark.parametrize("recorded_by", ["the upgrade", "a restore", "a researcher"])
def test_a_note_does_not_put_back_a_mask_that_was_lifted(old, tmp_path, new_store, recorded_by):
    write(old.path.parent, old.masks("case001", BOX))
    masked = f"UPDATE procedures SET masks = '{[BOX]}' WHERE id = 2;"
    script = TEAM + (masked if recorded_by == "the upgrade" else "")
    store = open_store(not_yet_upgraded(tmp_path / "now", script))
    if recorded_by == "a restore":
        restore(store.settings, backup=old.path, replace=True)
    elif recorded_by == "a researcher":
        add_masks(Caller(store, 1), "case001", [Rect(*BOX)], reason="Synthetic")
    (mask,) = rows(store)["restrictions"]
    lift_restrictions(Caller(store, 1), [mask.public_id])

    for target in (new_store(backup_dir=store.settings.backups), store):
        restore(target.settings, backup=old.path, replace=True)
        assert visible(target)["procedures"]["case001"]["masks"] == []
        assert visible(target)["restrictions"] == []


def test_what_only_the_replaced_database_knows_holds_too(old, tmp_path, each_database_url):
    since = """
        PRAGMA foreign_keys=ON;
        DELETE FROM memberships WHERE researcher_id = 2;
        UPDATE memberships SET role = 'viewer';
        UPDATE researchers SET password_hash = CASE id WHEN 2 THEN 'Ada 2' END;
        DELETE FROM tokens;
        UPDATE studies SET code = 'live 2', pilot_code = 'pilot 2';
        DELETE FROM participants WHERE id = 1;
        DELETE FROM procedures WHERE id = 1;
        INSERT INTO audit_events VALUES
        (2, '2099-01-01 00:00:00.000000', 'owner', 1, 'Removed the procedure case000');"""
    settings = not_yet_upgraded(tmp_path / "now", TEAM + since, each_database_url)
    assert restore(settings, backup=old.path, replace=True).voided_passwords == ["Bo"]
    store = open_store(settings)
    shown = visible(store)
    assert (shown["members"], shown["tokens"]) == ({"Bo": "viewer"}, set())
    assert list(shown["procedures"]) == ["case001"]
    assert secrets(store) == ({"live 2", "pilot 2"}, {"owner": None, "Ada": "Ada 2", "Bo": None})
    store.engine.dispose()


def test_a_study_that_the_first_release_deleted_is_left_out(old, tmp_path):
    since = """
        PRAGMA foreign_keys=ON;
        DELETE FROM participants;
        DELETE FROM studies;
        INSERT INTO audit_events VALUES
        (2, '2099-01-01 00:00:00.000000', 'owner', NULL, 'Deleted the study cholec80');"""
    settings = not_yet_upgraded(tmp_path / "now", TEAM + since)
    assert restore(settings, backup=old.path).left_out == ["cholec80"]
    assert restore(settings, backup=old.path, undelete=["cholec80"]).left_out == []
    assert restore(settings, backup=old.path, replace=True).left_out == []
