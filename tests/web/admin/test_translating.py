"""Adding and translating a language in the dashboard, in Chromium."""

from playwright.sync_api import expect

from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study
from tests.web.admin.test_pages import faults_of, signed_in


def test_a_researcher_adds_a_language_and_keeps_its_consent_current(browser, store):
    add_study(store, procedures=1, texts={"consent": "I agree."})
    client = client_of(store)

    def stored():
        return ok(client.get(f"{API}/definition"))

    with signed_in(browser, store) as page:

        def text(key):
            return page.locator(f'[id="{key}"]')

        def save():
            page.get_by_role("button", name="Save changes").click()

        page.goto(f"{PAGES}/languages")
        page.get_by_role("button", name="Offer German").click()
        german = page.locator("#study-languages li", has_text="German")
        expect(german).to_contain_text("Model-translated")
        expect(german).to_contain_text("Consent not translated")
        german.get_by_role("link", name="Translate").click()
        expect(text("texts.consent")).to_contain_text("I agree.")
        text("texts.consent").locator("textarea").fill("Ich stimme zu.")
        page.get_by_text("First page", exact=True).click()
        text("wording.consent.questions").get_by_label("For 1").fill("Eine Frage")
        several = text("wording.consent.questions").get_by_label("For 2")
        several.fill("Fragen")
        save()
        expect(page.get_by_role("alert")).to_contain_text("keep the placeholder {count}")
        several.fill("{count} Fragen")
        save()
        expect(page.locator("#saved")).to_be_visible()
        assert stored()["translations"] == {
            "de": {
                "texts.consent": "Ich stimme zu.",
                "wording.consent.questions": {"one": "Eine Frage", "other": "{count} Fragen"},
            }
        }

        page.goto(f"{PAGES}/file")
        page.locator("textarea[data-key=consent]").fill("I fully agree.")
        save()
        expect(page.locator("#saved")).to_be_visible()
        assert faults_of(page, f"{PAGES}/checklist") == []
        page.locator("#languages").get_by_role("link", name="texts.consent").click()
        expect(text("texts.consent")).to_contain_text("It was translated from: I agree.")
        page.get_by_label("This translation still fits").check()
        save()
        expect(page.locator("#saved")).to_be_visible()
        assert (stored()["languages"], stored()["translated_from"]) == (["en", "de"], {})

        page.goto(f"{PAGES}/languages")
        page.get_by_label("Another language").select_option("Arabic")
        page.get_by_role("button", name="Start translating").click()
        expect(text("texts.consent").locator("textarea")).to_have_attribute("dir", "rtl")
        assert faults_of(page, page.url) == []
