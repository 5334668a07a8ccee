"""Reading with a model's help, and the washout, over HTTP and in Chromium."""

import html
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from phasepanel.db.base import utcnow
from phasepanel.survey.models import Answer, Participant, Question, Response, Suggestion
from tests.survey.assisted import AFTER, STILL, WITH
from tests.survey.readers import change, rows
from tests.web.survey.browsing import on_a_phone
from tests.web.survey.designs import PROMPTS, add_model, look, stored_rounds
from tests.web.survey.site import Site
from tests.web.survey.test_pages import OUT_OF_REACH

WASHOUT = {"conditions": [STILL, WITH | {"show_probability": True}], "design": {"washout_days": 14}}


def assisted_site(store, **changes):
    site = Site(store, procedures=1, **{"conditions": [AFTER]} | changes)
    add_model(store, site.study)
    return site


def suggested(store, question, prompt="phase"):
    value = select(Suggestion.value).filter_by(prompt=prompt).join(Question)
    return rows(store, value.where(Question.public_id == question))[0]


def end_washout(store):
    change(store, Participant, section_ended_at=utcnow() - timedelta(days=15))


def test_rule_4_each_round_is_stored_once_and_the_first_answer_is_final(each_store):
    site = assisted_site(each_store)
    reader, (one, two, *_) = site.reader(), site.study.definition.phase_names
    question = reader.questions[0]
    assert reader.answer(question, second=True).status_code == 400
    for phase in (one, two):
        reader.answer(question, answer=phase, confidence=1, response_ms=700)
    assert reader.suggestion(question).json() == {
        "first": {"phase": one, "confidence": "1"},
        "suggestion": {"phase": {"value": suggested(each_store, question)}},
    }
    for phase in (two, one):
        reader.answer(question, second=True, answer=phase, confidence=5, response_ms=300)
    assert stored_rounds(each_store, question) == {
        "alone": {"phase": one, "confidence": "1"},
        "assisted": {"phase": two, "confidence": "5"},
    }
    [response] = rows(each_store, select(Response))
    assert (response.response_ms, response.second_response_ms) == (700, 300)
    assert reader.suggestion(question).status_code == 404


def test_a_pause_another_device_and_the_close_between_the_rounds_lose_nothing(store):
    site = assisted_site(store)
    reader = site.reader()
    *earlier, last = reader.questions
    for question in earlier:
        reader.answer(question, outcome="failed", answer=None, confidence=None, response_ms=None)
        assert reader.suggestion(question).status_code == 404
    reader.answer(last)
    feedback = {"question": last, "difficulty": 3}
    assert reader.request("POST", f"{reader.root}/feedback", json=feedback).status_code == 400
    site.set_status("paused")
    assert (reader.visit(), reader.suggestion(last).status_code) == ("paused", 404)
    site.set_status("open")
    other = site.visitor()
    assert other.suggestion(last).status_code == 404
    other.visit("/resume", "POST", data={"private_code": reader.code})
    assert [(each["id"], each["hasFirst"]) for each in other.plan["questions"]] == [(last, True)]
    assert other.suggestion(last).status_code == 200
    site.set_status("closed")
    assert other.answer(last, second=True).json()["stored"]
    assert stored_rounds(store, last).keys() == {"alone", "assisted"}
    assert rows(store, select(Response.late).where(Response.second_outcome.is_not(None))) == [False]


def test_a_washout_sends_nothing_of_the_next_part_and_offers_a_reminder(store):
    site = assisted_site(store, title="Stills; then, 日本語 " + "long " * 20, **WASHOUT)
    reader = site.visitor()
    reader.open()
    assert "You will be shown a computer model’s answers" in reader.page
    assert "Each opens 14 days after" in reader.page
    reader.consent()
    reader.begin()
    assert reader.answer(reader.questions[0], second=True).status_code == 400
    reader.finish()
    assert reader.step == "washout"
    later = rows(store, select(Question.public_id).filter_by(condition="helped"))
    reminder = reader.request("GET", f"{reader.root}/reminder")
    assert reader.request("GET", f"{reader.root}/versions").json()["versions"] == {}
    assert not any(id_ in each.text for id_ in later for each in reader.received)
    assert reader.stimulus(later[0]).status_code == 404
    assert reader.answer(later[0], answer="Preparation", confidence=1).status_code == 400

    assert max(map(len, reminder.content.split(b"\r\n"))) <= 75
    entry = reminder.text.replace("\r\n ", "")
    assert reader.code in entry
    assert r"SUMMARY:The next part opens: Stills\; then\, 日本語" in entry
    day = re.search(r'datetime="([\d-]+)', reader.page)[1]
    assert f"DTSTART:{day.replace('-', '')}" in entry

    end_washout(store)
    reader.visit()
    assert [each["suggestion"] for each in reader.plan["questions"]] == [
        {"phase": {"value": suggested(store, each), "percent": 80}} for each in reader.questions
    ]
    reader.finish()
    assert {name for each in later for name in stored_rounds(store, each)} == {"assisted"}
    assert "Still pictures, with a model" in html.unescape(reader.page)


def opened(ward, *, answers=None, **changes):
    ward.open_study(procedures=2, items=2, **changes)
    add_model(ward.store, ward.study, answers=answers)
    reader = ward.visitor()
    reader.page.set_viewport_size({"width": 320, "height": 568})
    reader.page.clock.install()
    reader.consent()
    return reader


@on_a_phone
def test_after_an_outage_between_the_rounds_the_second_has_its_own_time(ward):
    conditions, design = [AFTER | {"show_probability": True}], {"practice_items": 1, "review": True}
    reader = opened(ward, conditions=conditions, design=design)
    page = reader.page
    page.click("#begin button")
    look(page, "text=That answer is final", "after-intro")
    page.click("#start")
    reader.answer()
    expect(page.locator(".by-model")).to_contain_text("Made-up example")
    reader.answer()
    page.click("#go-on")

    question = reader.shown()
    look(page, "[data-state=shown]", "after-first")
    page.clock.fast_forward("03:00")
    page.context.set_offline(True)
    reader.answer()
    look(page, "#awaiting", "after-waiting")
    page.clock.fast_forward("10:00")
    expect(page.locator(".by-model")).to_be_hidden()
    page.context.set_offline(False)
    first = reader.answers[-1]["answer"]
    for _ in range(2):
        assert reader.shown() == question
        expect(page.locator(".by-model bdi")).to_have_text(suggested(ward.store, question))
        expect(page.locator(".by-model span")).to_have_text("Model · 80%")
        expect(page.locator(".by-you bdi")).to_have_text(first)
        expect(page.locator("input:checked")).to_have_count(0)
        page.reload()
    look(page, "[data-state=shown]", "after-second")
    assert page.evaluate(OUT_OF_REACH, 30) == []

    other = ward.visitor(page.context)
    other.page.goto(f"{reader.root}/go")
    assert (other.shown(), other.page.get_attribute("#stage", "data-round")) == (question, "2")
    page.bring_to_front()
    reader.answer()
    expect(other.page.locator("#place")).to_have_text("Question 2 of 2")
    other.page.close()
    reader.finish()
    look(page, "text=Before you saw the model’s answers", "after-score")
    response = ward.responses(3)[question]
    assert response.second_response_ms < 3 * 60_000 < response.response_ms < 10 * 60_000
    rounds = stored_rounds(ward.store, question)
    assert [rounds[name]["phase"] for name in ("alone", "assisted")] == [
        each["answer"] for each in reader.answers if each["question"] == question
    ]
    assert len(rows(ward.store, select(Answer))) == 2 * len(reader.answers) == 10
    reader.click("Review your answers")
    expect(page.get_by_text("Your first answer")).to_have_count(2)


@on_a_phone
def test_a_washout_and_then_suggestions_from_the_start(ward):
    reader = opened(ward, preset="cholec80", **WASHOUT)
    page = reader.page
    reader.finish()
    look(page, "#washout", "washout")
    end_washout(ward.store)
    page.reload()
    page.click("#start")
    question = reader.shown()
    expect(page.locator(".choice.of-model span")).to_have_text(suggested(ward.store, question))
    expect(page.locator("input:checked")).to_have_count(0)
    look(page, ".by-model", "with")
    assert page.evaluate(OUT_OF_REACH, 30) == []
    reader.finish()
    assert stored_rounds(ward.store, question).keys() == {"assisted"}


@on_a_phone
@pytest.mark.acceptance
def test_the_second_round_of_a_snippet_keeps_what_the_model_has_no_say_in(ward):
    conditions = [AFTER | {"length_s": 10}]
    reader = opened(ward, conditions=conditions, prompts=PROMPTS, answers={"safe": "no"})
    page, question = reader.page, reader.begin()
    reader.answer()
    reader.shown()
    expect(page.locator("video")).to_have_js_property("ended", True)
    chosen = page.locator("input:checked").evaluate_all("all => all.map(each => each.name)")
    assert chosen == ["own.tool", "own.grade"]
    page.locator("[data-prompt=safe]").scroll_into_view_if_needed()
    look(page, "#picture svg", "after-prompts")
    reader.finish()
    rounds = stored_rounds(ward.store, question)
    assert rounds["alone"]["cue"] == rounds["assisted"]["cue"]


@on_a_phone
@pytest.mark.acceptance
def test_a_long_section_resumes_on_another_device_and_its_versions_are_sent_once(ward):
    design = {"procedures_per_reader": "all", "readers_per_procedure": 2}
    ward.open_study(procedures=30, items=20, conditions=[STILL], design=design)
    reader, lengths = ward.visitor(), []
    page = reader.page
    reader.consent()
    code = page.inner_text(".private-code")
    reader.begin()
    page.on(
        "response", lambda r: "/versions" in r.url and lengths.append(r.headers["content-length"])
    )
    for _ in range(5):
        reader.answer()
    due = reader.shown()
    assert 0 < max(map(int, lengths)) < 100
    ward.responses(5)
    other = ward.visitor()
    other.page.goto(f"{reader.root}/resume")
    other.page.fill("[name=private_code]", code)
    other.click("Continue")
    assert other.shown() == due
    expect(other.page.locator("#place")).to_have_text("Question 6 of 600")
