"""A seat is held only by someone who may count, and a visitor is told the true reason."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from phasepanel.db.base import utcnow
from phasepanel.items.models import Item, Stimulus
from phasepanel.studies.models import Link
from phasepanel.survey.models import Participant, Question, Response, Role
from tests.support.cards import REASON
from tests.support.researchers import token_of
from tests.survey.readers import being_cut, change, rows
from tests.web.survey.site import Site

NO_REPEATS = {"exclude": {"profile": {"took_part_before": ["Yes"]}}}
RESERVING = {"anchor_items": 2, "practice_items": 1}


def set_excluded(site, number, is_excluded=True):
    path = f"/participants/{site.participants[number].public_id}/exclusion"
    site.api("PUT", path, REASON) if is_excluded else site.api("DELETE", path)


def everyone_idles(site):
    change(site.store, Participant, active_at=utcnow() - timedelta(days=2))


def turned_away(site):
    visitor = site.visitor()
    assert visitor.open() is None
    return visitor.step


def withdraw(reader):
    form = {"private_code": reader.code}
    assert reader.visit("/withdraw", "POST", data=form) == "withdrawn"


def test_someone_excluded_gets_no_video_but_their_queued_answer_is_stored(store):
    site = Site(store, design={"review": True})
    reader = site.reader()
    first, second, _ = reader.questions
    set_excluded(site, 0)
    assert reader.stimulus(second).status_code == 404
    assert reader.answer(first).json() == {"stored": True, "mayGoOn": False, "skip": []}
    assert rows(store, select(Response.late)) == [False]
    reader.visit()
    assert "Your part in the study has ended" in reader.page
    assert REASON["reason"] not in reader.page

    set_excluded(site, 0, False)
    reader.visit()
    assert len(reader.finish()) == 6
    assert reader.stimulus(second).status_code == 200
    set_excluded(site, 0)
    assert (reader.stimulus(second).status_code, reader.visit("/review")) == (404, "excluded")
    withdraw(reader)


def test_an_excluded_readers_seat_is_given_out_once(each_store):
    site = Site(each_store, procedures=1)
    excluded = site.reader()
    set_excluded(site, 0)
    everyone_idles(site)
    assert site.api("GET", "/recruitment")["free_seats"] == 1
    site.reader()
    assert turned_away(site) == "full", "someone without a seat has none to take back"

    set_excluded(site, 0, False)
    assert (site.held, excluded.visit()) == ([1, 1], "section")
    assert site.api("GET", "/recruitment")["free_seats"] == 0


def test_the_time_of_an_exclusion_is_not_idle_time(store):
    site = Site(store, procedures=1)
    site.reader()
    set_excluded(site, 0)
    everyone_idles(site)
    set_excluded(site, 0, False)
    assert turned_away(site) == "full"


def test_an_excluded_reader_is_replaced_in_their_arm(store):
    site = Site(store, procedures=9, design={"order": "counterbalanced"})
    site.reader()
    for number in range(1, 7):
        site.reader()
        set_excluded(site, number)
    kept, *others = (tuple(each.arm) for each in site.participants)
    assert set(others) == {kept[::-1]}


@pytest.mark.parametrize("status", ["open", "pilot"])
def test_whoever_the_plan_excludes_by_profile_is_thanked_and_gets_no_seat(each_store, status):
    site = Site(each_store, procedures=1, status=status, analysis=NO_REPEATS)
    visitor = site.visitor()
    assert not visitor.consent(took_part_before="Yes")
    assert visitor.step == visitor.begin() == visitor.visit("/review") == "ineligible"
    [row] = site.participants
    assert (row.status, row.profile["took_part_before"]) == ("ineligible", "Yes")
    assert site.held == rows(each_store, select(Question)) == []
    site.reader()
    withdraw(visitor)
    assert (site.participants[0].status, site.participants[0].profile) == ("withdrawn", {})


def test_a_later_edit_of_the_plan_moves_no_seat(store):
    site = Site(store, analysis=NO_REPEATS)
    reader, ineligible = site.reader(), site.visitor()
    ineligible.consent(took_part_before="Yes")
    held, document = site.held, site.api("GET", "/definition")
    document["analysis"]["exclude"]["profile"] = {"took_part_before": ["No"]}
    site.api("PUT", "/definition", document)
    assert (site.held, reader.visit(), ineligible.visit()) == (held, "section", "ineligible")


def test_withdrawing_and_starting_again_shows_one_procedure(each_store):
    site = Site(each_store, procedures=20, analysis=NO_REPEATS)
    visitor, given = site.visitor(), set()
    for turn in range(8):
        visitor.consent(took_part_before="Yes" if turn == 3 else "No")  # Once without a procedure.
        given.update(site.held)
        if turn in (0, 5):  # From another device.
            site.visitor().visit("/withdraw", "POST", data={"private_code": visitor.code})
        else:
            withdraw(visitor)
            assert visitor.visit() == "consent", "the cookie signs nobody in"
    assert (len(site.participants), len(given), site.held) == (8, 1, [])


def test_the_earlier_procedure_is_waited_for_unless_its_seat_has_gone(store):
    site = Site(store, procedures=2)
    visitor, other = site.reader(), site.reader()
    first, second = site.held
    withdraw(visitor)
    site.reader()
    withdraw(other)
    assert visitor.consent()
    assert site.held == [first, second]

    withdraw(visitor)
    set_excluded(site, 2)
    with being_cut(store, second):
        assert (visitor.consent(), visitor.step) == (False, "preparing")
    assert visitor.consent()
    assert site.held == [second]


def test_a_procedure_can_be_removed_once_its_pilot_reader_has_withdrawn(each_store):
    site = Site(each_store, procedures=1, status="pilot")
    withdraw(site.reader())
    site.api("DELETE", "/procedures/case000")
    assert [each.status for each in site.participants] == ["withdrawn"]


def test_a_free_seat_that_is_being_cut_is_waited_for_and_costs_nobody_theirs(each_store):
    site = Site(each_store, procedures=2)
    idle, late = site.reader(), site.visitor()
    form, [taken] = late.open(), site.held
    everyone_idles(site)
    with being_cut(each_store, 3 - taken):
        assert turned_away(site) == late.visit("/start", "POST", data=form) == "preparing"
        assert "being prepared" in late.page
    assert late.consent()
    assert idle.visit() == "section"
    with being_cut(each_store, 1, 2):
        assert turned_away(site) == "full"
        everyone_idles(site)
        assert turned_away(site) == "preparing"


@pytest.mark.parametrize("status", ["open", "pilot"])
@pytest.mark.parametrize("procedures", [0, 2])
def test_without_a_screened_procedure_the_study_is_being_prepared(store, status, procedures):
    site = Site(store, procedures=procedures, status=status)
    change(store, Item, clearance="unscreened")
    assert turned_away(site) == "preparing"


@pytest.mark.parametrize("is_fixed", [False, True], ids=["first consent", "later consent"])
@pytest.mark.parametrize("role", [Role.ANCHOR, Role.PRACTICE])
def test_nobody_starts_while_reserved_items_are_being_cut(store, role, is_fixed):
    site = Site(store, procedures=6, status="open" if is_fixed else "pilot", design=RESERVING)
    pilot_or_live = site.reader()
    asked = select(Item).join(Stimulus).join(Question).where(Question.role == role)
    before, late = rows(store, asked), site.visitor()
    form = late.open()
    with being_cut(store, before[0].procedure_id):
        assert late.visit("/start", "POST", data=form) == "preparing"
    assert late.consent()
    late.begin()
    assert len(late.questions) == len(pilot_or_live.questions) == 6
    assert {item.id for item in rows(store, asked)} == {item.id for item in before}


@pytest.mark.parametrize("then", ["link", "reload", "other tab"])
@pytest.mark.parametrize("procedures", [1, 3])
def test_a_lost_reply_to_consent_leads_to_the_same_participant(store, then, procedures):
    site = Site(store, procedures=procedures)
    visitor = site.visitor()
    form, other_tab = visitor.open(), visitor.open()
    lost = site.visitor()  # The server gets the form, and the browser no reply.
    lost.visit("/start", "POST", data=form)
    if then == "link":
        assert visitor.open() is None
    else:
        visitor.visit("/start", "POST", data=form if then == "reload" else other_tab)
    assert (visitor.visit(), visitor.code) == ("begin", lost.code)
    assert len(site.participants) == 1

    visitor.visit("/leave", "POST")
    assert visitor.consent() == (procedures > 1)
    assert lost.code not in visitor.page


def test_a_preview_is_no_pilot_reader_and_ends_after_a_day(store):
    site = Site(store, status="pilot")
    researcher = site.visitor(headers={"Authorization": f"Bearer {token_of(store)}"})
    researcher.request("POST", "/admin/studies/cholec80/preview")
    researcher.begin()
    question = researcher.questions[0]
    assert researcher.stimulus(question).status_code == 200
    change(store, Link, created_at=utcnow() - timedelta(hours=25))
    assert (researcher.stimulus(question).status_code, researcher.visit()) == (404, "preview_over")
    assert researcher.consent()
