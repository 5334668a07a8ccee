"""A refusal says where the mistake is and what to do, with nothing of the server's insides."""

import re

import pytest

from phasepanel.jobs.models import Job, JobStatus
from phasepanel.web.advice import without_paths
from tests.support.filmed import API, PAGES, work
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study
from tests.survey.readers import change

STILL = {"name": "frame", "length_s": 0}
OVERHANG = {"x": 0.5, "y": 0, "width": 0.6, "height": 1}


def test_a_mistake_in_the_study_file_has_its_location_and_advice(store):
    add_study(store)
    client = client_of(store)
    good = ok(client.get(f"{API}/definition"))
    for changes, location, advice in [
        ({"title": "x" * 201}, ["title"], "shorten it to 200 characters"),
        ({"seed": 1.5}, ["seed"], "give a whole number"),
        ({"phases": [{"name": "One"}, {}]}, ["phases", 1, "name"], "fill this in"),
        ({"sampling": {"items": 0}}, ["sampling", "items"], "give 1 or more"),
        ({"picture": {"eye": "third"}}, ["picture", "eye"], "choose 'both', "),
        ({"picture": {"masks": [OVERHANG]}}, ["picture", "masks", 0], "it reaches past"),
        ({"design": {"anchor_procedures": ["a"]}}, ["design", "anchor_items"], "give 1 or more"),
        ({"analysis": {"group_by": "job"}}, ["analysis", "group_by"], "there is no profile"),
        ({"conditions": [STILL | {"model": "lstm"}]}, ["conditions", 0, "model"], "there is no"),
    ]:
        problem = client.put(f"{API}/definition", json=good | changes).json()
        (mistake,) = problem["mistakes"]
        assert (problem["code"], mistake["location"]) == ("invalid", location)
        assert mistake["advice"].startswith(advice)
        assert mistake["advice"] in problem["detail"]


def test_so_has_a_mistake_in_any_other_request(store):
    add_study(store, procedures=1)
    response = client_of(store).put(f"{API}/procedures/case000/picture", json={"masks": [OVERHANG]})
    assert (response.status_code, response.json()["mistakes"][0]["location"]) == (422, ["masks", 0])
    assert response.json()["detail"].startswith("masks.1: it reaches past the picture")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/srv/media/op1.mp4 has 30000/1001 frames", "op1.mp4 has 30000/1001 frames"),
        ("Cannot read '/Users/ada/My studies/a b.csv'.", "Cannot read 'a b.csv'."),
        ("/a/x.mp4 and /b/y.mp4 are alike", "x.mp4 and y.mp4 are alike"),
        ("See https://study.test/a/b, op1/part1.mp4 or Cut / clip / sew", None),
    ],
)
def test_a_path_is_cut_down_to_its_file(text, shown):
    assert without_paths(text) == (shown or text)


def test_no_page_shows_a_path_of_the_server_or_a_flag(filmed):
    client = client_of(filmed)
    ok(client.post(f"{API}/report", params={"cohort": "pilot"}))
    work(filmed, client)
    cause = f"{filmed.settings.recordings_dir}/op1.mp4 is gone."
    change(filmed, Job, status=JobStatus.FAILED, message=cause, log=cause)
    job, run = (ok(client.get(f"{API}/{what}"))["rows"][0]["id"] for what in ("jobs", "runs"))
    assert "op1.mp4 is gone." in client.get(f"{PAGES}/jobs/{job}").text
    tabs = ["", "/jobs", f"/jobs/{job}", "/runs", f"/runs/{run}", "/report?cohort=pilot"]
    for path in ["/admin/sign-in", *(PAGES + tab for tab in tabs)]:
        text = re.sub(r"<style.*?</style>|<[^>]*>", "", ok(client.get(path)).text, flags=re.S)
        assert str(filmed.media_dir.parent.parent) not in text, path
        assert not re.search(r"--[a-z]", text), path
