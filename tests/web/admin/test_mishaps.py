"""What goes wrong on the way can be put right in the browser, with no word of a terminal."""

import pytest
from playwright.sync_api import expect

from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from tests.support.filmed import API, PAGES, work, write_footage
from tests.support.researchers import client_of, follow_link, ok, owners_link, stranger
from tests.support.studies import add_study
from tests.web.admin.test_pages import signed_in

FOLDERS = {"videos_folder": ".", "annotations_folder": "."}
SLOW = {"timeout": 120_000}


@pytest.fixture
def store(tmp_path):
    """A study for which both recordings in the server's folder are too short."""
    footage = write_footage(tmp_path / "footage", names=["op1", "op2"])
    store = open_store(Settings(media_dir=tmp_path / "media", recordings_dir=footage))
    add_study(store)
    yield store
    store.engine.dispose()


def imported(store):
    client = client_of(store)
    ok(client.post(f"{API}/imports", json=FOLDERS))
    work(store, client)
    return client


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_check_that_asks_for_a_field_unfolds_it_and_calls_it_by_its_label(browser, store):
    rows = "".join(f"op{n},Preparation,0,1500\n" for n in (1, 2))
    (store.settings.recordings_dir / "phases.csv").write_text(f"video,phase,start,end\n{rows}")
    with signed_in(browser, store) as page:
        page.goto(f"{PAGES}/import")
        page.get_by_label("Recordings from").select_option(".")
        page.get_by_label("Annotations from").select_option(".")
        press(page, "Check")
        expect(page.locator("#findings")).to_contain_text("“Frames per second”", **SLOW)
        expect(page.locator("#findings")).not_to_contain_text("--")
        expect(page.get_by_label("Frames per second")).to_be_visible()


def test_proposed_settings_are_a_button_and_a_failed_job_is_told_at_the_next_step(browser, store):
    client = imported(store)
    recording = store.settings.recordings_dir / "op1.mp4"
    moved = recording.rename(recording.with_suffix(".moved"))
    with signed_in(browser, store) as page:
        page.goto(PAGES)
        press(page, "Prepare items")
        expect(page.get_by_role("alert")).to_contain_text("These settings admit 2 of 2")
        expect(page.get_by_role("alert")).not_to_contain_text("phasepanel")
        press(page, "Use these settings")
        expect(page.locator("#guide")).to_contain_text("Prepare op1 failed", **SLOW)
        moved.rename(recording)
        expect(page.get_by_role("button", name="Prepare items")).to_be_visible()
        ok(client.post(f"{API}/preparation", json={"cut_only": True}))
        page.reload()
        expect(page.locator("#guide")).to_contain_text("Screen the items", **SLOW)
    snippet = ok(client.get(f"{API}/definition"))["conditions"][1]
    assert (snippet["length_s"], snippet["model"]) == (3, "lstm3")
    assert [row["items"] for row in ok(client.get(f"{API}/procedures"))["rows"]] == [17, 17]


def test_leaving_short_procedures_out_keeps_the_settings(store):
    client = imported(store)
    before = ok(client.get(f"{API}/definition"))
    refusal = client.post(f"{API}/preparation", json={}).json()
    assert list(refusal["remedies"]) == ["adopt_proposal", "allow_exclusions"]
    assert "--" not in refusal["detail"]
    assert len(ok(client.post(f"{API}/preparation", json={"allow_exclusions": True}))) == 3
    assert ok(client.get(f"{API}/definition")) == before


def test_an_edit_outlasts_the_end_of_a_sign_in(browser, store):
    with signed_in(browser, store) as page:
        page.goto(f"{PAGES}/jobs")
        page.context.clear_cookies()
        expect(page.get_by_role("alert")).to_contain_text("sign-in has ended", **SLOW)
        follow_link(page, f"{owners_link(store)}&next={PAGES}/file")
        page.get_by_label("Title").fill("Edited")
        page.context.clear_cookies()
        press(page, "Save changes")
        expect(page.get_by_role("link", name="Sign in")).to_have_attribute("target", "_blank")
        follow_link(page.context.new_page(), owners_link(store))
        press(page, "Save changes")
        expect(page.get_by_text("The study file has been saved.")).to_be_visible()
        expect(page.get_by_role("heading", name="Edited")).to_be_visible()


def test_signing_in_leads_back_to_the_page_that_was_meant(store):
    here = f"{PAGES}/items?cohort=pilot&phase=Clipping+and+cutting"
    headers = {"Accept": "text/html", "Referer": f"http://testserver{here}"}
    for asked in (here, f"{API}/archive"):
        form = stranger(store).get(asked, headers=headers).text
        assert f'data-then="{here}"' in form.replace("&amp;", "&")


def test_refusals_name_no_command(store):
    client = client_of(store)
    for response in (
        client.post("/api/v1/studies", json={"slug": "cholec80"}),
        client.post(f"{API}/preparation", json={"cut_only": True}),
        client.put(f"{API}/status", json={"status": "open"}),
        client.put(f"{API}/file", content=b"no = toml"),
        *(client.get(f"{API}/{what}/x0") for what in ("items", "jobs", "runs")),
        client.delete(f"{API}/procedures/x0"),
    ):
        assert response.is_client_error
        assert "`" not in response.json()["detail"]
    refusal = client.post(f"{API}/runs", json={"models": []}).json()
    assert refusal["detail"] == "models: give at least 1"


def test_a_link_that_works_only_on_this_computer_says_so(filmed):
    for host, is_local in (("127.0.0.1:8000", True), ("study.test", False)):
        page = ok(client_of(filmed).get(PAGES, headers={"Host": host})).text
        assert ("only on the server" in page) == is_local


def test_rule_10_the_list_of_runs_marks_an_outdated_one(filmed):
    client = client_of(filmed)
    assert "Outdated" not in ok(client.get(f"{PAGES}/runs")).text
    body = {"masks": [{"x": 0, "y": 0, "width": 0.5, "height": 0.5}], "reason": "A test"}
    ok(client.post(f"{API}/procedures/op1/masks", json=body))
    assert "Outdated" in ok(client.get(f"{PAGES}/runs")).text
