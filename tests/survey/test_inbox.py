"""Answers that arrive while a long action holds SQLite's one writer."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from phasepanel.actions.change import Caller
from phasepanel.actions.life_cycle import set_status
from phasepanel.db import inbox as entries
from phasepanel.db.base import utcnow
from phasepanel.db.store import BusyError, Store
from phasepanel.items.models import Item, ItemStatus
from phasepanel.operations.doctor import problems
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.survey import inbox
from phasepanel.survey.models import Answer, Participant, ParticipantStatus, Question, Response
from phasepanel.survey.responses import GivenResponse
from phasepanel.survey.service import withdraw
from phasepanel.web.app import create_app
from tests.support.commands import Server, run
from tests.support.participants import write_stimuli
from tests.support.researchers import client_of
from tests.support.services import wait_until
from tests.support.studies import add_study
from tests.survey.readers import SMALL, Reader, change, rows

ROOT = "/s/cholec80"


def live_reader(store):
    """One who has given the study's first answer."""
    reader = Reader(store, add_study(store, procedures=2, status="open", **SMALL))
    reader.answer()
    return reader


@pytest.fixture
def reader(store):
    return live_reader(store)


def browser_of(reader):
    return TestClient(create_app(reader.store), cookies={"participant": reader.code})


def given(reader, number, **changes):
    question = reader.sections[0].questions[number]
    values = {"answer": question.phase, "confidence": 3, "response_ms": 900}
    return {"question": question.id} | values | changes


def answered(reader, number):
    return inbox.Answered(slug="cholec80", given=GivenResponse(**given(reader, number)))


def leave_unattended(reader, *numbers):
    """What a server leaves if it is killed just after confirming these answers."""
    with entries.locked(reader.store) as waiting:
        for number in numbers:
            entries.add(waiting, answered(reader, number).model_dump_json())


@contextmanager
def long_action(store, *, in_process=False):
    other = store if in_process else Store(store.settings)
    with other.write() as session:
        session.connection()
        yield session


def settle(store):
    wait_until(lambda: not entries.entries(store), what="the inbox to empty", seconds=20)


@pytest.mark.parametrize("in_process", [True, False], ids=["dashboard", "command"])
def test_rule_4_an_answer_during_an_action_is_confirmed_at_once_and_stored_once(reader, in_process):
    store, browser = reader.store, browser_of(reader)
    write_stimuli(store)
    with long_action(store, in_process=in_process):
        for confidence in (4, 1):
            reply = browser.post(f"{ROOT}/answers", json=given(reader, 1, confidence=confidence))
            assert reply.json() == {"stored": True, "mayGoOn": True, "skip": []}
        picture = browser.get(f"{ROOT}/stimuli/{reader.sections[0].questions[2].id}")
        assert picture.headers["content-type"] == "image/jpeg"
        confirmed_at = utcnow()
    settle(store)
    confidences = select(Answer.value).filter_by(prompt="confidence").order_by(Answer.question_id)
    assert rows(store, confidences) == ["3", "4"]
    assert max(rows(store, select(Response.received_at))) < confirmed_at
    (served_at,) = filter(None, rows(store, select(Question.served_at)))
    assert served_at < confirmed_at


def test_a_later_answer_to_a_question_does_not_overtake_one_in_the_inbox(reader):
    leave_unattended(reader, 1)
    browser_of(reader).post(f"{ROOT}/answers", json=given(reader, 1, confidence=5))
    settle(reader.store)
    assert rows(reader.store, select(Answer.value).filter_by(prompt="confidence")) == ["3", "3"]


def test_a_wrong_answer_is_refused_during_an_action_too(reader):
    with long_action(reader.store):
        reply = browser_of(reader).post(f"{ROOT}/answers", json=given(reader, 1, answer="Tea"))
        assert reply.status_code == 400
        assert not entries.entries(reader.store)


def test_rule_7_the_first_live_answer_waits_for_an_action_that_may_change_the_protocol(store):
    reader = Reader(store, add_study(store, procedures=2, status="open", **SMALL))
    with ThreadPoolExecutor(1) as thread:
        with long_action(store):
            with pytest.raises(BusyError):
                inbox.receive(store, answered(reader, 0))
            reply = thread.submit(browser_of(reader).post, f"{ROOT}/answers", json=given(reader, 0))
            with pytest.raises(TimeoutError):
                reply.result(timeout=0.3)
        assert reply.result().json()["stored"]
    assert len(rows(store, select(Response))) == 1


def test_rule_11_an_answer_that_meets_a_withdrawal_is_kept_nowhere_and_costs_no_other(reader):
    store, other = reader.store, Reader(reader.store, reader.study)
    with long_action(store) as session:
        withdraw(session, participant=session.get(Participant, reader.id))
        for each in (reader, other):
            inbox.receive(store, answered(each, 1))
    settle(store)
    assert rows(store, select(Question.participant_id).join(Response)) == [other.id]


def test_what_follows_confirmed_answers_sees_them(reader):
    browser = browser_of(reader)
    leave_unattended(reader, 1, 2)
    feedback = {"question": given(reader, 0)["question"], "difficulty": 2}
    assert browser.post(f"{ROOT}/feedback", json=feedback).json()["stored"]


def test_an_export_has_every_confirmed_answer_and_the_inbox_keeps_no_trace(reader):
    leave_unattended(reader, 1, 2)
    table = client_of(reader.store).get("/api/v1/studies/cholec80/exports/responses").text
    assert table.count(",answered,") == 3
    question = given(reader, 1)["question"].encode()
    files = list(reader.store.media_dir.glob("*-inbox*"))
    assert files
    assert not any(question in file.read_bytes() for file in files)


def test_a_queue_of_short_writers_is_waited_for(store):
    def write(_):
        with store.write(within_s=0.5):
            time.sleep(0.05)

    with ThreadPoolExecutor(16) as threads:
        assert len(list(threads.map(write, range(16)))) == 16


def test_an_answer_that_was_confirmed_before_the_close_is_not_late(reader):
    leave_unattended(reader, 1)
    set_status(Caller(reader.store, reader.study.id), StudyStatus.CLOSED)
    assert rows(reader.store, select(Response.late)) == [False, False]


def test_rule_4_a_command_or_the_next_server_stores_what_a_killed_server_left(reader):
    store = reader.store
    leave_unattended(reader, 1)
    run(store, "study", "list")
    assert len(rows(store, select(Response))) == 2
    leave_unattended(reader, 1, 2)
    with Server(store):
        settle(store)
    assert len(rows(store, select(Response))) == 3


def test_during_a_restore_nothing_is_confirmed(reader):
    store = reader.store
    leave_unattended(reader, 1)
    with inbox.shut(Store(store.settings)), long_action(store):
        assert len(rows(store, select(Response))) == 2
        with pytest.raises(BusyError):
            inbox.receive(store, answered(reader, 2))


def test_requests_outlast_connections_that_postgresql_has_closed(postgres_store):
    reader = live_reader(postgres_store)
    browser = browser_of(reader)
    for number in (1, 2):
        assert browser.post(f"{ROOT}/answers", json=given(reader, number)).json()["stored"]
        assert len(browser.get(f"{ROOT}/versions").json()["versions"]) == 3
        with psycopg.connect(postgres_store.settings.database_url) as connection:
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
    assert len(rows(postgres_store, select(Response))) == 3


@pytest.mark.parametrize(
    ("before", "after"),
    [(StudyStatus.OPEN, StudyStatus.CLOSED), (StudyStatus.CLOSED, StudyStatus.OPEN)],
)
def test_an_answer_is_late_or_not_as_when_it_was_confirmed(reader, before, after):
    store = reader.store
    change(store, Study, status=before)
    with long_action(store) as session:
        session.execute(update(Study).values(status=after))
        inbox.receive(store, answered(reader, 1))
    settle(store)
    late = rows(store, select(Response.late).order_by(Response.question_id))
    assert late == [False, before == StudyStatus.CLOSED]


def test_rule_1_whoever_waited_for_the_writer_sees_the_answers_confirmed_meanwhile(reader):
    """Or a newcomer would take the seat of a reader who had just come back."""
    store = reader.idle_for(days=30).store

    def look():
        with inbox.in_turn(store) as session:
            return session.get(Participant, reader.id).active_at

    with ThreadPoolExecutor(1) as thread:
        with long_action(store):
            seen = thread.submit(look)
            wait_until(store._turn.locked, what="it to wait for the writer", seconds=20)
            came_back = utcnow()
            leave_unattended(reader, 1)
        assert seen.result() > came_back


def test_rule_4_an_entry_that_cannot_be_stored_is_kept_and_holds_nothing_up(reader):
    store, asked = reader.store, given(reader, 1)["question"]
    with store.write() as session:
        session.connection().exec_driver_sql(
            f"CREATE TRIGGER fault BEFORE INSERT ON {Response.__tablename__} WHEN NEW.question_id ="
            f" {session.scalar(select(Question.id).filter_by(public_id=asked))}"
            " BEGIN SELECT RAISE(ABORT, 'a fault'); END"
        )
    leave_unattended(reader, 1, 2)
    set_status(Caller(store, reader.study.id), StudyStatus.PAUSED)
    assert len(rows(store, select(Response))) == 2
    with inbox.shut(store):
        assert len(entries.entries(store)) == 1
    with store.write() as session:
        session.connection().exec_driver_sql("DROP TRIGGER fault")
    inbox.take_in(store)
    assert len(rows(store, select(Response))) == 3


@pytest.mark.parametrize("files", ["*-inbox", "*-inbox*"])
def test_rule_4_an_empty_inbox_that_is_deleted_under_a_server_costs_no_answer(reader, files):
    store = reader.store
    leave_unattended(reader, 1)
    inbox.take_in(store)
    for path in store.media_dir.glob(files):
        path.unlink()
    leave_unattended(reader, 2)
    run(store, "study", "list")
    assert len(rows(store, select(Response))) == 3


def test_a_damaged_inbox_is_named_and_stops_no_backup_and_no_browser_drops_its_answer(reader):
    store, path = reader.store, reader.store.media_dir / "phasepanel.sqlite3-inbox"
    path.write_bytes(b"not a database" * 1000)
    browser = TestClient(create_app(store), raise_server_exceptions=False)

    backup = run(store, "backup", "--out", store.media_dir.parent / "backup.zip")
    assert f"{path} is damaged" in backup.stdout + backup.stderr
    assert any(f"{path} is damaged" in each.text for each in problems(store))
    assert browser.post(f"{ROOT}/answers", json=given(reader, 1)).is_server_error

    path.rename(path.with_name("damaged"))
    assert browser.post(f"{ROOT}/answers", json=given(reader, 1)).is_success
    assert len(rows(store, select(Response))) == 2


def test_a_log_that_was_being_read_as_its_entries_went_is_emptied_later(reader):
    store, question = reader.store, given(reader, 1)["question"].encode()
    leave_unattended(reader, 1)
    (path,) = store.media_dir.glob("*-inbox")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM entries").fetchall()
        inbox.take_in(store)
    inbox.tidy(store)
    assert not any(question in file.read_bytes() for file in store.media_dir.glob("*-inbox*"))


@pytest.mark.parametrize(
    "statement",
    [
        update(Study).values(status=StudyStatus.PAUSED),
        update(Item).values(status=ItemStatus.WITHDRAWN),
        update(Participant).values(excluded_reason="A test"),
        update(Participant).values(status=ParticipantStatus.ABANDONED),
        update(Participant).values(status=ParticipantStatus.ABANDONED, protocol_hash="older"),
    ],
    ids=["pause", "item withdrawn", "exclusion", "seat taken back", "protocol changed"],
)
def test_rule_4_a_confirmed_answer_outlasts_the_change_that_it_waited_for(reader, statement):
    with long_action(reader.store) as session:
        session.execute(statement)
        inbox.receive(reader.store, answered(reader, 1))
    settle(reader.store)
    values = rows(reader.store, select(Answer.value).order_by(Answer.question_id, Answer.prompt))
    assert values[2:] == ["3", given(reader, 1)["answer"]]
