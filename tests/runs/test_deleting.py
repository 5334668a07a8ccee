"""Deleting a run while one of its folds is being stored."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import text, update

from phasepanel.actions.change import Caller
from phasepanel.actions.runs import delete_run
from phasepanel.jobs.attempts import claim
from phasepanel.jobs.models import Job, JobStatus
from phasepanel.runs.models import Run
from phasepanel.studies.service import lock_study
from tests.runs.studies import request
from tests.support.services import wait_until
from tests.support.studies import add_study

WAITING = text(
    "SELECT count(*) FROM pg_stat_activity "
    "WHERE wait_event_type = 'Lock' AND datname = current_database()"
)


def test_it_does_not_deadlock_with_a_job_that_is_about_to_lock_the_study(postgres_store):
    store, study = postgres_store, add_study(postgres_store, procedures=5)
    (run,), (fold, *_) = request(store, study, models=["resnet50"])
    with store.write() as session:
        session.execute(update(Job).where(Job.kind != fold.kind).values(status=JobStatus.DONE))

    def is_waiting():
        with store.read() as session:
            return session.scalar(WAITING)

    with ThreadPoolExecutor() as threads:
        with claim(store).write() as session:
            deleting = threads.submit(delete_run, Caller(store, study.id), run.public_id)
            wait_until(is_waiting, what="the deletion to wait for the job", seconds=30)
            lock_study(session, study_id=study.id)
        deleting.result()
    with store.read() as session:
        assert session.get(Run, run.id) is None
