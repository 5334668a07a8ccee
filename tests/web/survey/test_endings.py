"""However a visit ends, the page says what happened and its address can be opened again."""

import re

import pytest
from sqlalchemy import select

from phasepanel.studies.models import Study
from phasepanel.survey.models import Feedback, Participant, Response
from tests.survey.readers import change, rows
from tests.web.survey.site import Site


def at_the_last_form(site):
    reader = site.reader()
    reader.answer_section()
    reader.feedback()
    reader.visit()
    assert reader.answer_section() == "feedback"
    return reader


@pytest.mark.parametrize("status", ["closed", "paused"])
def test_whoever_has_answered_everything_finishes_although_the_study_stopped(store, status):
    site = Site(store)
    sends, reloads, halfway = at_the_last_form(site), at_the_last_form(site), site.reader()
    question = halfway.questions[0]
    halfway.answer_section()
    site.set_status(status)
    assert reloads.visit() == "feedback"
    for reader in (sends, reloads):
        assert reader.feedback().json()["mayGoOn"]
        assert reader.visit() == "scores"
    assert not halfway.feedback().json()["mayGoOn"]
    assert (halfway.visit(), halfway.stimulus(question).status_code) == (status, 404)
    assert [each.status for each in site.participants] == ["finished", "finished", "started"]
    assert len(rows(store, select(Feedback))) == 5


def test_every_page_after_consent_has_the_code_and_both_ways_out(store):
    reader = Site(store, design={"review": True}).reader()
    reader.finish()
    reader.visit("/review")
    pages = [r.text for r in reader.received if "html" in r.headers.get("content-type", "")][1:]
    assert len(pages) == 7
    for page in pages:
        assert all(each in page for each in (reader.code, "Sign out of this", '/withdraw"'))


def test_signing_out_without_the_link_says_so(store):
    site = Site(store)
    reader, elsewhere = site.reader(), site.visitor()
    elsewhere.visit("/resume", "POST", data={"private_code": reader.code})
    assert elsewhere.visit("/leave", "POST") == elsewhere.visit() == "signed_out"
    assert site.study.definition.title not in elsewhere.page
    assert reader.visit("/leave", "POST") == "consent"


def test_the_address_of_a_refusal_after_consent_can_be_opened_again(store):
    site = Site(store, procedures=1)
    late = site.visitor()
    form = late.open()
    address = re.search(r'id="consent"[^>]* action="([^"]*)"', late.page)[1]
    first = site.reader()
    assert "the study is full" in late.request("POST", address, data=form).text
    assert "the study is full" in late.request("GET", address).text
    assert first.visit("/begin") == first.visit("/leave") == "section"
    first.visit("/withdraw", "POST", data={"private_code": first.code})
    assert 'id="consent"' in site.visitor().request("GET", address).text


def test_a_mistyped_address_and_a_newcomer_to_a_paused_study_get_fitting_words(store):
    site = Site(store)
    reader, newcomer = site.reader(), site.visitor()
    lost = newcomer.request("GET", "/s/cholec8", headers={"accept": "text/html"})
    assert lost.status_code == 404
    assert "the whole link" in lost.text
    assert "slug" not in lost.text
    site.set_status("paused")
    newcomer.open()
    reader.visit()
    assert all("The study is paused" in each.page for each in (reader, newcomer))
    assert ["place is kept" in each.page for each in (reader, newcomer)] == [True, False]


def test_only_a_server_that_knows_the_participant_tells_a_browser_to_discard(each_store):
    site = Site(each_store)
    reader = site.reader()
    [holder] = rows(each_store, select(Participant.public_id))
    good = {"question": reader.questions[0], "outcome": "failed"}

    def send(body, holder=holder):
        reply = reader.request("POST", f"{reader.root}/answers?holder={holder}", json=body)
        return reply.status_code, reply.json().get("discard", False)

    change(each_store, Study, slug="another")
    # Pages of release 0.1 discard an answer on a 404.
    assert send(good) == send({}) == (503, False)
    change(each_store, Study, slug="cholec80")
    assert send(good | {"question": "unknown"}, holder="unknown") == (404, False)
    assert send(good | {"confidence": 3}) == (422, True)
    assert send(good | {"outcome": "cannot_tell", "response_ms": 1}) == (400, True)
    assert rows(each_store, select(Response)) == []
    assert send(good) == (200, False)
    reader.visit("/withdraw", "POST", data={"private_code": reader.code})
    assert send(good) == (404, True)
