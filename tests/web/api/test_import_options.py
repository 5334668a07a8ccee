"""The import's options are the same in the API, the form and the command, and messages fit each."""

import json
import re
import subprocess
import sys

import pytest
from typer.main import get_command

from phasepanel.cli import app
from phasepanel.procedures.import_options import IMPORT_OPTIONS
from phasepanel.worker.embedded import running_jobs
from tests.support.filmed import API, PAGES, write_footage
from tests.support.researchers import client_of, ok
from tests.support.services import wait_until
from tests.support.studies import add_study
from tests.web.api.test_uploads import upload

TERMINAL_WORDS = re.compile(r"(?<![\w-])--[a-z]|phasepanel [a-z]")
SPANS = "video,phase,start,end\n"
GOOD = SPANS + "op1,Preparation,0,60"
# Each is an annotation table, the request's options, and what the findings must say.
MISTAKES = [
    (SPANS + "op1,Preparation,0,1500", {}, "frames as “Unit” and 25 as “Frames per second”"),
    (SPANS + "op1,Preparation,0,10", {}, "confirm that with “Partial”"),
    (SPANS + 'op1,Preparation,0,"1,234"', {}, "comma as “Decimal mark”"),
    (SPANS + "op1,7,0,60", {}, "“Table of label names”"),
    (SPANS + "other,Preparation,0,60", {}, "“Video pattern” ('case_{id}')"),
    (SPANS + "op1,Preparation,0,\nop1,Preparation,5,60", {}, "changes as “Shape”"),
    ("a,b,c\nPreparation,0,60", {}, "“Label column”, “Start column”"),
    (f"rater,{SPANS}x,op1,Preparation,0,60\ny,op1,Preparation,0,59", {}, "with “Majority”"),
    (f"rater,{SPANS}x,op1,Preparation,0,60", {"annotator": "y"}, "Check “Annotator”"),
    (GOOD, {"end_column": "stop"}, "“End column” 'stop'"),
    (GOOD, {"file_pattern": "*.txt"}, "does not match “File pattern”"),
    (GOOD, {"unit": "frames", "first_frame": 1}, "before “First frame”"),
    (GOOD, {"unit": "seconds"}, "times in seconds (“Unit”)"),
]


@pytest.fixture
def client(store):
    add_study(store)
    return client_of(store)


def ended_import(client, options):
    url = f"{API}/jobs/{ok(client.post(f'{API}/imports', json=options))['id']}"
    wait_until(lambda: ok(client.get(url))["status"] in ("done", "failed"), what="the import")
    return json.dumps(ok(client.get(url)), ensure_ascii=False)


def test_findings_and_failures_name_options_by_their_labels(store, client, tmp_path):
    video = write_footage(tmp_path / "footage", names=["op1"]) / "op1.mp4"
    ok(upload(client, "notes.doc", b"no video"))
    ok(upload(client, "phases.csv", GOOD.encode(), "annotations"))
    with running_jobs(store):
        told = [(ended_import(client, {}), "Check “Recordings”")]
        ok(upload(client, "op1.mp4", video.read_bytes()))
        for table, options, advice in MISTAKES:
            ok(upload(client, "phases.csv", table.encode(), "annotations"))
            told.append((ended_import(client, options), advice))
    for job, advice in told:
        assert advice in job
        assert not TERMINAL_WORDS.search(job), job


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"annotator": "x", "majority": True}, "“Annotator” and “Majority” exclude each other"),
        ({"video_pattern": "case"}, "“Video pattern” needs {id}"),
        ({"file_pattern": "{id}{id}"}, "“File pattern” may hold"),
    ],
)
def test_a_refused_request_names_options_by_their_labels(client, options, advice):
    for kind in ("recordings", "annotations"):
        ok(upload(client, "a.csv", b"a", kind))
    response = client.post(f"{API}/imports", json=options)
    assert response.status_code == 400
    assert advice in response.json()["detail"]


def test_the_command_the_api_and_the_form_offer_every_option_with_its_help(client):
    command = {p.name: p for p in get_command(app).commands["import"].params}
    schemas = ok(client.get("/api/v1/openapi.json"))["components"]["schemas"]
    body = schemas["ImportRequest"]["properties"]
    page = ok(client.get(f"{PAGES}/import")).text.replace("&#39;", "'")
    assert command.keys() - {"slug"} == IMPORT_OPTIONS.keys()
    assert {key.removesuffix("_folder") for key in body} - {"checked"} == IMPORT_OPTIONS.keys()
    for name, option in IMPORT_OPTIONS.items():
        assert command[name].help == option.help
        assert option.label in page or name == "dry_run"
        if name not in ("videos", "annotations"):
            assert body[name]["description"].startswith(option.help)
            assert f'name="{name}"' in page
            assert option.help in page


def test_the_commands_load_without_the_slow_libraries():
    code = "import sys, phasepanel.cli; print({'pydantic', 'sqlalchemy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
