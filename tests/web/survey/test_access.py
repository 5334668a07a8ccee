from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from phasepanel.db.base import Base, utcnow
from phasepanel.items.models import Item, ItemStatus
from phasepanel.studies.links import shared_links, survey_path
from phasepanel.studies.models import Link, Study
from phasepanel.survey.models import Assignment, Feedback, Participant, Question, Response
from tests.support.participants import HttpParticipant
from tests.support.researchers import client_of
from tests.survey.readers import change, rows
from tests.web.survey.site import Site


def test_rule_1_two_hundred_start_at_once_on_143_procedures(each_store):
    site = Site(each_store, procedures=143)
    visitors = [site.visitor() for _ in range(200)]
    forms = [visitor.open() for visitor in visitors]
    assert rows(each_store, select(Participant)) == [], "a GET must assign nothing"
    with ThreadPoolExecutor(200) as threads:
        steps = threads.map(lambda v, form: v.visit("/start", "POST", data=form), visitors, forms)
        assert sorted(steps) == ["begin"] * 143 + ["full"] * 57
    assert sum("the study is full" in visitor.page.lower() for visitor in visitors) == 57
    held = rows(each_store, select(Assignment.procedure_id))
    assert len(held) == len(set(held)) == 143
    assert site.visitor().open() is None, "nobody fills in the form in vain"


def test_rule_1_a_form_sent_twice_or_from_two_tabs_takes_one_procedure(each_store):
    site = Site(each_store)
    visitor = site.visitor()
    form, other_tab = visitor.open(), visitor.open()
    taps = [visitor, site.visitor(), site.visitor()]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda tap: tap.visit("/start", "POST", data=form), taps))
    assert len({tap.code for tap in taps}) == 1
    visitor.visit("/start", "POST", data=other_tab)
    assert "I am someone else" in visitor.page
    assert len(rows(each_store, select(Assignment))) == 1


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"consent": ""}, "tick the consent box"),
        ({"own.cases": ""}, "Please answer: Cases you have assisted"),
        ({"own.cases": "many"}, "Please answer: Cases you have assisted"),
        ({"protocol": "older"}, "changed while this page was open"),
    ],
)
def test_an_incomplete_form_comes_back_as_it_was_filled_in(store, changes, problem):
    visitor = Site(store).visitor()
    assert visitor.visit("/start", "POST", data=visitor.open() | changes) == "consent"
    assert problem in visitor.page
    assert 'value="Medical Student" required checked' in visitor.page
    assert rows(store, select(Participant)) == []


def test_rule_3_only_the_current_code_admits_and_those_inside_go_on(store):
    site = Site(store)
    reader, late = site.reader(), site.visitor()
    form = late.open()
    assert site.visitor(
        f"/s/cholec80?code={shared_links(site.study)['live'].code.upper()})."
    ).open()
    change(store, Link, Link.cohort == "live", code="replaced")
    for link in (survey_path(site.study), "/s/cholec80", "/s/cholec80?code=é"):
        stranger = site.visitor(link)
        stranger.open()
        assert (stranger.step, stranger.received[-1].status_code) == ("link", 403)
        assert site.study.definition.title not in stranger.page
    assert late.visit("/start", "POST", data=form) == "link"
    assert len(reader.finish()) == 6
    assert not any("replaced" in response.text for response in reader.received)


def test_rule_8_the_pilot_is_labelled_and_its_link_never_starts_a_live_reader(store):
    site = Site(store, status="pilot", access={"link": "open"}, synthetic_video=True)
    pilot, unfinished, late = site.reader(), site.reader(), site.visitor()
    pilot.finish()
    pages = [r.text for r in pilot.received if "html" in r.headers.get("content-type", "")]
    assert len(pages) == 7
    assert all("Pilot: " in page and "Synthetic video" in page for page in pages)
    form = late.open()
    assert site.visitor("/s/cholec80").open() is None

    site.set_status("open")
    assert late.visit("/start", "POST", data=form) == "pilot_over"
    assert unfinished.stimulus(unfinished.questions[0]).status_code == 404
    change(store, Link, Link.cohort == "pilot", code="replaced")
    assert late.visit("/start", "POST", data=form) == "link"
    pilot.link = "/s/cholec80"
    assert pilot.consent()
    assert "Pilot: " not in pilot.page
    assert sorted(rows(store, select(Participant.cohort))) == ["live", "pilot", "pilot"]


@pytest.mark.parametrize("status", ["draft", "closed"])
def test_a_researcher_can_preview_in_any_status(store, status):
    site = Site(store, status=status)
    researcher = HttpParticipant(client_of(store), survey_path(site.study))
    assert researcher.open() is None
    researcher.page = researcher.request("POST", "/admin/studies/cholec80/preview").text
    assert len(researcher.finish()) == 6
    assert rows(store, select(Participant.cohort)) == ["pilot"]


def test_rule_3_a_stimulus_goes_only_to_its_holder_from_its_section_until_the_end(each_store):
    site = Site(each_store)
    reader = site.visitor()
    reader.consent()
    ids = rows(each_store, select(Question.public_id).order_by(Question.position))

    def served(who):
        return [who.stimulus(each).status_code == 200 for each in (ids[0], ids[-1])]

    assert served(reader) == [False, False]
    reader.begin()
    assert served(reader) == [True, False]
    reader.answer_section()
    assert served(reader) == [True, False]
    reader.feedback()
    assert served(reader) == [True, True]
    assert served(site.reader()) == served(site.visitor()) == [False, False]
    site.set_status("paused")
    assert (served(reader), reader.visit()) == ([False, False], "paused")
    site.set_status("open")
    reader.visit()
    reader.finish()
    assert served(reader) == [False, False]
    assert {response.headers["cache-control"] for response in reader.received} == {"no-store"}
    assert all(rows(each_store, select(Question.served_at).where(Question.public_id.in_(ids))))


def test_rule_3_a_withdrawn_item_is_no_longer_served(store):
    reader = Site(store).reader()
    change(store, Item, status=ItemStatus.WITHDRAWN)
    assert reader.stimulus(reader.questions[0]).status_code == 404
    assert reader.visit() == "scores"


def test_rule_3_nothing_stored_identifies_a_participant(store, caplog):
    reader = Site(store).reader(client=("203.0.113.77", 4321), headers={"user-agent": "Telltale/9"})
    reader.finish()
    with store.read() as session:
        tables = Base.metadata.sorted_tables
        kept = repr([session.execute(select(table)).all() for table in tables]) + caplog.text
    assert "Medical Student" in kept
    for secret in ("203.0.113.77", "Telltale", reader.code, reader.code.replace("-", "")):
        assert secret not in kept
    assert all("HttpOnly" in r.headers.get("set-cookie", "HttpOnly") for r in reader.received)


def test_starts_are_limited_per_study_and_the_limit_lifts(store):
    site = Site(store, access={"starts_per_hour": 2})
    visitors = [site.visitor() for _ in range(3)]
    assert [visitor.consent() for visitor in visitors] == [True, True, False]
    assert (visitors[2].step, visitors[2].received[-1].status_code) == ("busy", 429)
    change(store, Participant, started_at=utcnow() - timedelta(minutes=61))
    assert visitors[2].consent()


def test_the_private_code_resumes_elsewhere_however_it_is_typed_and_withdraws(store):
    site = Site(store)
    phone, laptop = site.reader(), site.visitor()
    phone.answer(phone.questions[0])
    laptop.visit("/resume", "POST", data={"private_code": "0000"})
    assert "not known in this study" in laptop.page
    typed = f" {phone.code.lower().replace('-', ' ').replace('0', 'o').replace('1', 'l')} "
    laptop.visit("/resume", "POST", data={"private_code": typed})
    assert laptop.questions == phone.questions[1:]
    assert laptop.visit("/withdraw", "POST", data={"private_code": phone.code}) == "withdrawn"
    assert phone.visit() == "withdrawn"
    assert rows(store, select(Response)) == []
    assert rows(store, select(Participant.profile)) == [{}]


def test_someone_whose_seat_was_taken_back_is_told(store):
    site = Site(store, procedures=1)
    first = site.reader()
    change(store, Participant, active_at=utcnow() - timedelta(minutes=16))
    site.reader()
    assert first.stimulus(first.questions[0]).status_code == 404
    assert first.visit() == "taken_back"


@pytest.mark.parametrize(
    ("design", "while_open", "once_closed"),
    [
        ({}, False, False),
        ({"review": True}, True, True),
        ({"review": True, "anchor_items": 1}, False, True),
        ({"review": True, "readers_per_procedure": 2}, False, True),
        ({"review": True, "further_readers": True}, False, True),
    ],
)
def test_rule_3_the_review_is_optional_waits_and_ends(store, design, while_open, once_closed):
    site = Site(store, design=design)
    reader = site.reader()
    question = reader.questions[0]
    assert reader.visit("/review") == "section"
    reader.finish()

    def reviews():
        reader.visit("/review")
        return {"Annotation" in reader.page, reader.stimulus(question).status_code == 200}

    assert reviews() == {while_open}
    site.set_status("closed")
    assert reviews() == {once_closed}
    reader.visit("/review", "POST")
    assert reviews() == {False}


@pytest.mark.parametrize(
    "changes",
    [
        {"answer": "No such phase"},
        {"answer": None},
        {"confidence": 6},
        {"response_ms": -1},
        {"response_ms": 2**31},
        {"outcome": "failed"},
        {"outcome": "cannot_tell", "answer": None, "confidence": None},
    ],
)
def test_an_impossible_answer_is_refused_and_freezes_nothing(store, changes):
    reader = Site(store).reader()
    assert reader.answer(reader.questions[0], **changes).status_code in (400, 422)
    assert rows(store, select(Response)) == []
    assert rows(store, select(Study.frozen_at)) == [None]


def test_the_studys_own_texts_and_questions_stay_text(store):
    text = "<b>'\"{x}</script>"
    own = [{"key": "note", "label": text}, {"key": "pick", "label": "P", "options": [text]}]
    site = Site(
        store,
        title=text,
        phases=[{"name": text, "description": text}, {"name": "Other"}],
        feedback=own,
        design={"practice_items": 1, "own_feedback": "last_section"},
        texts={"aim": text, "contact": text},
    )
    reader = site.reader()
    reader.finish()
    assert not any(
        b"<b>" in r.content for r in reader.received if "html" in r.headers.get("content-type", "")
    )
    answers = rows(store, select(Feedback.answers).order_by(Feedback.condition))
    assert answers == [{}, {"note": "scripted", "pick": text}]
