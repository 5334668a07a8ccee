"""Bringing in a model's answers and features without a terminal."""

import numpy as np
from playwright.sync_api import expect

from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok
from tests.web.admin.test_pages import signed_in

# As published for Cholec80: every 25th frame with a phase's id, and no header.
FRAMES = "".join(f"{25 * second}\t{int(second >= 30)}\n" for second in range(60))
NAMES = "id,name\n0,Preparation\n1,Clipping and cutting\n"


def test_a_file_for_each_video_and_a_folder_of_features_are_imported(browser, filmed, tmp_path):
    (names := tmp_path / "names.csv").write_text(NAMES)
    files = [tmp_path / f"op{number}-phase.txt" for number in range(1, 5)]
    for number, file in enumerate(files, 1):
        file.write_text(FRAMES)
        np.save(tmp_path / f"op{number}.npy", np.full((61, 4), number))
    with signed_in(browser, filmed) as page:
        page.goto(f"{PAGES}/runs")
        form = page.locator("#import")
        form.get_by_label("The model’s name").fill("ours")
        form.get_by_label("Trunk").fill("ViT-B/16")
        form.get_by_label("Table (CSV or XLSX)").set_input_files(files)
        form.get_by_text("How to read it").click()
        form.get_by_label("Table of label names").set_input_files(names)
        form.get_by_label("Frames per second").fill("25")
        form.locator("[name=partial]").check()
        form.get_by_role("button", name="Import the answers").click()
        listed = page.locator("#runs tr", has_text="ours on ViT-B/16 (imported)")
        expect(listed).to_contain_text("100.0%")

        card = page.locator("#features")
        card.get_by_text("Import features").click()
        card.get_by_label("Folder on the server").fill(str(tmp_path))
        card.get_by_label("The encoder’s name").fill("A&B/16")
        card.get_by_role("button", name="Import the features").click()
        expect(card.get_by_role("status")).to_contain_text("One row more or less")
        page.locator("[name=features]").select_option("A&B/16")
        page.once("dialog", lambda dialog: dialog.accept())
        card.get_by_role("button", name="Delete").click()
        expect(page.locator("[name=features]")).to_have_count(0)


def test_problems_name_the_files_and_the_forms_fields_and_store_nothing(filmed):
    client = client_of(filmed)

    def refusal(*files, **fields):
        sent = [("files", file) for file in files]
        reply = client.post(f"{API}/runs/imports/files", data={"name": "m"} | fields, files=sent)
        assert reply.is_client_error
        return reply.json()["detail"]

    assert refusal(("op1.txt", "0\tLunch\nsoon\tLunch\n"), ("op2.txt", FRAMES)).count("/") == 0
    assert "Table of label names" in refusal(("op1.txt", FRAMES), fps="25")
    assert "Two files are called op1.txt" in refusal(("a/op1.txt", FRAMES), ("b/op1.txt", FRAMES))
    assert "cannot be a file's name" in refusal(("..", FRAMES))
    assert "no frame rate" in refusal(("op1.txt", FRAMES), fps="fast")
    assert ok(client.get(f"{API}/runs"))["total"] == 1
