"""Asking twice does no work twice, and the audit log tells only what happened."""

from collections import Counter

import pytest
from sqlalchemy import select

from phasepanel.jobs.models import UNFINISHED, Dependency, Job
from tests.support.filmed import API, PAGES, tiny_training
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study

TRAIN = {"models": ["resnet50"]}


@pytest.fixture
def client(each_store, trunk_file):
    add_study(each_store, procedures=3, training=tiny_training(trunk_file) | {"folds": 2})
    return client_of(each_store)


def rows(client, what, **params):
    return ok(client.get(f"{API}/{what}", params=params))["rows"]


def audited(client):
    return Counter(event["kind"] for event in rows(client, "audit"))


def test_cancel_start_and_retry_queue_nothing_twice(client, each_store):
    ok(client.post(f"{API}/runs", json=TRAIN))
    first = rows(client, "jobs")
    for job in first:
        ok(client.post(f"{API}/jobs/{job['id']}/cancel"))
    ok(client.post(f"{API}/runs", json=TRAIN))
    assert {client.post(f"{API}/jobs/{job['id']}/retry").status_code for job in first} == {409}
    assert "Retry" not in client.get(f"{PAGES}/jobs").text
    assert len(rows(client, "jobs", status="queued")) == len(first)


def test_a_retried_fold_waits_for_the_later_twin_of_what_it_needed(client, each_store):
    ok(client.post(f"{API}/runs", json=TRAIN))
    (run,) = rows(client, "runs")
    for job in rows(client, "jobs"):
        ok(client.post(f"{API}/jobs/{job['id']}/cancel"))
    ok(client.post(f"{API}/runs", json={"models": ["lstm10"]}))
    ok(client.post(f"{API}/runs/{run['id']}/retry"))
    with each_store.read() as session:
        queued = session.scalars(select(Job).where(Job.status.in_(UNFINISHED))).all()
        ids = {job.id for job in queued}
        needed = set(session.scalars(select(Dependency.needs_id).where(Dependency.job_id.in_(ids))))
    assert sum(job.payload.get("run") == run["id"] for job in queued) == 2
    assert len({job.key for job in queued}) == len(queued)
    assert needed <= ids


def test_a_runs_page_cancels_and_retries_it_and_its_jobs_end_with_it(client):
    folds = [job for job in ok(client.post(f"{API}/runs", json=TRAIN)) if job["kind"] == "fold"]
    run = f"/runs/{rows(client, 'runs')[0]['id']}"
    for verb in ("cancel", "retry"):
        assert f"{API}{run}/{verb}" in client.get(PAGES + run).text
        before = audited(client)
        for _ in range(2):
            ok(client.post(f"{API}{run}/{verb}"))
        assert (audited(client) - before).total() == 1

    ok(client.delete(API + run))
    fold = f"/jobs/{folds[0]['id']}"
    assert "has been deleted" in client.post(f"{API}{fold}/retry").json()["detail"]
    assert not any("Retry" in client.get(PAGES + path).text for path in ("/jobs", fold))
    needed = rows(client, "jobs")[-1]["id"]
    for verb in ("cancel", "retry"):
        ok(client.post(f"{API}/jobs/{needed}/{verb}"))
    assert ok(client.get(API + fold))["status"] == "cancelled"


def test_a_label_is_corrected_only_to_another_phase(filmed):
    client = client_of(filmed)
    shown = rows(client, "participants")[0]["procedure"]
    item = rows(client, "items", procedure=shown, phase="Preparation")[0]

    def correct(phase):
        body = {"phase": phase, "reason": "A test"}
        return client.put(f"{API}/items/{item['id']}/label", json=body).status_code

    phases = ["Preparation", "Clipping and cutting", "Clipping and cutting", "Preparation"]
    assert [*map(correct, phases)] == [400, 204, 400, 204]
    assert '<option value="Preparation"' not in client.get(f"{PAGES}/items/{item['id']}").text
