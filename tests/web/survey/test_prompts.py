"""A study's own prompts: what is stored of them, what is said about them, and their widgets."""

import html

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.errors import UserError
from phasepanel.studies.prompts import Points
from phasepanel.studies.protocol import protocol_text
from phasepanel.survey.models import Response
from tests.support.participants import ON_SCREEN
from tests.support.studies import add_study, definition
from tests.survey.readers import SMALL, rows
from tests.survey.test_responses import redefine
from tests.web.survey.browsing import SCREENS, on_a_laptop, on_a_phone
from tests.web.survey.designs import ONLY_PROMPTS, PROMPTS, add_references, look, stored_rounds
from tests.web.survey.multilingual import MultilingualSite
from tests.web.survey.site import Site
from tests.web.survey.test_languages import english_in, open_in, speaker

STILLS = {"conditions": [{"name": "frame", "length_s": 0}], "prompts": PROMPTS}
GOOD = {"tool": "Hook", "safe": "no", "grade": 0, "cue": [[0, 1], [0.12345, 0.5]]}


def test_an_answer_needs_a_fitting_value_for_just_the_prompts_that_are_asked(store):
    reader = Site(store, design=ONLY_PROMPTS, **STILLS).reader()
    question = reader.questions[0]
    for wrong in (
        *({"tool": "Spoon"}, {"safe": True}, {"grade": 11}, {"grade": "3"}, {"other": 1}),
        *({"cue": []}, {"cue": [[0, 1.1]]}, {"cue": [[0, 0]] * 3}, {"cue": [[0.5]]}),
    ):
        assert reader.answer(question, values=GOOD | wrong).status_code in (400, 422), wrong
    assert reader.answer(question, values={"tool": "Hook"}).status_code == 400
    assert reader.answer(question, values=GOOD, confidence=3).status_code == 400
    assert rows(store, select(Response)) == []
    reader.answer(question, values=GOOD)
    stored = {"tool": "Hook", "safe": "no", "grade": "0", "cue": "0.000,1.000 0.123,0.500"}
    assert stored_rounds(store, question) == {"alone": stored}
    for path in ("/answers", "/feedback"):
        assert reader.visit(path) == "section"


@pytest.mark.parametrize("references", [{}, {"safe": "yes", "grade": "3"}])
def test_without_the_phase_no_page_speaks_of_it_nor_of_a_score_without_a_reference(
    store, references
):
    design = ONLY_PROMPTS | {"review": True, "procedures_per_reader": 2}
    site = Site(store, design=design, title="A panel", texts={"aim": ""}, **STILLS)
    add_references(store, site.study, **references)
    reader = site.reader()
    reader.choose = lambda options: options[0]
    reader.finish(stimuli=False)
    assert ("<strong>6</strong> of 6" in reader.page) == bool(references)
    assert ('class="score"' in reader.page) == bool(references)
    reader.visit("/review")
    assert ("Reference" in reader.page) == ("your score" in reader.page) == bool(references)
    pages = [each.text for each in reader.received if "<html" in each.text]
    assert "<strong>6 questions</strong>" in pages[0]
    assert "Look twice." in pages[1]
    said = " ".join(words_in(page) for page in pages).lower()
    assert not [word for word in ("phase", "confiden", "annotat", "model") if word in said]


def words_in(page):
    """The words between a page's tags."""
    return " ".join(part.rpartition(">")[2] for part in page.split("<"))


def test_rule_7_prompts_are_translated_printed_and_frozen(store):
    german = {"prompts.tool.options.Hook": "Haken", "prompts.grade.highest_label": "Schwer"}
    changes = STILLS | {"languages": ["en", "de"]}
    site = MultilingualSite(store, translations={"de": german}, **changes)
    reader = site.freeze("de")
    assert 'value="Hook" data-key="H"><span dir="auto">Haken<' in reader.page
    assert site.texts("de")["prompts.safe.description"]["state"] == "missing"
    printed = html.unescape(protocol_text(site.study))
    for line in ("**Which tool?** (Hook; Clipper; Bag)", "(Haken; Clipper; Bag)", "10 = Schwer)"):
        assert line in printed
    reworded = {"de": {"prompts.tool.options.Hook": "Häkchen"}}
    with pytest.raises(UserError, match="cannot change: translations"):
        redefine(store, site.study, definition(**SMALL, **changes, translations=reworded))


def test_the_papers_protocol_has_no_text_of_another_design(store):
    study = add_study(store)
    assert not [name for page in study.wording.values() for name in page if "_if_" in name]
    assert "model’s answers" not in protocol_text(study)


def points_of(page):
    return Points.places(page.input_value("[name='own.cue']"))


@on_a_phone
def test_each_kind_by_thumb_right_to_left_zoomed_and_sideways(ward):
    design = {"ask_phase": False, "cannot_tell": True, "practice_items": 1}
    open_in(ward, "ar", sampling={"items": 2}, design=design, **STILLS)
    add_references(ward.store, ward.study, safe="yes")
    reader = speaker(ward, "ar", SCREENS["phone"] | {"viewport": {"width": 320, "height": 568}})
    page = reader.page
    reader.agree()
    reader.begin()
    reader.pick()
    page.click("#next")
    look(page, ".annotated", "prompts-verdict-rtl")
    page.click("#next")
    page.click("#go-on")
    question = reader.shown()
    page.click("#next")
    expect(page.locator(".lacking")).to_have_attribute("data-prompt", "tool")
    assert english_in(page, ward.study, "ar") == []

    def tap(x, y):
        """By the picture's own box and shape, and not by what the page's script makes of them."""
        box = page.locator("#picture img").bounding_box()
        width = min(box["width"], box["height"] * 16 / 9)
        page.wait_for_timeout(550)  # Or it would be half of a double tap.
        page.touchscreen.tap(
            box["x"] + box["width"] / 2 + (x - 0.5) * width,
            box["y"] + box["height"] / 2 + (y - 0.5) * width * 9 / 16,
        )

    tap(0.1, 0.2)
    page.click("#look-again")
    tap(0.6, 0.45)
    page.click("#look-again")
    page.set_viewport_size({"width": 568, "height": 320})
    tap(0.9, 0.1)
    assert points_of(page) == [pytest.approx(p, abs=0.01) for p in ((0.1, 0.2), (0.6, 0.45))]
    expect(page.locator("#message")).to_be_visible()
    tap(0.1, 0.2)
    page.set_viewport_size({"width": 320, "height": 568})
    reader.pick()
    expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
    page.click("#next")
    reader.shown()
    reader.check(page.locator("[data-cannot-tell]"))
    page.click("#next")
    assert [each.outcome for each in ward.responses(3).values()].count("cannot_tell") == 1
    stored, given = ward.answers_to(question), reader.answers[1]
    assert Points.places(stored.pop("cue")) == [pytest.approx((0.6, 0.45), abs=0.01)]
    values = given["values"] | {"confidence": given["confidence"]}
    assert stored == {key: str(values[key]) for key in ("tool", "safe", "grade", "confidence")}


@on_a_laptop
def test_each_kind_by_keyboard_on_a_snippets_last_frame(ward):
    ward.open_study(
        preset="cholec80", items=2, **STILLS | {"conditions": [{"name": "clip", "length_s": 10}]}
    )
    reader = ward.visitor()
    page = reader.page
    reader.consent()
    look(page, "#begin", "prompts-guide")
    question = reader.begin()
    page.wait_for_selector("#picture svg")
    page.evaluate("document.querySelector('video').playbackRate = 0.1")
    middle = page.evaluate(ON_SCREEN, [0.5, 0.5])
    page.keyboard.press(" ")
    page.mouse.click(*middle)
    expect(page.locator("#message")).to_contain_text("last frame")
    reader.hurry()
    page.wait_for_selector("#picture svg")
    for key in (
        "b",
        "i",
        "l",
        "0",
        "Tab",
        "Enter",
        " ",
        "Delete",
        "Shift+ArrowLeft",
        "ArrowDown",
        " ",
    ):
        page.keyboard.press(key)
    look(page, "#picture svg", "prompts")
    for key in ("4", "Enter"):
        page.keyboard.press(key)
    ward.responses(1)
    assert ward.answers_to(question) == {
        "phase": ward.study.definition.phase_names[1],
        **{"tool": "Clipper", "safe": "no", "grade": "0", "cue": "0.400,0.520", "confidence": "4"},
    }
