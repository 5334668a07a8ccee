"""Nothing is imported or discarded that the researcher has not been shown."""

import html
import re

import pytest

from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from phasepanel.worker.embedded import running_jobs
from tests.support.filmed import API, PAGES, work, write_footage
from tests.support.researchers import client_of, ok
from tests.support.services import wait_until
from tests.support.studies import add_study
from tests.web.api.test_uploads import upload

ASK_FIRST = {"PhasePanel-Keep-Items": "true"}
TABLE = "procedure,phase,start_s,end_s\nop1,{},0,60\n"


def test_an_import_acts_only_on_the_files_that_were_checked(store, tmp_path):
    add_study(store)
    client = client_of(store)
    video = write_footage(tmp_path / "footage", names=["op1"]) / "op1.mp4"
    ok(upload(client, "op1.mp4", video.read_bytes()))

    def replace_table(phase):
        ok(upload(client, "phases.csv", TABLE.format(phase).encode(), "annotations"))

    def check():
        """What the page's Import button sends after a new check."""
        ok(client.post(f"{API}/imports", json={"dry_run": True}))
        work(store, client)
        page = html.unescape(client.get(f"{PAGES}/import").text)
        return {"checked": re.search(r'name="checked" value=""(\w+)""', page)[1]}

    replace_table("Preparation")
    checked = check()
    replace_table("Clipping and cutting")
    assert client.post(f"{API}/imports", json=checked).json()["code"] == "files_changed"

    checked = check()
    ok(client.post(f"{API}/imports", json=checked))
    work(store, client)
    assert ok(client.get(f"{API}/procedures"))["total"] == 1

    job = f"{API}/jobs/{ok(client.post(f'{API}/imports', json=checked))['id']}"
    replace_table("Preparation")  # while the job waits
    with running_jobs(store):
        wait_until(lambda: ok(client.get(job))["ended_at"], what="the import")
    assert "so nothing was imported" in ok(client.get(job))["message"]


def test_files_that_change_by_themselves_do_not_spoil_a_check(tmp_path):
    footage = write_footage(tmp_path / "footage", names=["op1"])
    store = open_store(Settings(media_dir=footage / "media", recordings_dir=footage))
    add_study(store)
    client, folders = client_of(store), {"videos_folder": ".", "annotations_folder": "."}
    job = ok(client.post(f"{API}/imports", json=folders | {"dry_run": True}))
    work(store, client)
    (footage / ".DS_Store").touch()
    files = ok(client.get(f"{API}/jobs/{job['id']}"))["result"]["files"]
    assert client.post(f"{API}/imports", json=folders | {"checked": files}).status_code == 202
    store.engine.dispose()


@pytest.mark.parametrize("route", ["definition", "file"])
def test_an_edit_discards_items_only_after_asking_whoever_minds(store, route):
    add_study(store, procedures=2)
    client = client_of(store)
    before, text = ok(client.get(f"{API}/definition")), client.get(f"{API}/file").text
    edit = {
        "definition": {"json": before | {"seed": 2}},
        "file": {"content": text.replace("seed = 1", "seed = 2")},
    }[route]

    def items():
        return ok(client.get(f"{API}/items"))["total"]

    refusal = client.put(f"{API}/{route}", headers=ASK_FIRST, **edit).json()
    assert (refusal["code"], refusal["values"]) == ("discards_items", {"items": 34})
    assert (ok(client.get(f"{API}/definition")), items()) == (before, 34)
    ok(client.put(f"{API}/definition", headers=ASK_FIRST, json=before | {"title": "Harmless"}))
    ok(client.put(f"{API}/{route}", **edit))
    assert items() == 0
