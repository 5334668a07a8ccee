from datetime import timedelta
from itertools import islice

import pytest
from redis import Redis
from sqlalchemy import update

from phasepanel.db.base import utcnow
from phasepanel.db.schema import open_store
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.attempts import sweep
from phasepanel.jobs.broker import RESEND_AFTER, celery_app
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue
from phasepanel.runs.payloads import FoldJob
from phasepanel.settings import Settings
from phasepanel.studies.models import Study
from tests.support.studies import add_study


@pytest.fixture
def store(tmp_path, redis):
    return open_store(Settings(media_dir=tmp_path / "media", broker_url=redis.url))


def add_job(session, study, number=1):
    return enqueue(session, PrepareJob(procedure_id=number, key=""), study_id=study.id, title="Cut")


def add_jobs(store, count):
    study = add_study(store)
    with store.write() as session:
        return [add_job(session, study, number).id for number in range(count)]


def let_a_minute_pass(store):
    with store.write() as session:
        earlier = utcnow() - RESEND_AFTER - timedelta(seconds=1)
        session.execute(update(Job).where(Job.sent_at.is_not(None)).values(sent_at=earlier))
    sweep(store)


def received(store, queue="media", most=10_000):
    """The ids in the tasks that a worker would get, taken from the queue as kombu takes them."""
    with celery_app(store.settings.broker_url).connection_for_read() as connection:
        messages = iter(lambda: connection.default_channel.basic_get(queue, no_ack=True), None)
        return [message.decode()[0][0] for message in islice(messages, most)]


def test_a_task_is_sent_only_after_the_commit(store, redis):
    study, broker = add_study(store), Redis.from_url(redis.url)
    with store.write() as session:
        add_job(session, study)
        assert broker.llen("media") == 0
    assert broker.llen("media") == 1


@pytest.mark.parametrize("minutes", [60, pytest.param(24 * 60, marks=pytest.mark.acceptance)])
def test_twenty_jobs_that_wait_for_an_hour_or_a_day_leave_twenty_messages(store, minutes):
    jobs = add_jobs(store, 20)
    for _ in range(minutes):
        let_a_minute_pass(store)
    assert received(store) == jobs


def test_a_job_outlives_a_dead_broker(store, redis):
    redis.kill()
    jobs = add_jobs(store, 1)
    let_a_minute_pass(store)
    redis.start()
    let_a_minute_pass(store)
    sweep(store)
    assert received(store) == jobs


def test_jobs_are_sent_again_to_a_broker_that_restarted_empty(store, redis):
    lost = add_jobs(store, 3)
    redis.kill()
    redis.start()
    with store.write() as session:
        newer = add_job(session, session.get_one(Study, 1), 99).id
    for _ in range(2):
        let_a_minute_pass(store)
    assert received(store) == [newer, *lost]


def test_a_job_whose_worker_died_on_receipt_is_sent_again_while_others_wait(store):
    first, *others = add_jobs(store, 3)
    assert received(store, most=1) == [first]
    for _ in range(2):
        let_a_minute_pass(store)
    assert received(store) == [*others, first]


def test_a_long_queue_of_one_kind_holds_up_no_other(store, postgres, tmp_path):
    settings = {"database_url": postgres.new_database(), "broker_url": store.settings.broker_url}
    store = open_store(Settings(media_dir=tmp_path / "other", **settings))
    cuts = add_jobs(store, 250)
    with store.write() as session:
        fold = enqueue(session, FoldJob(run="a", fold=1), study_id=1, title="Train").id
    let_a_minute_pass(store)
    sweep(store)
    store.engine.dispose()
    assert (received(store, "ml"), received(store)) == ([fold], cuts)
