import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.survey.models import Feedback, Participant
from tests.survey.readers import rows
from tests.web.survey.browsing import SCREENS

VIDEO_ONLY = {"conditions": [{"name": "snippet", "length_s": 10}]}
LOW_POWER = """
    const play = HTMLMediaElement.prototype.play;
    HTMLMediaElement.prototype.play = function () {
        const isTap = window.event?.type === "click" && window.event.target.closest("#stage");
        return isTap ? play.call(this) : Promise.reject(new DOMException("", "NotAllowedError"));
    };
"""


def check(page, selector):
    page.wait_for_selector(selector)
    assert "built-in method" not in page.content()  # What Jinja makes of `words.keys`.
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_axe_finds_nothing_on_any_page(ward):
    ward.open_study(
        items=2,
        procedures=2,
        synthetic_video=True,
        design={"practice_items": 1, "cannot_tell": True, "review": True},
        texts={"contact": "The study team", "results_url": "https://example.org"},
        feedback=[
            {"key": "why", "label": "Why?"},
            {"key": "where", "label": "Where?", "options": ["Here", "There"], "required": False},
        ],
    )
    reader = ward.visitor()
    page = reader.page
    page.goto(reader.link)
    check(page, "#consent")
    reader.consent()
    check(page, "#begin")
    page.click("#begin button")
    check(page, "#start")
    page.click("#start")
    reader.pick()
    page.click("#next")
    check(page, ".annotated")
    page.click("#next")
    check(page, "[data-state=shown]")
    for opens, closes in (("Phases", "Close"), ("Pause", "Continue")):
        reader.click(opens)
        check(page, "dialog[open]")
        reader.click(closes)
    page.evaluate("document.getElementById('idle').showModal()")
    check(page, "#idle")
    reader.click("Continue")
    reader.answer()
    reader.shown()
    page.context.set_offline(True)
    reader.answer()
    check(page, "#saving")
    page.context.set_offline(False)
    check(page, "#feedback")
    page.route("**/stimuli/*", lambda route: route.abort())
    reader.feedback()
    page.click("#start")
    page.click("#retry")
    check(page, "#skip")
    page.unroute_all()
    check(page, "[data-state=shown]")
    reader.finish()
    check(page, "#scores")
    own = {"why": "clips and the liver", "where": "Here"}
    assert rows(ward.store, select(Feedback.answers)) == [own, own]
    reader.click("Review your answers")
    check(page, ".thumbnail img")
    page.locator(".thumbnail").last.scroll_into_view_if_needed()
    page.wait_for_selector(".thumbnail video")

    turned_away = ward.visitor()
    turned_away.page.goto(reader.link)
    check(turned_away.page, "text=the study is full")
    for address in (reader.link, f"{reader.root}/resume", f"{reader.root}/withdraw"):
        page.goto(address)
        check(page, "h1")
    reader.click("Withdraw and delete my answers")
    check(page, "text=You have withdrawn")
    assert rows(ward.store, select(Participant.status)) == ["withdrawn"]


def test_the_question_fits_the_screen_and_zooms(ward):
    reader = ward.reader(design={"cannot_tell": True})
    page = reader.page
    expect(page.locator("input:checked")).to_have_count(0)
    expect(page.locator("#time-left")).to_have_text("about 30 min left")
    options = page.locator("#phases .choice")
    expect(page.get_by_text("Scroll for all 15")).to_be_visible(visible=ward.screen == "phone")
    if ward.screen == "phone":
        options.last.click()
    for each in options.all() if ward.screen == "laptop" else [options.last]:
        expect(each).to_be_in_viewport(ratio=0.99)
    for selector in ("#picture img", "#confidence", "#next"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    width = page.locator("#picture img").bounding_box()["width"]
    assert width > 0.7 * SCREENS[ward.screen]["viewport"]["width"]
    page.dblclick("#picture")
    assert page.locator("#picture img").bounding_box()["width"] > 2 * width


@pytest.mark.parametrize("ward", ["phone"], indirect=True)
def test_a_phone_on_its_side_shows_several_phases_clear_of_its_notch(ward):
    page = ward.reader().page
    page.set_viewport_size({"width": 844, "height": 340})
    insets = {"left": 47, "right": 47, "bottom": 21}
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setSafeAreaInsetsOverride", {"insets": insets})
    expect(page.locator("#phases .choice").nth(2)).to_be_in_viewport(ratio=0.99)
    for selector in ("#place", "#picture", "#phases", "#next"):
        box = page.locator(selector).bounding_box()
        assert 47 <= box["x"] <= 844 - 47 - box["width"]


@pytest.mark.parametrize("ward", ["laptop"], indirect=True)
def test_the_keyboard_alone(ward):
    reader = ward.reader(design={"cannot_tell": True})
    page, first = reader.page, reader.shown()
    for key, hint in (("Enter", "Choose a phase"), ("c", ""), ("Enter", "how confident")):
        page.keyboard.press(key)
        expect(page.locator("#message")).to_contain_text(hint)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("The main renal artery")
    for key in ("a", "Escape", "4", "Enter"):
        page.keyboard.press(key)
    second = reader.shown()
    for key in ("0", "Enter"):
        page.keyboard.press(key)
    stored = ward.responses(2)
    assert ward.answers_to(first) == {"phase": "General Hilar Control", "confidence": "4"}
    assert stored[second].outcome == "cannot_tell"


def test_the_next_stimulus_is_there_before_it_is_needed(ward):
    count_blobs = """const create = URL.createObjectURL;
        let count = 0;
        URL.createObjectURL = (blob) => ((document.body.dataset.blobs = ++count), create(blob));"""
    reader = ward.reader(items=3, script=count_blobs)
    expect(reader.page.locator("body")).to_have_attribute("data-blobs", "3")
    reader.page.context.set_offline(True)
    for _ in range(3):
        reader.answer()
    assert len({answer["question"] for answer in reader.answers}) == 3


def test_a_refused_autoplay_waits_for_a_tap_and_replays_are_counted(ward):
    ward.open_study(**VIDEO_ONLY)
    reader = ward.visitor()
    page = reader.page
    page.add_init_script(LOW_POWER)
    page.clock.install()
    reader.consent()
    page.click("#begin button")
    page.click("#start")
    check(page, "#play")
    page.clock.fast_forward("10:00")
    reader.click("Play")
    video = page.locator("video")
    for attribute in ("muted", "playsinline"):
        expect(video).to_have_attribute(attribute, "")
    for _ in range(2):
        expect(video).to_have_js_property("ended", True)
        page.dblclick("#look-again")
    reader.answer()
    [response] = ward.responses(1).values()
    assert response.replays == 2
    assert response.response_ms < 10 * 60_000
