from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from phasepanel.db.base import utcnow
from phasepanel.jobs import service
from phasepanel.jobs.attempts import MOST_SILENCES, SILENT_AFTER, SupersededError, claim, sweep
from phasepanel.jobs.models import Job, Queue
from phasepanel.jobs.payloads import Payload
from tests.support.studies import add_study


@pytest.fixture
def add(each_store):
    study = add_study(each_store)

    def add(name, *needs, queue=Queue.MEDIA):
        payload = type("Named", (Payload,), {"kind": name, "queue": queue})()
        with each_store.write() as session:
            return service.enqueue(session, payload, study_id=study.id, title=name, needs=needs)

    return add


def states(store):
    with store.read() as session:
        return {job.kind: (job.status, job.message) for job in session.scalars(select(Job))}


def fall_silent(store):
    with store.write() as session:
        session.execute(update(Job).values(heartbeat_at=utcnow() - 2 * SILENT_AFTER))
    sweep(store)


def test_each_job_is_claimed_once(each_store, add):
    jobs = [add(f"job {number}") for number in range(20)]
    with ThreadPoolExecutor(8) as pool:
        attempts = list(pool.map(lambda _: claim(each_store), range(60)))
    assert sorted(attempt.job_id for attempt in attempts if attempt) == [job.id for job in jobs]


def test_asking_twice_gives_one_job_until_it_has_ended(each_store, add):
    first = add("cut")
    assert add("cut").id == first.id
    claim(each_store).finish()
    assert add("cut").id != first.id


def test_a_job_waits_for_what_it_needs_and_for_its_queue(each_store, add):
    add("train", add("cut"), queue=Queue.ML)
    assert claim(each_store, queue=Queue.ML) is None
    cutting = claim(each_store)
    assert claim(each_store) is None
    cutting.finish()
    assert claim(each_store, queue=Queue.MEDIA) is None
    assert claim(each_store, queue=Queue.ML).kind == "train"


def test_a_failure_reaches_all_that_wait_and_a_retry_brings_them_back(each_store, add):
    last = add("score", add("train", add("cut")))
    claim(each_store).finish(failure="No such file.")
    passed_on = ("failed", "cut failed: No such file.")
    assert states(each_store) == {
        "cut": ("failed", "No such file."),
        "train": passed_on,
        "score": passed_on,
    }
    with each_store.write() as session:
        service.retry(session, job_ids=[last.id])
    assert set(states(each_store).values()) == {("queued", "")}


def test_a_cancelled_job_can_store_nothing(each_store, add):
    job = add("cut")
    add("train", job)
    attempt = claim(each_store)
    with each_store.write() as session:
        service.cancel(session, job_ids=[job.id])
    with pytest.raises(SupersededError):
        attempt.finish()
    with pytest.raises(SupersededError):
        attempt.progress(0.5)
    assert {status for status, _ in states(each_store).values()} == {"cancelled"}


def test_only_the_current_attempt_writes(each_store, add):
    add("cut")
    old = claim(each_store)
    sweep(each_store)
    assert claim(each_store) is None
    fall_silent(each_store)
    new = claim(each_store)
    with pytest.raises(SupersededError):
        old.finish(failure="Too late.")
    new.finish()
    assert states(each_store) == {"cut": ("done", "")}


def test_a_job_that_keeps_killing_its_worker_fails(each_store, add):
    add("cut")
    for _ in range(MOST_SILENCES):
        assert claim(each_store).kind == "cut"
        fall_silent(each_store)
    assert states(each_store)["cut"] == (
        "failed",
        "Its worker died 3 times. Is memory running out?",
    )
