import json
from pathlib import Path

import pytest

from phasepanel.jobs.models import Job
from phasepanel.jobs.payloads import Payload
from phasepanel.jobs.service import enqueue, latest_job
from phasepanel.runs.payloads import FoldJob, FramesJob
from phasepanel.worker.handlers import HANDLERS
from tests.support.studies import add_study

# One job of each kind, as release 0.1.0 stores it for the study with id 1.
RELEASED = json.loads(Path(__file__).with_name("released_jobs.json").read_text())


def kinds(base=Payload):
    found = {}
    for each in base.__subclasses__():
        if each.__module__.startswith("phasepanel."):
            found |= {each.kind: each} | kinds(each)
    return found


def test_every_kind_of_job_has_a_handler():
    assert kinds().keys() == HANDLERS.keys() >= {job["kind"] for job in RELEASED}


@pytest.mark.parametrize("stored", RELEASED, ids=lambda job: job["kind"])
def test_a_job_that_a_release_queued_is_read_and_reused(store, stored):
    study = add_study(store)
    payload = kinds()[stored["kind"]].model_validate(stored["payload"])

    with store.write() as session:
        session.add(queued := Job(study_id=study.id, title="Queued", **stored))
        again = enqueue(session, payload, study_id=study.id, title="Again")

    assert (again.id, payload.queue) == (queued.id, stored["queue"])


def test_the_latest_job_is_found_by_study_kind_and_fields(each_store):
    study, other = add_study(each_store), add_study(each_store, slug="other")
    with each_store.write() as session:
        for run, fold, owner in (
            ("a", 1, study),
            ("a", 2, study),
            ("b", 1, study),
            ("a", 3, other),
        ):
            enqueue(session, FoldJob(run=run, fold=fold), study_id=owner.id, title=f"{run}{fold}")

        def latest(kind, where=None):
            job = latest_job(session, kind, study_id=study.id, where=where)
            return job and job.title

        assert latest(FoldJob) == "b1"
        assert latest(FoldJob, lambda job: job.run == "a") == "a2"
        assert latest(FoldJob, lambda job: job.fold == 3) is None
        assert latest(FramesJob) is None
