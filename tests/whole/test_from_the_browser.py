"""From an empty installation to a downloaded report, with no command after `serve`."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.commands import Server
from tests.support.filmed import tiny_training
from tests.support.participants import take_survey_in_browser
from tests.support.researchers import follow_link
from tests.support.services import wait_until
from tests.whole.footage import footage


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def create_study(page, training):
    page.get_by_label("Name").fill("Test owner")
    page.get_by_label("Password").fill("a long test password")
    press(page, "Save and continue")
    press(page, "Create study")
    page.get_by_label("Title").fill("Cholecystectomy")
    page.get_by_label("Short name").fill("chole")
    page.get_by_label("Preset").select_option("cholec80")
    press(page, "Create study")
    follow(page, "Study file")
    page.get_by_role("heading", name="Training").click()
    for key, value in training.items():
        control = page.locator(f"[data-key=training] [data-key={key}]")
        control.select_option(value) if key == "recipe" else control.fill(str(value))
    with page.expect_navigation():
        press(page, "Save changes")


def add_recordings(page, folder, tmp_path):
    table = tmp_path / "annotations.csv"
    table.write_text((folder / "annotations.csv").read_text().replace("Preparation", "Prep"))
    follow(page, "Add recordings")
    videos = sorted(folder.glob("videos/*"))
    page.get_by_label("Choose files for recordings").set_input_files(videos)
    expect(page.get_by_role("status")).to_have_text(f"Uploaded {len(videos)} files.")
    page.get_by_label("Choose files for annotations").set_input_files(table)
    expect(page.get_by_role("status")).to_have_text("Uploaded 1 file.")
    press(page, "Check")
    page.locator("[data-label=Prep]").select_option("Preparation")
    press(page, "Save and check again")
    press(page, "Import")
    expect(page.locator("#findings")).to_contain_text(f"{len(videos)} added")
    press(page, "Prepare items")


def review_flags(page):
    """Nothing in this footage identifies anyone, so whatever is flagged is fine."""
    after_screening = re.compile("Review the flags|Choose models|Go to the checklist")
    page.get_by_role("link", name=after_screening).wait_for()
    page.get_by_role("link", name="Screening", exact=True).click()
    while not page.get_by_text("No flag is open").is_visible():
        page.wait_for_timeout(500)
        page.keyboard.press("f")


def run_whole_study(page, phone, owners_link, folder, training, tmp_path):
    """`page` is the researcher's and `phone` a participant's. `folder` has the footage."""
    page.set_default_timeout(300_000)
    page.on("dialog", lambda dialog: dialog.accept())
    follow_link(page, owners_link)
    create_study(page, training)
    add_recordings(page, folder, tmp_path)
    review_flags(page)

    follow(page, "Go to the checklist")
    page.get_by_label("This is the consent text").check()
    page.get_by_label("The stills and snippets show nothing").check()
    press(page, "Open the study")
    link = page.get_by_label("Link", exact=True).input_value()
    follow(page, "Choose models")
    press(page, "Start training")
    answers = take_survey_in_browser(phone, link)
    expect(page.get_by_role("link", name="Watch recruitment")).to_be_visible(timeout=1_200_000)

    follow(page, "Overview")
    press(page, "Close the study")
    follow(page, "Go to the results")
    press(page, "Make the report")
    with page.expect_download() as download:
        follow(page, "Download the report")
    with zipfile.ZipFile(download.value.path()) as report:
        assert {"report.html", "results.json", "methods.txt"} <= set(report.namelist())
        assert "checklists/cherries.md" in report.namelist()
        assert "lstm10" in json.dumps(json.loads(report.read("results.json")))
    follow(page, "Participants")
    expect(page.get_by_role("cell", name=f"{len(answers)} of 34")).to_be_visible()
    assert len(answers) == 34


@pytest.mark.usefixtures("long_waits")
@pytest.mark.parametrize(
    "video",
    ["synthetic", pytest.param("real", marks=[pytest.mark.real_data, pytest.mark.acceptance])],
)
def test_a_whole_study_from_the_dashboard(request, video, browser, store, trunk_file, tmp_path):
    with Server(store) as server, browser.new_page() as page, browser.new_page() as phone:
        found = wait_until(
            lambda: re.search(r"http\S+token=[\w-]+", server.log.read_text()), what="a link"
        )
        folder = footage(request, video, synthetic_procedures=2)
        training = tiny_training(trunk_file) | {"folds": len(list(folder.glob("videos/*")))}
        run_whole_study(page, phone, found[0], folder, training, tmp_path)
