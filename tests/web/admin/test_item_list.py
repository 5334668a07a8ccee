"""A list of items and a model's answers, sent from Chromium."""

from playwright.sync_api import expect

from tests.items.test_listed import PAGES, PANEL, TABLE, bring_in
from tests.support.installations import write_card
from tests.support.studies import add_study
from tests.web.admin.test_pages import signed_in


def test_a_list_and_a_models_answers_are_added_in_the_dashboard(browser, store, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    for number in (1, 2):
        write_card(videos / f"op{number}.mp4", hue=60 * number, seconds=30)
    bring_in(store, add_study(store, **PANEL), videos)

    def send(table, button):
        (tmp_path / "table.csv").write_text(table)
        page.get_by_label("Table (CSV or XLSX)").set_input_files(tmp_path / "table.csv")
        page.get_by_role("button", name=button).click()

    with signed_in(browser, store) as page:
        page.goto(PAGES)
        page.get_by_role("link", name="List the items").click()
        send(TABLE.replace("yes", "maybe"), "Add the items")
        expect(page.get_by_role("alert")).to_contain_text("row 2: 'maybe' is no option of safe")
        send(TABLE, "Add the items")
        expect(page.get_by_role("status")).to_contain_text("3 added")
        expect(page.get_by_role("button", name="Prepare items")).to_be_visible()
        page.get_by_role("button", name="Take off op2").click()
        expect(page.get_by_role("button", name="Take off")).to_have_count(2)

        page.get_by_role("link", name="Models").click()
        page.get_by_label("The model’s name").fill("mine")
        send("procedure,second,safe_answer\nop1,10,yes\nop1,20,yes", "Import the answers")
        expect(page.get_by_role("row", name="mine")).to_contain_text("safe 50.0%")
