"""Each language from consent to score on a small phone, and switching on the way, in Chromium."""

import os
import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.studies.languages.catalogues import MODEL_TRANSLATED
from phasepanel.studies.languages.phrases import forms_of
from phasepanel.studies.languages.texts import StudyTexts
from phasepanel.studies.links import survey_path
from phasepanel.studies.models import Allocation, Study
from phasepanel.survey.models import Feedback, Participant
from tests.support.participants import BrowserParticipant
from tests.support.studies import definition
from tests.survey.readers import change, rows
from tests.web.survey.browsing import SCREENS, on_a_laptop, on_a_phone
from tests.web.survey.multilingual import pseudo_arabic
from tests.web.survey.test_pages import OUT_OF_REACH, VIDEO_ONLY, check

PHONES = {320: 568, 390: 720}
QUICK = (("ja", 320), ("ar", 320))
# All that a reader or a screen reader can meet on the page, in closed dialogs too.
WORDS = """() => {
    const page = document.documentElement.cloneNode(true);
    page.querySelectorAll("script, kbd, [translate=no]").forEach(part => part.remove());
    const walker = document.createTreeWalker(page, NodeFilter.SHOW_TEXT), found = [];
    while (walker.nextNode()) found.push(walker.currentNode.data.replace(/<[^>]+>/g, ""));
    const names = ["aria-label", "alt", "title", "data-required", "data-name", "data-failed"];
    for (const name of names)
        page.querySelectorAll(`[${name}]`).forEach(part => found.push(part.getAttribute(name)));
    return found.map(text => text.trim()).filter(Boolean);
}"""
# The text of each visible part that sticks out of the window, or out of a box around it.
CUT_OFF = """() => {
    const root = document.querySelector("dialog[open]") ?? document.body, found = [];
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode()) {
        const text = walker.currentNode, parent = text.parentElement;
        const isHidden = parent.closest(".visually-hidden, .asking #offline, textarea, select");
        if (!text.data.trim() || isHidden || !parent.checkVisibility()) continue;
        range.selectNode(text);
        const { left, right, bottom } = range.getBoundingClientRect();
        const box = parent.closest(".choice, .button, .card, .place, .over, .masthead > *, body");
        const edge = box.getBoundingClientRect();
        const isBelow = !box.matches("body, dialog") && bottom > edge.bottom + 3;
        if (left < edge.left - 1 || right > edge.right + 1 || isBelow) found.push(text.data);
    }
    return found;
}"""


class Speaker(BrowserParticipant):
    """Finds the buttons by their place, since it cannot read them."""

    def agree(self):
        self.fill_form()
        self.page.get_by_role("checkbox").check()
        self.page.click("#consent button")
        self.page.wait_for_selector("#begin")

    def switch(self, language):
        menu = self.page.locator("dialog[open] .languages, #visit .languages").last
        menu.locator("summary").click()
        menu.locator(f"[hreflang={language}]").click()
        self.page.wait_for_selector(f"html[lang={language}]")
        self.page.wait_for_load_state()


def speaker(ward, language, screen):
    device = ward.browser.new_context(**screen, locale=language)
    device.on("weberror", lambda problem: ward.errors.append(problem.error))
    ward.devices.append(device)
    reader = Speaker(device.new_page(), ward.url + survey_path(ward.study))
    reader.page.goto(reader.link)
    return reader


def open_in(ward, language, **changes):
    own = pseudo_arabic(definition("rapn", **changes)) if language == "ar" else {}
    ward.open_study(languages=["en", language], translations={language: own}, **changes)


def english_in(page, study, language):
    """In another script, any Latin word. Otherwise, any English text that has a translation."""
    found = page.evaluate(WORDS)
    if language in ("ja", "ar"):
        latin = re.compile(r"\b(?!IP|JavaScript|Enter)[A-Za-z]{2,}", re.ASCII)
        return [text for text in found if latin.search(text)]
    english = [
        re.sub(r"\\\{\w+\\\}", ".+", re.escape(form))
        for text in StudyTexts(study.definition, study.wording).shown(language).values()
        for form in forms_of(text.source.message).values()
        if form not in forms_of(text.message).values() or text.is_lacking
    ]
    return [text for text in found if re.fullmatch("|".join(english), text)]


@on_a_phone
@pytest.mark.parametrize(
    ("language", "width"),
    [
        pytest.param(*case, marks=() if case in QUICK else pytest.mark.acceptance)
        for case in ((k, width) for k in (*MODEL_TRANSLATED, "ar") for width in PHONES)
    ],
)
def test_from_consent_to_score_with_no_english_and_nothing_cut_off(ward, language, width):
    design = {"practice_items": 1, "cannot_tell": True, "review": True}
    open_in(ward, language, sampling={"items": 1}, design=design)
    screen = SCREENS["phone"] | {"viewport": {"width": width, "height": PHONES[width]}}
    reader = speaker(ward, language, screen)
    page, faults = reader.page, []

    def look(selector, name):
        check(page, selector)
        if folder := os.environ.get("PHASEPANEL_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{language}-{width}-{name}.png", full_page=True)
        # A snippet's progress bar lies over the edge of its picture.
        out_of_reach = [part for part in page.evaluate(OUT_OF_REACH, 24) if part != "picture"]
        out_of_reach *= name.startswith("question")
        found = english_in(page, ward.study, language) + page.evaluate(CUT_OFF) + out_of_reach
        faults.extend((name, text) for text in found)

    page.click(".languages summary")
    look("#consent", "consent")
    assert page.get_attribute("html", "dir") == ("rtl" if language == "ar" else "ltr")
    page.click("#consent button")
    told = page.locator("#consent [type=radio]").first.evaluate("box => box.validationMessage")
    assert told == page.get_attribute("#visit", "data-required")
    reader.agree()
    look("#begin", "phases")
    page.click("#begin button")
    look("#start", "intro")
    page.click("#start")
    reader.shown()
    page.click("#next")
    faults += [("hint", text) for text in page.evaluate(CUT_OFF)]
    reader.pick()
    page.click("#next")
    look(".annotated", "question-verdict")
    page.click("#next")
    look("#go-on", "practised")
    page.click("#go-on")
    look("[data-state=shown]", "question-still")
    page.click("#quiz [data-opens=pause]")
    look("dialog[open]", "pause")
    page.keyboard.press("Escape")
    reader.answer()
    look("#feedback", "feedback")
    reader.feedback()
    page.click("#start")
    reader.shown()
    page.context.set_offline(True)
    reader.answer()
    expect(page.locator(".place .offline")).to_be_visible()
    look("#stage", "question-offline")
    page.context.set_offline(False)
    page.click("#next")
    reader.finish()
    look("#scores", "score")
    page.click("a[href$=review]")
    look(".thumbnail img", "review")
    page.goto(f"{reader.root}/withdraw")
    look("h1", "withdraw")

    assert not faults, faults
    ward.assert_stored(reader.answers)
    assert rows(ward.store, select(Participant.language)) == [language]


@on_a_phone
def test_switching_loses_no_form_no_answer_and_no_time(ward):
    ward.open_study(items=2, languages=["en", "de", "fr"], **VIDEO_ONLY)
    reader = speaker(ward, "de", SCREENS["phone"])
    page = reader.page
    page.get_by_label("Fellow").check()
    reader.switch("fr")
    expect(page.get_by_label("Chef(fe) de clinique")).to_be_checked()
    assert "lang=" not in page.url
    reader.agree()
    reader.begin()

    reader.pick()
    page.wait_for_timeout(2500)
    page.click("#quiz [data-opens=pause]")
    page.context.set_offline(True)
    page.click("#pause summary")
    page.click("#pause [hreflang=de]")
    expect(page.locator("#offline-form")).to_be_visible()
    page.context.set_offline(False)
    page.click("#pause summary")
    reader.switch("de")
    assert reader.shown() == reader.answers[0]["question"]
    expect(page.locator("#place")).to_have_text("Frage 1 von 2")
    page.click("#next")
    reader.answer()

    page.fill("[name=landmarks]", "die Niere")
    page.get_by_label("Ja", exact=True).check()
    page.check("[name=difficulty][value='4']")
    reader.switch("en")
    assert {"Finish", "Pause or leave"} <= {*english_in(page, ward.study, "de")}
    page.click("#feedback > button")
    page.wait_for_selector("#scores")
    ward.assert_stored(reader.answers)
    assert ward.responses(2)[reader.answers[0]["question"]].response_ms > 2500
    given = select(Feedback).filter_by(difficulty=4, length_sufficient=True, landmarks="die Niere")
    assert len(rows(ward.store, given)) == 1
    assert rows(ward.store, select(Participant.language)) == ["fr"]


@on_a_laptop
def test_right_to_left_mirrors_the_page_and_the_keys_but_not_the_picture(ward):
    open_in(ward, "ar", sampling={"items": 2})
    reader = speaker(ward, "ar", SCREENS["laptop"])
    page = reader.page
    reader.agree()
    reader.begin()
    assert page.locator("#answer").bounding_box()["x"] < page.locator("#stage").bounding_box()["x"]
    page.keyboard.press("3")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[name=confidence][value='4']")).to_be_checked()
    page.dispatch_event("body", "keydown", {"key": "ؤ", "code": "KeyC"})  # An Arabic keyboard.
    expect(page.locator("[name=phase][data-key=C]")).to_be_checked()
    page.click("#look-again")
    assert page.locator("#picture").evaluate("picture => picture.scrollLeft") > 0


@on_a_laptop
def test_rule_7_a_study_that_the_first_release_froze_takes_an_answer_before_the_end(ward):
    ward.open_study(items=2, **VIDEO_ONLY)
    change(ward.store, Study, allocation=Allocation.FULLEST_FIRST)
    reader = ward.visitor()
    reader.page.add_init_script("addEventListener('play', e => (e.target.loop = true), true)")
    reader.consent()
    reader.begin()
    assert "played to its end" not in reader.page.text_content("#intro")
    reader.pick()
    reader.page.click("#next")
    ward.assert_stored(reader.answers)
