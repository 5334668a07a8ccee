from playwright.sync_api import expect

from tests.analysis.test_panel import parts
from tests.exports.panels import add_run, records
from tests.support.commands import run
from tests.support.studies import add_study
from tests.web.admin.test_pages import signed_in


def test_an_imported_model_joins_the_panel_and_can_be_made_primary(browser, store, tmp_path):
    study = add_study(store, procedures=2)
    add_run(store, study, "resnet50")
    rows = (f"{p['item_id']},{p['phase']}\n" for p in records(store, study, "predictions"))
    (table := tmp_path / "answers.csv").write_text("item_id,answer\n" + "".join(rows))
    with signed_in(browser, store) as page:
        page.goto(f"/admin/studies/{study.slug}/runs")
        form = page.locator("form[data-table]")
        form.get_by_label("The model’s name").fill("ours")
        form.get_by_label("Table (CSV or XLSX)").set_input_files(table)
        form.get_by_role("button", name="Import the answers").click()
        expect(page.get_by_label("ours under snippet")).to_have_value("secondary")

        page.get_by_label("ours under frame").select_option("primary")
        page.get_by_role("button", name="Save the choice").click()
        expect(page.get_by_text("The plan has 9.")).to_be_visible()

        page.get_by_role("button", name="Add or name a model").click()
        dialog = page.get_by_role("dialog", name="Add or name a model")
        dialog.locator("[data-key=model]").fill("lstm10@dinov2")
        dialog.get_by_label("Your name for it").fill("dino")
        dialog.get_by_label("Under snippet").select_option("primary")
        dialog.get_by_role("button", name="Save the model").click()
        expect(page.get_by_text("The plan has 12.")).to_be_visible()

    listed = run(store, "runs", "choose", study.slug, "ours", "--off", "snippet").stdout
    assert "none yet" in listed
    assert parts(store, study) == {
        "resnet50": "primary off",
        "lstm10": "off primary",
        "ours": "primary off",
        "dino": "off primary",
    }
