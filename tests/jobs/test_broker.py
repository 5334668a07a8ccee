import pytest
from redis import Redis
from sqlalchemy import update

from phasepanel.db.base import utcnow
from phasepanel.db.schema import open_store
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.attempts import sweep
from phasepanel.jobs.broker import RESEND_AFTER
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue
from phasepanel.settings import Settings
from tests.support.studies import add_study


@pytest.fixture
def store(tmp_path, redis):
    return open_store(Settings(media_dir=tmp_path / "media", broker_url=redis.url))


def add_job(session, study):
    enqueue(session, PrepareJob(procedure_id=1, key=""), study_id=study.id, title="Cut")


def test_a_task_is_sent_only_after_the_commit(store, redis):
    study, broker = add_study(store), Redis.from_url(redis.url)
    with store.write() as session:
        add_job(session, study)
        assert broker.llen("media") == 0
    assert broker.llen("media") == 1


def test_a_job_outlives_a_dead_broker(store, redis):
    study = add_study(store)
    redis.kill()
    with store.write() as session:
        add_job(session, study)
    broker = Redis.from_url(redis.start().url)
    with store.write() as session:
        session.execute(update(Job).values(sent_at=utcnow() - 2 * RESEND_AFTER))
    sweep(store)
    sweep(store)
    assert broker.llen("media") == 1
