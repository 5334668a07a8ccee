"""Whatever was hidden or revoked after a backup stays so when it is restored."""

import shutil

import pytest
from sqlalchemy import select

from phasepanel.accounts import audit, events
from phasepanel.accounts.models import StudyRole
from phasepanel.actions import accounts, items, participants, pictures, procedures, team
from phasepanel.actions.change import Caller
from phasepanel.backup.lost_files import restore_files
from phasepanel.backup.restore import restore
from phasepanel.restrictions.copies import FILE, read_copy
from phasepanel.restrictions.kinds import KINDS
from phasepanel.runs.inputs import sources_of
from phasepanel.runs.models import Run
from phasepanel.studies.links import has_ended
from phasepanel.studies.models import Link
from tests.backup.helpers import backed_up, files
from tests.backup.hiding import BAR, NAME_BOX, WHY, Site, secrets, visible
from tests.db.sample import SLUG, exports, rows, take_part
from tests.items import prepared
from tests.support.studies import add_study


@pytest.fixture
def site(store):
    return Site(store)


def carried(store, folder):
    """Bring the newest copy of the record into this folder."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(store.media_dir / FILE, folder)


def filmed(store, *names, prepare=True):
    study = add_study(store, sampling={"items": 1})
    added = [prepared.add_procedure(store, study, name, seconds=60) for name in names]
    if prepare:
        prepared.prepare_all(store, study)
    return study, added


@pytest.mark.parametrize("kind", [*KINDS, "mask_all"])
def test_each_kind_holds_on_a_new_machine(site, new_store, kind, tmp_path):
    store, new = site.store, new_store()
    backup, before = backed_up(store), (visible(store), secrets(store))
    getattr(site, kind)()
    assert (visible(store), secrets(store)) != before
    carried(store, tmp_path)

    done = restore(new.settings, backup=backup)
    assert {entry.kind for entry in done.added} == {kind.removesuffix("_all")}
    assert (visible(new), files(new), done.missing_stimuli) == (visible(store), files(store), 0)
    codes, passwords = secrets(new)
    assert codes.isdisjoint(before[1][0]) == (kind == "old_link") == (done.new_links == [SLUG])
    assert (
        (passwords["Cy"] is None) == (kind == "old_password") == (done.voided_passwords == ["Cy"])
    )


@pytest.mark.parametrize("known_from", ["database", "media", "backups", "beside the file"])
def test_all_kinds_hold_wherever_the_record_is_and_twice(each_store, new_store, known_from):
    site, store = Site(each_store), each_store
    backup, (old_codes, _) = backed_up(store), secrets(store)
    for kind in KINDS:
        getattr(site, kind)()
    wanted, present = (visible(store), files(store)), secrets(store)
    target = store
    if known_from != "database":
        target = new_store(store.engine.dialect.name)
        folders = {"media": target.media_dir, "backups": target.settings.backups}
        carried(store, folders.get(known_from, backup.parent))
    for folder in (store.media_dir, store.settings.backups):
        (folder / FILE).unlink()

    restore(target.settings, backup=backup, replace=True)
    once, record = secrets(target), rows(target)["restrictions"]
    assert (visible(target), files(target)) == wanted
    assert once[0].isdisjoint(old_codes)
    assert once == present if target is store else once[1] == present[1] | {"Cy": None}
    for table in ("responses", "feedback"):
        excluded, leaver = (reader.public_id for reader in site.readers)
        assert (excluded in exports(target)[table], leaver in exports(target)[table]) == (
            True,
            False,
        )
    for folder in (target.media_dir, target.settings.backups):
        assert {e.public_id for e in read_copy(folder).entries} == {r.public_id for r in record}

    restore(target.settings, backup=backup, replace=True)
    assert (visible(target), files(target), secrets(target)) == (*wanted, once)
    assert rows(target)["restrictions"] == record


@pytest.mark.parametrize("backup_has_them", [False, True])
def test_liftings_on_record_apply_too(site, new_store, backup_has_them, tmp_path):
    kinds = ["mask", "rejected_second", "excluded_stretch", "withdrawn_procedure"]
    kinds += ["excluded_participant"]
    backup, before = backed_up(site.store), visible(site.store)
    for kind in kinds:
        getattr(site, kind)()
    backup = backed_up(site.store) if backup_has_them else backup
    site.lift(*kinds)
    carried(site.store, tmp_path)
    restore((new := new_store()).settings, backup=backup)
    assert visible(new) == (visible(site.store) if backup_has_them else before)
    assert visible(new)["participants"] == before["participants"]


def test_a_member_who_came_back_has_the_role_that_they_came_back_with(site):
    backup = backed_up(site.store)
    site.removed_member()
    site.join("Ada", StudyRole.VIEWER)
    team.set_role(site.caller, site.researcher("Bo").public_id, StudyRole.EDITOR)
    restore(site.store.settings, backup=backup, replace=True)
    assert visible(site.store)["members"] == {"Ada": "viewer", "Bo": "editor", "Cy": "editor"}


def test_undoing_a_restore_brings_back_later_members_and_tokens(site):
    backup = backed_up(site.store)
    site.join("Di", StudyRole.EDITOR)
    with site.store.write() as session:
        accounts.make_token(session, site.researcher("Cy"), name="later", actor="Cy")
    later = visible(site.store)
    replaced = restore(site.store.settings, backup=backup, replace=True).replaced
    assert "Di" not in visible(site.store)["members"]
    assert restore(site.store.settings, backup=replaced, replace=True).added == []
    assert visible(site.store) == later


def test_a_name_that_came_with_the_present_password_is_kept_with_it(site):
    backup = backed_up(site.store)
    accounts.set_credentials(site.store, site.researcher("Cy"), name="Cyrus", password_hash="2")
    accounts.make_sign_in_link(site.store, name="Bo", void_password=True)
    assert restore(site.store.settings, backup=backup, replace=True).voided_passwords == ["Bo"]
    assert secrets(site.store)[1] == {"owner": None, "Ada": "Ada 1", "Bo": None, "Cyrus": "2"}


def test_previews_end(site, new_store):
    participants.start_preview(Caller(site.store, site.study.id, site.researcher("Ada")))
    restore((new := new_store()).settings, backup=backed_up(site.store))
    for store, ended in ((site.store, False), (new, True)):
        with store.read() as session:
            assert has_ended(session.scalars(select(Link).filter_by(code=None)).one()) == ended


def test_a_mask_on_what_was_shown_is_still_an_amendment(site):
    backup = backed_up(site.store)
    site.mask()
    site.mask_all()
    pictures.add_masks(site.caller, site.unshown[0], [NAME_BOX])
    restore(site.store.settings, backup=backup, replace=True)
    with site.store.read() as session:
        assert audit.count(session, events.MasksAmended, study_id=site.study.id) == 2


def test_a_procedure_removed_in_an_older_state_loses_no_live_answer(site):
    """It is withdrawn instead."""
    store, older = site.store, backed_up(site.store)
    reader = take_part(store, site.study)
    (given,) = {row.name for row in rows(store)["procedures"] if row.shown} - set(site.shown)
    newer = restore(store.settings, backup=older, replace=True).replaced
    procedures.remove_procedure(site.caller, given)
    restore(store.settings, backup=newer, replace=True)
    assert reader.public_id in exports(store)["responses"]
    assert visible(store)["procedures"][given]["items"] == [
        (second, "withdrawn", []) for second in (50, 150)
    ]


def test_an_item_that_cannot_be_drawn_again_leaves_a_stretch_excluded_since(site):
    store, name = site.store, site.unshown[0]
    older = backed_up(store)
    items.withdraw_item(site.caller, site.item(name, 1), **WHY)
    newer = restore(store.settings, backup=older, replace=True).replaced
    site.excluded_stretch(name)
    restore(store.settings, backup=newer, replace=True)
    assert visible(store)["procedures"][name]["items"] == [
        (second, "withdrawn", []) for second in (50, 150)
    ]


def test_withdrawals_hold_when_the_backup_has_no_items_yet(store):
    study, (gone, redrawn) = filmed(store, "gone", "redrawn", prepare=False)
    backup, caller = backed_up(store), Caller(store, study.id)
    prepared.prepare_all(store, study)
    (item,) = prepared.items(store, redrawn)
    procedures.withdraw_procedure(caller, "gone", **WHY)
    items.withdraw_item(caller, item.public_id, **WHY)
    restore(store.settings, backup=backup, replace=True)
    prepared.prepare_all(store, study)
    assert prepared.items(store, gone) == []
    (other,) = prepared.items(store, redrawn)
    assert other.second != item.second


def test_a_withdrawn_procedure_never_comes_back_and_outdates_its_runs(store, new_store):
    study, _ = filmed(store, "gone", "kept")
    with store.write() as session:
        inputs = {name: each.digests for name, each in sources_of(session, study=study).items()}
        trained = Run(study_id=study.id, model="synthetic", recipe="external", fraction=1.0)
        trained.settings, trained.key, trained.inputs = {}, "synthetic", inputs
        session.add(trained)
    backup = backed_up(store)
    procedures.withdraw_procedure(Caller(store, study.id), "gone", **WHY)
    assert restore_files(store, backup=backup).files == 0
    new = new_store(backup_dir=store.settings.backups)
    assert restore(new.settings, backup=backup).missing_stimuli == 0
    assert files(new) == files(store)
    assert rows(new)["items"] == rows(store)["items"]
    assert rows(new)["runs"][0].inputs_changed


@pytest.mark.parametrize("known_from", ["database", "record"])
def test_what_a_later_mask_hid_never_comes_back(each_store, new_store, known_from):
    study, (procedure,) = filmed(each_store, "a patient's name")
    backup, unmasked = backed_up(each_store), files(each_store)
    for rect, on_all in ((NAME_BOX, False), (BAR, True)):
        caller = Caller(each_store, study.id)
        pictures.add_masks(caller, procedure.name, [rect], all_procedures=on_all)
    assert prepared.work(each_store) == []
    masked, target = files(each_store), each_store
    assert not set(masked.values()) & set(unmasked.values())
    assert restore_files(each_store, backup=backup).files == 0
    if known_from == "record":
        target = new_store(backup_dir=each_store.settings.backups)

    assert len(restore(target.settings, backup=backup, replace=True).added) == 2
    assert files(target) == {}
    assert prepared.work(target) == []
    assert sorted(files(target).values()) == sorted(masked.values())
    assert "patient" not in (target.media_dir / FILE).read_text()


def test_a_mask_that_was_taken_off_before_the_backup_stays_off(site):
    pictures.add_masks(site.caller, site.unshown[0], [NAME_BOX])
    pictures.lift_own_masks(site.caller, site.unshown[0])
    assert restore(site.store.settings, backup=backed_up(site.store), replace=True).added == []
    assert visible(site.store)["procedures"][site.unshown[0]]["masks"] == []


def test_lost_files_stay_away_if_only_a_copy_of_the_record_hides_them(site, new_store, tmp_path):
    backup, new = backed_up(site.store), new_store()
    restore(new.settings, backup=backup)
    site.mask()
    site.deleted_study()
    shutil.rmtree(new.media_dir / "studies")
    carried(site.store, tmp_path)
    before = rows(new)
    assert restore_files(new, backup=backup).unknown_restrictions == 2
    assert (files(new), rows(new)) == (files(site.store), before)
