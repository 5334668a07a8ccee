"""Each design beyond the paper's: set up in the dashboard, taken on a phone, and reported.

The recordings are real. The readers are scripts, and the lists' references and the imported
answers are made up.
"""

import csv
import json
import re
import zipfile
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.commands import Server
from tests.support.filmed import tiny_training
from tests.support.installations import PASSWORD, table
from tests.support.participants import BrowserParticipant, take_survey
from tests.support.researchers import follow_link
from tests.support.services import wait_until
from tests.web.survey.browsing import SCREENS
from tests.web.survey.test_assisted import end_washout
from tests.whole.test_from_the_browser import follow, press, review_flags

pytestmark = [pytest.mark.acceptance, pytest.mark.real_data, pytest.mark.usefixtures("long_waits")]

PROCEDURES = ("VID68", "VID70", "VID73", "VID74", "VID75")
CASES = [(name, second) for name in PROCEDURES for second in (500, 800)]
CRITERIA = ("two_structures", "triangle_cleared", "cystic_plate")


@pytest.fixture
def page(browser, store):
    """The dashboard of an empty installation, with its owner signed in."""
    with Server(store) as server, browser.new_page(**SCREENS["laptop"]) as page:
        link = wait_until(
            lambda: re.search(r"http\S+token=[\w-]+", server.log.read_text()), what="a link"
        )
        page.set_default_timeout(300_000)
        page.on("dialog", lambda dialog: dialog.accept())
        follow_link(page, link[0])
        page.get_by_label("Name").fill("Test owner")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Save and continue")
        yield page


@pytest.fixture
def phone(browser):
    with browser.new_page(**SCREENS["phone"]) as phone:
        yield phone


@pytest.fixture
def folder(real_data):
    return real_data / "cholecystectomy"


def create_study(page, preset, **sections):
    """Change the preset in the study file's form. A list has the changes to each of its entries."""
    press(page, "Create study")
    page.get_by_label("Title").fill("Cholecystectomy")
    page.get_by_label("Short name").fill("chole")
    page.get_by_label("Preset").select_option(preset)
    press(page, "Create study")
    follow(page, "Study file")
    for key, changes in sections.items():
        page.get_by_role("heading", name=key.capitalize(), exact=True).click()
        section = page.locator(f"details > fieldset > [data-key={key}]")
        if isinstance(changes, dict):
            fill(section, changes)
            continue
        entries = section.locator("> .entry")
        for number, values in enumerate(changes):
            if number == entries.count():
                section.locator("> [data-do=add]").click()
            fill(entries.nth(number), values)
    with page.expect_navigation():
        press(page, "Save changes")


def fill(section, values):
    for key, value in values.items():
        control = section.locator(f"[data-key={key}]")
        if isinstance(value, bool):
            control.set_checked(value)
        elif control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(str(value))


def add_recordings(page, folder, *, annotated):
    follow(page, "Add recordings")
    page.get_by_label("Choose files for recordings").set_input_files(
        sorted(folder.glob("videos/*"))
    )
    expect(page.get_by_role("status")).to_have_text("Uploaded 5 files.")
    if annotated:
        page.get_by_label("Choose files for annotations").set_input_files(
            folder / "annotations.csv"
        )
        expect(page.get_by_role("status")).to_have_text("Uploaded 1 file.")
    press(page, "Check")
    press(page, "Import")
    expect(page.locator("#findings")).to_contain_text("5 added")


def send_table(page, button, path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    page.get_by_label("Table (CSV or XLSX)").set_input_files(path)
    press(page, button)
    expect(page.locator("[data-table] [role=status]")).to_be_visible()


def import_model(page, path, rows):
    follow(page, "Models")
    page.get_by_label("The model’s name").fill("made_up")
    send_table(page, "Import the answers", path, rows)


def prepare(page):
    press(page, "Prepare items")
    review_flags(page)


def open_study(page):
    """Gives the participants' link."""
    page.get_by_label("This is the consent text").check()
    page.get_by_label("The stills and snippets show nothing").check()
    press(page, "Open the study")
    return page.get_by_label("Link", exact=True).input_value()


def read_over_http(link, readers):
    for _ in range(readers):
        with httpx2.Client(timeout=120) as client:
            take_survey(client, link)


def downloaded(page, link):
    with page.expect_download() as download:
        follow(page, link)
    return Path(download.value.path())


def close_and_report(page):
    """Gives the report's page, and the exported trials."""
    follow(page, "Overview")
    press(page, "Close the study")
    follow(page, "Go to the results")
    press(page, "Make the report")
    with zipfile.ZipFile(downloaded(page, "Download the report")) as report:
        assert json.loads(report.read("results.json"))
        text = report.read("report.html").decode()
    return text, table(downloaded(page, "trials as CSV").read_text("utf-8-sig"))


def given_by_a_reader(trials, answers):
    """Whether the trials have a reader with just these answers, whatever their order."""
    by_reader = {}
    for trial in trials:
        by_reader.setdefault(trial["reader"], []).append(trial["answer"])
    return sorted(map(str, answers)) in map(sorted, by_reader.values())


def test_a_trained_models_answer_after_the_readers_own(page, phone, folder, trunk_file):
    create_study(
        page,
        "assisted",
        sampling={"items": 3},
        conditions=[{"length_s": 1, "show_probability": True}],
        training=tiny_training(trunk_file) | {"folds": 2},
    )
    add_recordings(page, folder, annotated=True)
    prepare(page)
    follow(page, "Choose models")
    press(page, "Start training")
    expect(page.get_by_role("link", name="Go to the checklist")).to_be_visible(timeout=1_200_000)
    follow(page, "Go to the checklist")
    expect(page.get_by_text("readers see the answers of")).to_contain_text("lstm10")
    link = open_study(page)

    reader = BrowserParticipant(phone, link)
    reader.consent()
    reader.begin()
    suggestion = phone.locator("[data-prompt=phase] .told.shown .by-model")
    expect(suggestion).to_have_count(0)
    reader.answer()
    expect(suggestion).to_contain_text(re.compile(r"\d+%"))
    answers = reader.finish()
    assert ["second" in each for each in answers] == [False, True] * 3
    read_over_http(link, 4)

    report, trials = close_and_report(page)
    assert "The gain from assistance" in report
    assert given_by_a_reader(trials, [each["answer"] for each in answers])


def test_an_imported_models_answer_from_the_start(page, phone, folder, store, tmp_path):
    still = {"length_s": 0, "model": "made_up"}
    create_study(
        page,
        "assisted",
        conditions=[
            still | {"name": "alone", "assist": ""},
            still | {"name": "helped", "assist": "with"},
        ],
        design={"washout_days": 14, "procedures_per_reader": 2, "readers_per_procedure": 2},
    )
    add_recordings(page, folder, annotated=True)
    follow(page, "Recordings")
    follow(page, "List your own items")
    send_table(page, "Add the items", tmp_path / "items.csv", [("procedure", "second"), *CASES])
    prepare(page)
    rows = [(*case, "Clipping and cutting") for case in CASES]
    import_model(page, tmp_path / "model.csv", [("procedure", "second", "answer"), *rows])
    follow(page, "Go to the checklist")
    link = open_study(page)

    reader = BrowserParticipant(phone, link)
    reader.consent()
    reader.begin()
    suggestion = phone.locator("[data-prompt=phase] .told.shown .by-model")
    expect(suggestion).to_have_count(0)
    assert len(reader.finish()) == 4
    expect(phone.locator("#washout")).to_be_visible()
    end_washout(store)
    phone.goto(f"{reader.root}/go")
    phone.click("#start")
    expect(suggestion).to_contain_text("Clipping and cutting")
    answers = reader.finish()
    assert len(answers) == 8

    report, trials = close_and_report(page)
    assert "The gain from assistance" in report
    assert given_by_a_reader(trials, [each["answer"] for each in answers])


def test_an_expert_panel_on_recordings_without_annotations(page, phone, folder, tmp_path):
    added = [
        {"key": "inflammation", "kind": "scale", "label": "How inflamed is the gallbladder?"},
        {"key": "cue", "kind": "points", "label": "Tap what told you"},
    ]
    create_study(page, "cvs", conditions=[{"model": "made_up"}], prompts=[{}, {}, {}, *added])
    add_recordings(page, folder, annotated=False)
    follow(page, "List the items")
    # Only the first two criteria have references, and only on some items.
    references = [("yes", "no"), ("no", "no"), ("yes", "yes"), ("no", "yes"), ("", "")] * 2
    rows = [(*case, *known) for case, known in zip(CASES, references, strict=True)]
    columns = ("procedure", "second", *CRITERIA[:2])
    send_table(page, "Add the items", tmp_path / "items.csv", [columns, *rows])
    prepare(page)
    columns = ("procedure", "second", *(f"{key}_answer" for key in CRITERIA))
    rows = [(*case, "yes", "no", "no") for case in CASES]
    import_model(page, tmp_path / "model.csv", [columns, *rows])
    follow(page, "Go to the checklist")
    link = open_study(page)

    reader = BrowserParticipant(phone, link)
    reader.consent()
    answers = reader.finish()
    assert [each["values"].keys() for each in answers] == [{*CRITERIA, "inflammation", "cue"}] * 10
    read_over_http(link, 4)

    report, trials = close_and_report(page)
    assert "made_up" in report
    assert "How inflamed is the gallbladder?" in report
    first = [trial for trial in trials if trial["prompt"] == CRITERIA[0]]
    assert given_by_a_reader(first, [each["values"][CRITERIA[0]] for each in answers])
