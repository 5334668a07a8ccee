"""Every page of the dashboard, empty and full, in Chromium."""

from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.commands import Server
from tests.support.filmed import API, CHECKED, PAGES, reader, work, write_footage
from tests.support.researchers import client_of, follow_link, ok, owners_link
from tests.support.screening import CUT_ONLY, sign_off_all
from tests.support.studies import add_study

TABS = ["", "/checklist", "/file", "/procedures", "/import", "/items", "/review", "/participants"]
TABS += ["/runs", "/results", "/jobs", "/team", "/restrictions"]
TABS += ["/languages"]


@contextmanager
def signed_in(browser, store):
    """A page whose script errors, and whatever the content policy blocks, fail the test."""
    with Server(store) as server, browser.new_context(base_url=server.url) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Content Security Policy" in m.text and errors.append(m.text))
        page.on("dialog", lambda dialog: dialog.accept())
        follow_link(page, owners_link(store))
        yield page
        assert errors == []


def detail_pages(client):
    def first(what, key="id"):
        return f"/{what}/{ok(client.get(f'{API}/{what}'))['rows'][0][key]}"

    shown = ok(client.get(f"{API}/participants"))["rows"][0]["procedure"]
    unshown = next(p["name"] for p in ok(client.get(f"{API}/procedures"))["rows"] if not p["shown"])
    item = ok(client.get(f"{API}/items", params={"procedure": shown}))["rows"][0]["id"]
    return [
        f"/procedures/{shown}",
        f"/procedures/{unshown}",
        f"/items/{item}",
        first("runs"),
        first("jobs"),
    ]


def faults_of(page, path):
    assert page.goto(path).ok, path
    found = Axe().run(page, options={"iframes": False}).response["violations"]
    faults = [(path, fault["id"], fault["nodes"][0]["html"]) for fault in found]
    page.set_viewport_size({"width": 390, "height": 844})
    if page.evaluate("document.documentElement.scrollWidth") > 390:
        faults.append((path, "wider than a phone"))
    page.set_viewport_size({"width": 1440, "height": 900})
    return faults


def test_empty_pages_are_accessible_and_fit_a_phone(browser, store):
    with signed_in(browser, store) as page:
        outside = ["/admin/welcome", "/admin/sign-in", "/admin", "/admin/account", "/api/v1/docs"]
        faults = [fault for path in outside for fault in faults_of(page, path)]
        add_study(store)
        invitation = ok(client_of(store).post(f"{API}/invitations", json={"role": "viewer"}))[
            "link"
        ]
        paths = [invitation.removeprefix("http://testserver"), *(PAGES + tab for tab in TABS)]
        assert faults + [fault for path in paths for fault in faults_of(page, path)] == []


def test_full_pages_are_accessible_and_fit_a_phone(browser, filmed):
    paths = ["/admin", *(PAGES + path for path in TABS + detail_pages(client_of(filmed)))]
    with signed_in(browser, filmed) as page:
        assert [fault for path in paths for fault in faults_of(page, path)] == []


@pytest.mark.parametrize("preset", ["rapn", "blank"])
def test_the_form_saves_exactly_what_was_edited(browser, store, preset):
    add_study(store, preset=preset, slug="cholec80")
    client = client_of(store)
    wanted = ok(client.get(f"{API}/definition"))
    with signed_in(browser, store) as page:
        page.goto(f"{PAGES}/file")
        page.get_by_role("heading", name="Sampling").click()
        page.get_by_label("Spacing (seconds)").fill("0")
        page.get_by_role("button", name="Save changes").click()
        expect(page.get_by_role("alert")).to_contain_text("Sampling → Spacing (seconds): give")
        page.get_by_label("Spacing (seconds)").fill("12")
        page.get_by_role("heading", name="Phases", exact=True).click()
        page.get_by_role("button", name="Add to Phases").click()
        added = page.locator("[data-key=phases] .entry").last
        added.get_by_label("Name").fill("Added")
        added.get_by_label("Aliases").fill("one\n\n two ")
        added.get_by_role("button", name="Move up").click()
        with page.expect_navigation():
            page.get_by_role("button", name="Save changes").click()
    wanted["sampling"]["spacing_s"] = 12
    wanted["phases"].insert(-1, {"name": "Added", "description": "", "aliases": ["one", "two"]})
    assert ok(client.get(f"{API}/definition")) == wanted


def test_a_mask_is_drawn_on_a_frame_and_a_map_made_on_request(browser, filmed):
    client = client_of(filmed)
    shown, _, item, *_ = detail_pages(client)
    with signed_in(browser, filmed) as page:
        page.goto(PAGES + item)
        page.get_by_role("button", name="Show where it looked").click()
        expect(page.get_by_alt_text("Class activation map")).to_have_js_property(
            "complete", True, timeout=120_000
        )
        assert (
            page.get_by_alt_text("Class activation map").evaluate("image => image.naturalWidth") > 0
        )
        page.goto(PAGES + shown)
        canvas = page.locator(".canvas svg")
        canvas.scroll_into_view_if_needed()
        box = canvas.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 4)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] + 20, box["y"] + box["height"] / 2, steps=3)
        page.mouse.up()
        page.get_by_label("Put the new masks on every procedure").check()
        page.locator("#picture").get_by_label("Reason").fill("A name")
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()
    (mask,) = ok(client.get(f"{API}/definition"))["picture"]["masks"]
    assert mask == pytest.approx({"x": 0.5, "y": 0.25, "width": 0.5, "height": 0.25}, abs=0.01)


def test_users_text_stays_text_in_pages_file_names_and_ffmpeg(browser, tmp_path):
    from phasepanel.db.schema import open_store
    from phasepanel.settings import Settings

    text = "=1+1 <img id=planted src=x> \"q\" 'r' {{7*7}} ../%d"
    name = "-i <img id=planted> 'r' \"q\" %d;[x]:#?&"
    footage = write_footage(tmp_path / "footage", names=[name])
    store = open_store(Settings(media_dir=tmp_path / "media", recordings_dir=footage))
    phases = [
        {"name": text, "description": text, "aliases": ["Preparation"]},
        {"name": "Clipping and cutting"},
    ]
    add_study(
        store,
        title=text,
        phases=phases,
        texts={"consent": text},
        sampling={"items": 2, "spacing_s": 5},
    )
    client = client_of(store)
    for path, body in [
        ("imports", {"videos_folder": ".", "annotations_folder": "."}),
        ("preparation", CUT_ONLY),
    ]:
        ok(client.post(f"{API}/{path}", json=body))
        work(store, client)
    ok(client.post("/api/v1/tokens", json={"name": text}))
    sign_off_all(client, API)
    ok(client.put(f"{API}/status", json={"status": "open", **CHECKED}))
    reader(store, client)
    (participant,) = ok(client.get(f"{API}/participants"))["rows"]
    ok(client.put(f"{API}/participants/{participant['id']}/exclusion", json={"reason": text}))
    ok(client.put("/api/v1/account", json={"name": text, "password": "a long test password"}))
    ok(client.get(f"{API}/exports/items"))
    assert not [path for path in store.media_dir.rglob("*") if "planted" in path.name]
    with signed_in(browser, store) as page:
        for path in ["/admin", "/admin/account", *(PAGES + tab for tab in TABS)]:
            page.goto(path)
            assert text in page.inner_text("body"), path
            assert page.locator("#planted").count() == 0, path
        page.goto(f"{PAGES}/procedures")
        page.get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", name=name)).to_be_visible()
        page.wait_for_load_state()
        assert (
            page.locator("main img").evaluate_all("all => all.map(i => i.naturalWidth > 0)")
            == [True] * 4
        )
