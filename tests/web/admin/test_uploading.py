"""Uploads from Chromium, with Playwright answering some requests as a proxy would."""

import pytest
from playwright.sync_api import expect

from phasepanel.procedures.uploads import UploadKind, Uploads
from tests.support.filmed import PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study
from tests.web.admin.test_pages import signed_in

DATA = bytes(range(250)) * 4
HTML = {"content_type": "text/html", "body": "<h1>From the proxy</h1>"}


@pytest.fixture
def page(browser, store):
    add_study(store)
    with signed_in(browser, store) as page:
        page.goto(f"{PAGES}/import")
        yield page


@pytest.fixture
def choose(page, tmp_path):
    (tmp_path / "op1.mp4").write_bytes(DATA)
    return lambda: page.get_by_label("Choose files for recordings").set_input_files(
        tmp_path / "op1.mp4"
    )


def break_half_way(page, store, *statuses):
    """Half of the first PATCH arrives. It and the next requests get these statuses.

    Returns the list in which the offset of each PATCH is noted.
    """
    offsets, statuses = [], list(statuses)

    def answer(route):
        if route.request.method == "PATCH":
            offsets.append(int(route.request.headers["upload-offset"]))
            if len(offsets) == 1:
                half = {"content": DATA[:500], "headers": {"Upload-Offset": "0"}}
                ok(client_of(store).patch(route.request.url, **half))
        route.fulfill(status=statuses.pop(0), **HTML) if statuses else route.continue_()

    page.route("**/uploads/*", answer)
    return offsets


def assert_arrived(page, store):
    expect(page.get_by_role("status")).to_have_text("Uploaded 1 file.")
    assert Uploads(store.media_dir, 1).path(UploadKind.RECORDINGS, "op1.mp4").read_bytes() == DATA


def test_a_proxys_errors_during_a_restart_lose_no_byte(page, store, choose):
    offsets = break_half_way(page, store, 502, 503)
    choose()
    assert_arrived(page, store)
    assert offsets == [0, 500]


@pytest.mark.parametrize(("status", "told"), [(401, "sign in again"), (404, "Choose it again")])
def test_an_upload_that_was_refused_for_a_while_resumes_when_chosen_again(
    page, store, choose, status, told
):
    offsets = break_half_way(page, store, 502, status)
    choose()
    expect(page.get_by_role("alert")).to_contain_text(told)
    choose()
    assert_arrived(page, store)
    assert offsets == [0, 500]


def test_an_upload_that_the_server_has_forgotten_starts_again(page, store, choose):
    offsets = break_half_way(page, store, 403)
    choose()
    expect(page.get_by_role("alert")).to_be_visible()
    for path in store.media_dir.glob("studies/*/uploads/unfinished/*"):
        path.unlink()
    choose()
    assert_arrived(page, store)
    assert offsets == [0, 0]


def test_a_proxys_size_limit_is_named(page, choose):
    page.route("**/uploads/*", lambda route: route.fulfill(status=413, **HTML))
    choose()
    expect(page.get_by_role("alert")).to_contain_text("proxy in front of PhasePanel refuses large")
