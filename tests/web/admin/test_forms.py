"""What only a browser shows: forms that claim nothing false, and name fields by their labels."""

from playwright.sync_api import expect

from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study
from tests.web.admin.test_mishaps import press
from tests.web.admin.test_pages import signed_in


def test_the_study_form_stores_what_it_shows_and_asks_before_discarding(browser, store):
    add_study(store, procedures=1)
    client = client_of(store)
    before = ok(client.get(f"{API}/definition"))
    with signed_in(browser, store) as page:
        page.goto(f"{PAGES}/file")
        alert, seed = page.get_by_role("alert"), page.get_by_label("Seed").first
        seed.fill("")
        seed.press_sequentially("10-15")
        press(page, "Save changes")
        expect(alert).to_have_text("Seed: give one number, such as 10.")
        seed.fill("2")

        page.get_by_role("heading", name="Phases", exact=True).click()
        phases = page.locator("[data-key=phases] .entry")
        phases.nth(1).get_by_label("Name").first.fill("")
        page.get_by_role("heading", name="Phases", exact=True).click()
        press(page, "Save changes")
        expect(alert).to_have_text("Phases → Entry 2 → Name: fill this in.")
        expect(phases.nth(1).get_by_label("Name").first).to_be_focused()
        assert ok(client.get(f"{API}/definition")) == before

        phases.nth(1).get_by_label("Name").first.fill(before["phases"][1]["name"])
        asked = []
        page.on("dialog", lambda dialog: asked.append(dialog.message))
        with page.expect_navigation():
            press(page, "Save changes")
        (question,) = asked
        assert question.startswith("This discards 17 of the prepared items")

        page.get_by_role("heading", name="Phases", exact=True).click()
        phases.nth(0).get_by_label("Description").first.fill("Of the first")
        phases.nth(1).get_by_role("button", name="Move up").click()
        expect(page.locator("#saved")).to_be_hidden()
        page.goto(PAGES)
        page.go_back()
        expect(page.locator("#saved")).to_have_count(0)
        shown = phases.locator("[data-key=description]").evaluate_all("e => e.map(e => e.value)")
    assert shown == [one["description"] for one in ok(client.get(f"{API}/definition"))["phases"]]


def test_the_study_form_sets_up_prompts_assistance_and_a_panel(browser, store):
    add_study(store)
    client = client_of(store)

    def saved():
        with page.expect_navigation():
            press(page, "Save changes")
        for section in ("Prompts", "Conditions", "Design"):
            page.get_by_role("heading", name=section, exact=True).click()
        return ok(client.get(f"{API}/definition"))

    with signed_in(browser, store) as page:
        page.goto(f"{PAGES}/file")
        assert saved()["conditions"][0]["assist"] is None
        press(page, "Add to Prompts")
        prompt = page.locator("[data-key=prompts] .entry")
        snippet = page.locator("[data-key=conditions] .entry").last
        for key, text in {"key": "grade", "label": "Grade", "options": "Low\nHigh"}.items():
            prompt.locator(f"[data-key={key}]").fill(text)
        expect(prompt.locator("[data-key=highest]")).to_be_hidden()
        prompt.locator("[data-key=kind]").select_option("scale")
        expect(prompt.locator("[data-key=options]")).to_be_hidden()
        prompt.locator("[data-key=highest]").fill("7")
        snippet.locator("[data-key=assist]").select_option("after")
        snippet.locator("[data-key=show_probability]").check()
        page.locator("[data-key=procedures_per_reader]").fill("All")
        stored = saved()
        assert (stored["prompts"][0]["highest"], stored["prompts"][0]["options"]) == (7, [])
        assert stored["conditions"][1]["show_probability"]
        assert stored["design"]["procedures_per_reader"] == "all"

        snippet.locator("[data-key=assist]").select_option("")
        page.locator("[data-key=procedures_per_reader]").fill("3")
        stored = saved()
    assert (stored["conditions"][1]["assist"], stored["design"]["procedures_per_reader"]) == (
        None,
        3,
    )


def test_a_new_secret_is_listed_and_not_yet_copied_and_enter_opens_no_study(browser, store):
    add_study(store, procedures=1)
    client = client_of(store)
    with signed_in(browser, store) as page:
        page.context.grant_permissions(["clipboard-write"])
        page.clock.install()
        page.goto(f"{PAGES}/team")
        page.clock.pause_at("2100-01-01")
        for role in ("viewer", "editor"):
            page.get_by_role("combobox").select_option(role)
            press(page, "Make a link")
            expect(page.locator("#researchers")).to_contain_text(role.capitalize())
            expect(page.locator(".secret")).to_contain_text(f"a new {role}")
            press(page, "Copy")
            expect(page.locator(".secret button")).to_have_text("Copied")

        page.goto("/admin/account")
        page.get_by_label("What it is for").fill("Script")
        press(page, "Make token")
        expect(page.locator("#tokens")).to_contain_text("Script")
        expect(page.get_by_label("What it is for")).to_be_empty()

        page.goto(f"{PAGES}/checklist")
        for box in page.get_by_role("checkbox").all():
            box.check()
        box.press("Enter")
        with page.expect_navigation():
            press(page, "Start a pilot first")
    assert ok(client.get(API))["status"] == "pilot"


def test_an_uploaded_study_file_that_is_not_unicode_is_pointed_out(browser, store):
    add_study(store, title="Préparation")
    text = client_of(store).get(f"{API}/file").text
    with signed_in(browser, store) as page:
        page.goto(f"{PAGES}/file")
        for encoding, notices in (("cp1252", 1), ("utf-16", 0)):
            press(page, "Upload a file")
            file = {"name": "a.toml", "mimeType": "text/plain", "buffer": text.encode(encoding)}
            page.get_by_label("A study file in TOML").set_input_files(file)
            with page.expect_navigation():
                page.get_by_role("dialog").locator(".primary").click()
            expect(page.locator("#saved")).to_be_visible()
            expect(page.get_by_text("it was read as Windows-1252")).to_have_count(notices)
