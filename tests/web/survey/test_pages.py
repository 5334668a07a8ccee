import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.survey.models import Feedback, Participant
from tests.survey.readers import rows
from tests.web.survey.browsing import SCREENS, on_a_laptop, on_a_phone

VIDEO_ONLY = {"conditions": [{"name": "snippet", "length_s": 10}]}
LOW_POWER = """
    const play = HTMLMediaElement.prototype.play;
    HTMLMediaElement.prototype.play = function () {
        const isTap = window.event?.type === "click" && window.event.target.closest("#stage");
        return isTap ? play.call(this) : Promise.reject(new DOMException("", "NotAllowedError"));
    };
"""
PHONES = [(320, 568), (375, 667), (390, 720)]
# The text of each part of the question that is cut off or covered, or is a target under this size.
OUT_OF_REACH = """least => [...document.querySelectorAll(
    "#quiz :is(.choice, .button, #picture, #place, #phase-title, #verdict)"
)].filter(part => part.checkVisibility({ visibilityProperty: true })).filter(part => {
    const { left, right, top, bottom, width, height } = part.getBoundingClientRect();
    const edges = [[left + 3, top + height / 2], [right - 3, top + height / 2],
        [left + width / 2, top + 2], [left + width / 2, bottom - 4]];
    const isSmall = part.matches(".choice, .button") && Math.min(width, height) < least;
    return isSmall || part.scrollWidth > part.clientWidth + 1
        || edges.some(([x, y]) => !part.contains(document.elementFromPoint(x, y)));
}).map(part => part.textContent.trim() || part.id)"""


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
    check(page, "text=The practice is over")
    reader.click("Start the questions")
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
    reader.click("End the review")
    check(page, "#end-review")
    assert rows(ward.store, select(Participant.review_ended_at)) == [None]
    reader.click("Yes, end it")
    page.wait_for_selector("#scores")
    expect(page.get_by_text("Review your answers")).to_have_count(0)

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
    assert page.evaluate(OUT_OF_REACH, 24) == []
    expect(page.get_by_text("Scroll for all 15")).to_be_hidden()
    width = page.locator("#picture img").bounding_box()["width"]
    assert width > 0.7 * SCREENS[ward.screen]["viewport"]["width"]
    page.dblclick("#picture")
    assert page.locator("#picture img").bounding_box()["width"] > 2 * width


@on_a_phone
@pytest.mark.parametrize("preset", ["rapn", "cholec80"])
def test_a_phone_shows_every_phase_and_the_picture_upright_and_sideways(ward, preset):
    design = {"cannot_tell": True, "practice_items": 1}
    reader = ward.reader(preset=preset, design=design, synthetic_video=True)
    page = reader.page
    for has_verdict in (False, True):
        if has_verdict:
            reader.pick()
            page.click("#next")
        for size in PHONES + [size[::-1] for size in PHONES]:
            page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
            assert page.evaluate(OUT_OF_REACH, 30) == [], size
            assert page.locator("#picture").bounding_box()["height"] >= 112, size

    page.set_viewport_size({"width": 320, "height": 400})
    expect(page.get_by_text("Scroll for all")).to_be_visible()
    page.set_viewport_size({"width": 844, "height": 340})
    insets = {"left": 47, "right": 47, "bottom": 21}
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setSafeAreaInsetsOverride", {"insets": insets})
    assert page.evaluate(OUT_OF_REACH, 30) == []
    for selector in ("#place", "#picture", "#phases", "#next"):
        box = page.locator(selector).bounding_box()
        assert 47 <= box["x"] <= 844 - 47 - box["width"]


@on_a_laptop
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
    reader.click("Zoom")
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("Choose a phase")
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
