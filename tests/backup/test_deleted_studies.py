"""A deleted study comes back only when it is asked for by name."""

import shutil

import pytest

from phasepanel.actions.change import Caller
from phasepanel.actions.studies import delete_study
from phasepanel.backup.lost_files import restore_files
from phasepanel.backup.restore import restore
from phasepanel.errors import UserError
from phasepanel.restrictions.copies import read_copy
from tests.backup.helpers import backed_up, files
from tests.backup.hiding import Site
from tests.db.sample import SLUG, put, rows
from tests.support.commands import run
from tests.support.studies import add_study


def slugs(store):
    return [study.slug for study in rows(store)["studies"]]


def test_undeleting_lifts_the_deletion_on_record_and_in_the_audit_log(each_store, new_store):
    site = Site(each_store)
    backup, before = backed_up(each_store), files(each_store)
    site.deleted_study()
    site.withdrawn_participant()
    done = restore(each_store.settings, backup=backup, replace=True, undelete=["spare"])
    assert (done.left_out, slugs(each_store), files(each_store)) == ([], [SLUG, "spare"], before)
    deletion, _, lifting = read_copy(each_store.settings.backups).entries
    assert lifting.lifts == deletion.public_id
    logs = [e.study_id for e in rows(each_store)["audit_events"] if "Deleted study" in e.action]
    assert logs == [None, site.spare.id]
    assert rows(each_store)["participants"][-1].status == "withdrawn"

    new = new_store(backup_dir=each_store.settings.backups)
    restore(new.settings, backup=backup)
    assert slugs(new) == [SLUG, "spare"]
    site.deleted_study()
    assert restore(each_store.settings, backup=backup, replace=True).left_out == ["spare"]


@pytest.mark.parametrize(
    ("slug", "message"), [("other", "no study 'other'.*cholec80, spare"), (SLUG, "not on record")]
)
def test_a_wrong_slug_changes_nothing(store, slug, message):
    site = Site(store)
    backup = backed_up(store)
    site.deleted_study()

    def state():
        return rows(store), {p for p in store.media_dir.rglob("*") if "-inbox" not in p.name}

    before = state()
    with pytest.raises(UserError, match=message):
        restore(store.settings, backup=backup, replace=True, undelete=["spare", slug])
    assert state() == before


def test_its_files_never_land_in_the_folder_of_a_study_that_got_its_id(store, new_store):
    site = Site(store)
    backup = backed_up(store)
    site.deleted_study()
    new = new_store(backup_dir=store.settings.backups)
    restore(new.settings, backup=backup)
    assert add_study(new, slug="spare").id == site.spare.id
    shutil.rmtree(new.media_dir / "studies")
    restore_files(new, backup=backup)
    assert files(new) == files(store)


def test_deleting_another_study_of_the_same_slug_does_not_count(store):
    empty = backed_up(store, "empty.zip")
    add_study(store)
    backup = backed_up(store)
    restore(store.settings, backup=empty, replace=True)
    delete_study(Caller(store, add_study(store).id))
    assert restore(store.settings, backup=backup).left_out == []


def test_files_that_its_deletion_left_behind_go(store, new_store):
    site = Site(store)
    backup = backed_up(store)
    site.deleted_study()
    left = put(store, f"studies/{site.spare.id}/stimuli/key/1.jpg")
    restore(new_store("postgresql", media_dir=store.media_dir).settings, backup=backup)
    assert not left.exists()


def test_the_command_says_what_it_left_out_and_voided_and_what_to_do(store, new_store):
    site = Site(store)
    backup = backed_up(store)
    for change in (site.deleted_study, site.old_link, site.old_password):
        change()
    new = new_store(backup_dir=store.settings.backups)
    said = run(new, "restore", backup).stderr
    assert "applied: deleted study (1), old link (2), old password (1)." in said
    assert "cholec80 has a new link" in said
    assert "spare was left out" in said
    undelete, sign_in = (part.split()[1:] for part in said.split("`")[1:4:2])
    assert "/admin/link?token=" in run(new, *sign_in).stdout
    assert "left out" not in run(new, *undelete).stderr
    assert slugs(new) == [SLUG, "spare"]
    refused = run(new, "restore", backup, "--files", "--undelete", "spare", fails=True)
    assert "exclude each other" in refused.stderr
