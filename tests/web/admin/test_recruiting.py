"""From making links in the dashboard to a finished reader, in Chromium."""

import csv

from playwright.sync_api import expect

from tests.support.participants import BrowserParticipant, write_stimuli
from tests.support.researchers import follow_link, owners_link
from tests.support.studies import add_study
from tests.web.admin.test_pages import faults_of
from tests.web.survey.browsing import SCREENS, serving

PAGES = "/admin/studies/cholec80"
SIDEWAYS = "tables => tables.filter(table => table.scrollWidth > table.clientWidth).length"


def test_from_making_links_to_a_finished_reader(store, browser):
    add_study(
        store, procedures=3, status="open", sampling={"items": 1}, access={"link": "personal"}
    )
    write_stimuli(store)
    with (
        serving(store) as url,
        browser.new_context(base_url=url, viewport={"width": 390, "height": 800}) as office,
        browser.new_context(**SCREENS["phone"]) as phone,
    ):
        page = office.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        follow_link(page, url + "/admin" + owners_link(store).partition("/admin")[2])
        page.goto(f"{PAGES}/targets")
        page.get_by_role("spinbutton", name="Medical Students").fill("1")
        page.get_by_role("button", name="Save the quotas").click()
        expect(page.get_by_text("0 of 1")).to_be_visible()

        page.get_by_role("link", name="Personal links").click()
        page.get_by_label("How many").fill("3")
        page.get_by_label("For the group").select_option("Medical Students")
        page.get_by_role("button", name="Make links").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download as CSV").click()
        first, second, third = csv.DictReader(download.value.path().read_text().splitlines())
        with page.expect_popup() as sheet:
            page.get_by_role("link", name="Print QR codes").click()
        expect(sheet.value.locator("section code")).to_have_text(
            [row["link"] for row in (first, second, third)]
        )
        with page.expect_navigation():
            page.get_by_role("button", name=f"Revoke {third['invitation_id']}").click()

        # Loading a page and running its scripts is not opening it. A key or a touch is.
        window = phone.new_page()
        window.goto(second["link"])
        assert (
            page.request.get("/api/v1/studies/cholec80/links?state=unopened").json()["total"] == 2
        )
        with window.expect_response("**/opened"):
            window.keyboard.press("Tab")
        reader = BrowserParticipant(window, first["link"])
        reader.consent()
        assert len(reader.finish()) == 2

        with page.expect_navigation():
            page.get_by_label("Show").select_option("unfinished")
        expect(page.locator("tbody th")).to_have_text([second["invitation_id"]])
        page.get_by_role("link", name="Progress").click()
        expect(page.locator("#funnel .total td")).to_have_text(
            ["2", "2", "1", "1", "1", "1", "100.0%", "50.0%", "100.0%"]
        )
        for path in ("/participants", "/targets", "/links"):
            assert faults_of(page, PAGES + path) == []
            assert page.locator(".table").evaluate_all(SIDEWAYS) == 0, path
