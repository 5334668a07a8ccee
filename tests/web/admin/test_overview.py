"""The overview's preview, cohort and next step."""

import re

from sqlalchemy import select

from phasepanel.procedures.models import Procedure
from phasepanel.survey.models import Assignment, Participant
from tests.support.commands import run
from tests.support.filmed import API, PAGES, reader
from tests.support.participants import HttpParticipant
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study
from tests.survey.readers import rows


def test_a_preview_starts_at_the_consent_page_and_shows_the_chosen_procedure(store):
    add_study(store, procedures=20)
    client = client_of(store)
    assert '<option value="case007"' in client.get(PAGES).text
    researcher = HttpParticipant(client, f"{PAGES}/preview?procedure=case007")
    form = researcher.open()
    assert rows(store, select(Participant.id)) == []
    action = re.search(r'<form id="consent"[^>]* action="([^"]+)"', researcher.page)[1]
    for _ in range(2):
        assert 'id="begin"' in client.post(action, data=form).text
    assert rows(store, select(Procedure.name).join(Assignment)) == ["case007"]
    assert rows(store, select(Participant.profile))[0]["profession"] == form["own.profession"]
    assert client.post(f"{PAGES}/preview?procedure=gone").status_code == 404


def test_the_pages_of_a_pilot_show_the_pilot_until_another_cohort_is_chosen(store):
    add_study(store, procedures=1, status="pilot")
    client = client_of(store)
    for tab in ("", "/participants", "/items", "/results"):
        assert 'aria-current="true">Pilot' in client.get(PAGES + tab).text
        live = client.get(f"{PAGES}{tab}?cohort=live").text
        assert 'aria-current="true">Live' in live
        assert f'href="{PAGES}/participants?cohort=live"' in live


def test_nobody_is_told_to_hand_out_the_link_of_a_full_study(filmed):
    client = client_of(filmed)
    for _ in range(2):
        assert ok(client.get(API))["next_step"].startswith("Hand out the link")
        reader(filmed, client)
    page = ok(client.get(PAGES)).text
    assert "No seat is free" in page
    assert "Hand out the link" not in page


def test_the_loss_curves_have_a_legend(filmed):
    client = client_of(filmed)
    page = client.get(f"{PAGES}/runs/{ok(client.get(f'{API}/runs'))['rows'][0]['id']}").text
    drawn = re.findall(r'stroke="(#\w+)"[^>]*><title>(Fold \d)', page)
    assert len({colour for colour, _ in drawn}) == 2
    assert re.findall(r'stroke="(#\w+)"[^>]*/></svg> (Fold \d)', page) == drawn


def test_drawing_a_map_is_not_called_training(filmed):
    client = client_of(filmed)
    item, run = (ok(client.get(f"{API}/{what}"))["rows"][0]["id"] for what in ("items", "runs"))
    ok(client.post(f"{API}/items/{item}/maps/{run}"))
    page = client.get(f"{PAGES}/items/{item}").text
    assert "Queued" in page
    assert "Models are training" not in page
    assert "Show where it looked" not in page


def test_the_overview_says_once_that_participants_are_simulated(store):
    add_study(store, procedures=3, synthetic_video=True)
    run(store, "simulate", "cholec80", "--participants", 3)
    page = client_of(store).get(f"{PAGES}?cohort=simulated").text
    assert (page.count("participants are simulated"), page.count("video is synthetic")) == (1, 1)
