import json
import shutil
import threading
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import pytest
from phasepanel.actions.amendments import add_masks, withdraw_procedure
from phasepanel.backup.notes import note_changes
from sqlalchemy import event, select

from phasepanel.accounts import tokens
from phasepanel.accounts.models import TokenKind
from phasepanel.accounts.service import installation_owner
from phasepanel.actions.procedures import set_masks
from phasepanel.backup.restore import restore, restore_files
from phasepanel.backup.schedule import back_up_if_due, to_keep
from phasepanel.backup.writing import store_in, write_backup
from phasepanel.db.backup_names import backups_in
from phasepanel.db.base import utcnow
from phasepanel.db.schema import open_store
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.jobs.attempts import SupersededError, claim
from phasepanel.procedures.models import Procedure
from phasepanel.runs.inputs import sources_of
from phasepanel.runs.models import Run
from phasepanel.settings import Settings
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.survey.models import Participant
from phasepanel.survey.service import withdraw
from phasepanel.video.recording import Rect
from phasepanel.worker.background import background_tasks
from tests.db.sample import SLUG, exports, fill, put, rows, take_part
from tests.items import prepared
from tests.support.commands import run
from tests.support.services import wait_until
from tests.support.studies import add_study

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def new_store(tmp_path, request):
    """Makes further installations. Nothing has opened them yet."""
    made = []

    def make(database="sqlite", **settings):
        if database == "postgresql":
            settings["database_url"] = request.getfixturevalue("postgres").new_database()
        made.append(Store(Settings(**{"media_dir": tmp_path / f"new{len(made)}"} | settings)))
        return made[-1]

    yield make
    for store in made:
        store.engine.dispose()


def backed_up(store, name="backup.zip"):
    write_backup(store, out=store.media_dir.parent / name)
    return store.media_dir.parent / name


def files(store):
    paths = (path for path in store.media_dir.glob("studies/**/*") if path.is_file())
    return {path.relative_to(store.media_dir).as_posix(): path.read_bytes() for path in paths}


def leave(store, participant):
    with store.write() as session:
        withdraw(session, participant=session.get_one(Participant, participant.id))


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
    assert after["studies"][0].code == study.code
    assert after["tokens"] == [token for token in before["tokens"] if token.kind == "api"]
    assert (exports(new), files(new)) == (exports(each_store), files(each_store))
    with new.write() as session:
        session.get_one(Study, study.id).status = StudyStatus.OPEN
    assert take_part(new, study).id > max(row.id for row in before["participants"])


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


@pytest.mark.parametrize("known_from", ["database", "media", "backups", "beside the file"])
def test_a_withdrawal_never_comes_back(store, new_store, known_from, tmp_path):
    _, (leaver, stayer) = fill(store)
    backup = backed_up(store)
    leave(store, leaver)
    target = store if known_from == "database" else new_store()
    kept_in = {"media": target.media_dir, "backups": target.settings.backups}
    record = (store.settings.backups / "withdrawals.txt").read_text()
    assert record.split() == [leaver.public_id]
    for path in list(store.media_dir.rglob("withdrawals.txt")):
        path.unlink()
    if known_from != "database":
        kept_in.get(known_from, tmp_path).mkdir(parents=True, exist_ok=True)
        (kept_in.get(known_from, tmp_path) / "withdrawals.txt").write_text(record)

    assert restore(target.settings, backup=backup, replace=True).again == (1, 0, 0)
    for table in ("responses", "feedback"):
        assert leaver.public_id not in exports(target)[table]
        assert stayer.public_id in exports(target)[table]
    assert leaver.public_id in (target.settings.backups / "withdrawals.txt").read_text()


def filmed(store, *names):
    study = add_study(store, sampling={"items": 1})
    procedures = [prepared.add_procedure(store, study, name, seconds=60) for name in names]
    prepared.prepare_all(store, study)
    return study, procedures


def mask(store, study, procedure, rect):
    with store.write() as session:
        procedure = procedure and session.get_one(Procedure, procedure.id)
        study = session.get_one(Study, study.id)
        add_masks(session, study=study, masks=[rect], procedure=procedure)
    assert prepared.work(store) == []


def test_a_withdrawn_procedure_never_comes_back_and_outdates_its_runs(store, new_store):
    study, (gone, _) = filmed(store, "gone", "kept")
    with store.write() as session:
        inputs = {name: each.digests for name, each in sources_of(session, study=study).items()}
        trained = Run(study_id=study.id, model="synthetic", recipe="external", fraction=1.0)
        trained.settings, trained.key, trained.inputs = {}, "synthetic", inputs
        session.add(trained)
    backup = backed_up(store)
    with store.write() as session:
        withdraw_procedure(session, study=study, procedure=gone)
    assert restore_files(store, backup=backup) == 0
    new = new_store(backup_dir=store.settings.backups)
    assert restore(new.settings, backup=backup).missing_stimuli == 0
    assert files(new) == files(store)
    assert rows(new)["items"] == rows(store)["items"]
    assert rows(new)["runs"][0].inputs_changed


@pytest.mark.parametrize("known_from", ["database", "record"])
def test_what_a_later_mask_hid_never_comes_back(each_store, new_store, known_from):
    study, (procedure,) = filmed(each_store, "a patient's name")
    backup, unmasked = backed_up(each_store), files(each_store)
    mask(each_store, study, procedure, Rect(0, 0, 0.3, 0.1))
    mask(each_store, study, None, Rect(0.5, 0.5, 1 / 3, 0.2))
    masked, target = files(each_store), each_store
    assert not set(masked.values()) & set(unmasked.values())
    if known_from == "record":
        note_changes(each_store)
        target = new_store(backup_dir=each_store.settings.backups)

    assert restore(target.settings, backup=backup, replace=True).again == (0, 2, 0)
    assert files(target) == {}
    assert prepared.work(target) == []
    assert sorted(files(target).values()) == sorted(masked.values())
    assert "patient" not in (target.media_dir / "withdrawals.txt").read_text()


def test_a_mask_that_was_taken_off_before_the_backup_stays_off(store):
    study, (procedure,) = filmed(store, "only")
    mask(store, study, procedure, Rect(0, 0, 0.3, 0.1))
    note_changes(store)
    with store.write() as session:
        set_masks(session, study=study, name="only", masks=[])
    assert restore(store.settings, backup=backed_up(store), replace=True).again == (0, 0, 0)


def test_a_running_server_notes_a_revoked_token_once(store, new_store, monkeypatch):
    monkeypatch.setattr("phasepanel.worker.background.SWEEP_EVERY_S", 0.05)
    monkeypatch.setattr("phasepanel.worker.background.sweep", lambda store: None)
    with store.write() as session:
        owner = installation_owner(session)
        secrets = [tokens.issue(session, researcher=owner, kind=TokenKind.API) for _ in range(2)]
    backup, record = backed_up(store), store.settings.backups / "withdrawals.txt"
    with store.write() as session:
        revoked, kept = tokens.api_tokens(session, researcher=owner)
        tokens.revoke(session, researcher=owner, public_id=revoked.public_id)
    # With a broker named, no process is started for jobs. Nothing is sent to it.
    with background_tasks(Store(store.settings.model_copy(update={"broker_url": "unused"}))):
        wait_until(lambda: record.exists() and kept.public_id in record.read_text(), what="a note")
    note_changes(store)
    assert len(record.read_text().split()) == 1

    new = new_store(backup_dir=record.parent)
    assert restore(new.settings, backup=backup).again == (0, 0, 1)
    with new.read() as session:
        holders = [tokens.holder(session, secret=each, kind=TokenKind.API) for each in secrets]
    assert [holder is not None for holder in holders] == [False, True]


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
        session.scalars(select(Study)).one().code = "written meanwhile"
        session.flush()
        restoring.start()
        assert tried.acquire(timeout=60)
        assert tried.acquire(timeout=60)
    restoring.join()
    event.remove(type(postgres_store.engine), "before_cursor_execute", count)
    new = new_store()
    restore(new.settings, backup=done[0].replaced)
    assert rows(new)["studies"][0].code == "written meanwhile"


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
    assert write_backup(store, out=backup.with_name("lacking.zip")) == (0, 16)
    assert restore_files(store, backup=backup) == len(before[1])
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
    "a changed byte": lambda backup: backup.read_bytes().replace(b"content of", b"content if", 1),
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
    assert "withdrawals (0), masks (0)" in said
    assert "cholec80 is now paused" in said
    assert exports(new) == exports(store)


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
