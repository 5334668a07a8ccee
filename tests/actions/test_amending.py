"""The three amendments of a live study, exclusion and deletion, through the REST API."""

import io

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import func, select

from phasepanel.db.tables import all_tables
from phasepanel.reports.service import build_results
from phasepanel.studies.models import Cohort
from phasepanel.studies.service import get_study
from tests.reports.reading import printed
from tests.support.filmed import API, reader, work
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study

REASON = {"reason": "A test"}


@pytest.fixture
def client(filmed):
    return client_of(filmed)


def rows(client, table):
    return ok(client.get(f"{API}/exports/{table}", params={"format": "json"}))


def newest_procedure(client):
    return ok(client.get(f"{API}/participants"))["rows"][0]["procedure"]


def items_of(client, procedure):
    return ok(client.get(f"{API}/items", params={"procedure": procedure}))["rows"]


def readers(client):
    return sum(row["readers"] for row in ok(client.get(f"{API}/overview"))["accuracies"]) // 2


def test_rule_7_a_withdrawn_item_is_served_no_more_and_its_reader_finishes(filmed, client):
    participant = reader(filmed, client)
    participant.begin()
    questions, item = participant.questions, items_of(client, newest_procedure(client))[0]
    paths = [row for row in rows(client, "items") if row["item_id"] == item["id"]]
    ok(client.post(f"{API}/items/{item['id']}/withdrawal", json=REASON))
    assert sorted(participant.stimulus(question).status_code for question in questions) == [
        200,
        404,
    ]
    assert not (filmed.media_dir / paths[0]["still_path"]).exists()
    assert client.get(f"{API}/items/{item['id']}/stimuli/frame").status_code == 404
    assert client.get(f"{API}/report").status_code == 404
    participant.visit()
    assert len(participant.finish()) == 2
    assert ok(client.get(f"{API}/audit"))["rows"][0]["action"].startswith("Amendment: withdrew")


def test_rule_7_a_withdrawn_procedure_leaves_people_and_models(client):
    name = newest_procedure(client)
    (run,) = ok(client.get(f"{API}/runs"))["rows"]
    ok(client.post(f"{API}/procedures/{name}/withdrawal", json=REASON))
    assert readers(client) == 1
    assert ok(client.get(f"{API}/runs/{run['id']}"))["outdated"]
    assert client.get(f"{API}/procedures/{name}/frame.jpg?second=1").status_code == 404


@pytest.mark.parametrize("everywhere", [False, True])
def test_rule_7_a_new_mask_recuts_the_same_items(filmed, client, everywhere):
    name = newest_procedure(client)
    before, answers = items_of(client, name), rows(client, "responses")
    still = f"{API}/items/{before[0]['id']}/stimuli/frame"

    def left_half():
        picture = np.asarray(Image.open(io.BytesIO(ok(client.get(still)).content)))
        return picture[:, : picture.shape[1] // 2 - 8].mean()

    assert left_half() > 50
    mask = {"masks": [{"x": 0, "y": 0, "width": 0.5, "height": 1}], "all_procedures": everywhere}
    assert client.put(f"{API}/procedures/{name}/picture", json=mask).status_code == 400
    jobs = ok(client.post(f"{API}/procedures/{name}/masks", json=mask | REASON))
    assert len(jobs) == (4 if everywhere else 1)
    assert client.get(still).status_code == 404
    work(filmed, client)
    assert left_half() < 5
    assert (items_of(client, name), rows(client, "responses")) == (before, answers)
    with filmed.read() as session:
        study = get_study(session, slug="cholec80")
        results = build_results(session, study=study, cohort=Cohort.LIVE)
    assert "1 amendment added a mask, which earlier participants did not have." in printed(
        [results.blocks["departures"]]
    )


def test_rule_7_a_corrected_label_stands_beside_the_old_one(client):
    item = items_of(client, newest_procedure(client))[0]
    overview = ok(client.get(f"{API}/overview"))["accuracies"]
    ok(
        client.put(
            f"{API}/items/{item['id']}/label", json={"phase": "Gallbladder packaging"} | REASON
        )
    )
    now = ok(client.get(f"{API}/items/{item['id']}"))["item"]
    assert (now["phase"], now["corrected_phase"]) == (item["phase"], "Gallbladder packaging")
    assert ok(client.get(f"{API}/overview"))["accuracies"] == overview


def test_an_excluded_participant_keeps_their_answers(client):
    who = ok(client.get(f"{API}/participants"))["rows"][0]["id"]
    ok(client.put(f"{API}/participants/{who}/exclusion", json=REASON))
    assert (readers(client), len(rows(client, "responses"))) == (1, 8)
    ok(client.delete(f"{API}/participants/{who}/exclusion"))
    assert readers(client) == 2


def delete(client, confirm="cholec80"):
    return client.request("DELETE", API, json={"confirm": confirm})


def tables_with_rows(store):
    with store.read() as session:
        tables = all_tables().sorted_tables
        return {t.name for t in tables if session.scalar(select(func.count()).select_from(t))}


def test_deleting_a_study_leaves_only_the_recordings(filmed, client):
    assert "Pause or close it" in delete(client).json()["detail"]
    ok(client.put(f"{API}/status", json={"status": "closed"}))
    assert delete(client, "other").status_code == 400
    ok(delete(client))
    assert tables_with_rows(filmed) <= {
        "restrictions",
        "installation",
        "researchers",
        "tokens",
        "audit_events",
        "runners",
    }
    assert list((filmed.media_dir / "studies").iterdir()) == []
    assert len(list(filmed.settings.recordings_dir.glob("*.mp4"))) == 4
    assert [event["action"] for event in ok(client.get("/api/v1/audit"))["rows"]] == [
        "Deleted the study cholec80"
    ]


def test_deleting_on_either_database_spares_other_studies(each_store):
    add_study(each_store, procedures=2, status="open")
    add_study(each_store, procedures=1, preset="rapn")
    client = client_of(each_store)
    reader(each_store, client).finish(stimuli=False)
    ok(client.put(f"{API}/status", json={"status": "paused"}))
    ok(delete(client))
    assert "responses" not in tables_with_rows(each_store)
    assert ok(client.get("/api/v1/studies/rapn/items"))["total"] == 17


def test_rule_7_a_mask_on_all_needs_a_reason_even_from_a_procedure_that_nobody_saw(filmed):
    client = client_of(filmed)
    unshown = next(p["name"] for p in ok(client.get(f"{API}/procedures"))["rows"] if not p["shown"])
    body = {"masks": [{"x": 0, "y": 0, "width": 0.5, "height": 0.5}], "all_procedures": True}
    refusal = client.put(f"{API}/procedures/{unshown}/picture", json=body)
    assert "needs a reason" in refusal.json()["detail"]
    assert ok(client.get(f"{API}/definition"))["picture"]["masks"] == []
