import shutil
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from phasepanel.backup.schedule import back_up_if_due
from phasepanel.db.base import utcnow
from phasepanel.db.store import Store
from phasepanel.jobs.models import Queue, Worker
from phasepanel.jobs.presence import showing_presence
from phasepanel.operations import doctor
from phasepanel.procedures.models import RecordingPart
from phasepanel.restrictions.copies import FILE
from phasepanel.studies.models import Study
from phasepanel.survey.downtime import note_serving
from phasepanel.web.app import create_app
from tests.db.sample import fill, rows
from tests.support.commands import run
from tests.support.services import Redis, wait_until


@pytest.fixture
def well(store, monkeypatch):
    monkeypatch.setattr(doctor, "LEAST_FREE_BYTES", 0)
    fill(store)
    with store.write() as session:
        session.execute(update(RecordingPart).values(path=__file__))
        note_serving(session)
    assert found(store) == {}
    return store


def found(store):
    return {problem.subject: problem.text for problem in doctor.problems(store)}


def with_settings(store, **changes):
    return Store(store.settings.model_copy(update=changes))


def test_missing_files_are_counted(well):
    next(well.media_dir.glob("studies/*/stimuli/*/*")).unlink()
    with well.write() as session:
        session.execute(update(RecordingPart).values(path=str(well.media_dir / "moved.mp4")))
    assert {subject: text.split(" files")[0] for subject, text in found(well).items()} == {
        "Stimuli": "1 of 16",
        "Recordings": "1 of 1",
    }


def test_a_full_disk_and_a_missing_ffmpeg(well, monkeypatch):
    monkeypatch.setattr(doctor, "LEAST_FREE_BYTES", shutil.disk_usage(well.media_dir).total + 1)
    monkeypatch.setenv("PATH", "")
    assert "Make room" in found(well)["Media folder"]
    assert "apt install ffmpeg" in found(well)["ffmpeg"]


def test_an_open_study_needs_a_recent_backup(well):
    with well.write() as session:
        session.execute(update(Study).values(status_changed_at=utcnow() - timedelta(days=9)))
    assert "none yet" in found(well)["Backups"]
    back_up_if_due(well, now=utcnow() - timedelta(days=3))
    assert "3 days old" in found(well)["Backups"]
    assert found(with_settings(well, backup_every_hours=0)) == {}
    back_up_if_due(well)
    assert found(well) == {}


def test_a_damaged_copy_of_the_record_of_restrictions(well):
    (well.media_dir / FILE).write_text("not an entry")
    assert f"{well.media_dir / FILE} is damaged in line 1" in found(well)["Restrictions"]
    (well.media_dir / FILE).unlink()
    assert found(well) == {}


def test_the_broker_and_each_queue(well, tmp_path):
    with Redis(tmp_path) as redis:
        store = with_settings(well, broker_url=redis.url)
        with showing_presence(store, queues=[Queue.MEDIA]):
            wait_until(lambda: rows(store)["workers"], what="a sign of life")
            assert found(store)["Workers"].startswith("No worker takes ml jobs")
            assert "takes media jobs" in run(store, "doctor", "--worker").stdout
            with store.write() as session:
                session.execute(update(Worker).values(seen_at=utcnow() - timedelta(minutes=2)))
            assert "media or ml" in found(store)["Workers"]
        assert rows(store)["workers"] == []
        assert "Broker" not in found(store)
    assert "Redis cannot be reached" in found(store)["Broker"]


def test_a_lost_database_is_the_one_problem(well, tmp_path):
    lost = with_settings(well, database_url=f"sqlite:///{tmp_path}/gone/database")
    assert list(found(lost)) == ["Database"]
    assert TestClient(create_app(lost)).get("/health/web").status_code == 503


def test_strangers_learn_only_whether_all_is_well(well):
    answer = TestClient(create_app(well)).get("/health")
    assert (answer.status_code, answer.json()) == (200, {"well": True})
    shutil.rmtree(well.media_dir / "studies")
    client = TestClient(create_app(well))
    answer = client.get("/health")
    assert (answer.status_code, answer.json()) == (503, {"well": False})
    assert client.get("/health/web").status_code == 200


def test_the_command_fails_while_an_open_study_has_no_server(store):
    fill(store)
    assert "cholec80 is open, but no server runs" in run(store, "doctor", fails=True).stdout
