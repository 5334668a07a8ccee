"""Rule 3: a stimulus goes to a participant only once it is screened and no flag on it is open."""

import json

import pytest

from phasepanel.errors import Code, UserError
from phasepanel.items.screening import jobs
from phasepanel.jobs.attempts import claim
from phasepanel.worker.execute import execute
from tests.items.screening.scripted import CORNER, ELSEWHERE, SCENE, text
from tests.support.cards import REASON
from tests.support.commands import run
from tests.support.installations import API, CONFIRMED, SLUG


def move(site, status):
    return site.owner.put(f"{API}/status", json={"status": status, **CONFIRMED})


@pytest.mark.parametrize("status", ["open", "pilot"])
def test_rule_3_no_confirmation_gets_past_an_unscreened_item_or_an_open_flag(site, status):
    assert "6 items are not screened" in move(site, status).json()["detail"]
    first, second = site.screen(op1=[SCENE])
    assert site.decide("acceptance", [first])
    refusal = move(site, status).json()
    assert (refusal["code"], site.get("")["status"]) == ("not_screened", "draft")
    assert "1 flag is open" in refusal["detail"]
    assert site.decide("acceptance", [second])
    assert move(site, status).is_success


@pytest.mark.parametrize("has_finished", [False, True], ids=["question", "review"])
def test_rule_3_a_holder_waits_while_their_picture_is_unscreened_or_flagged(site, has_finished):
    document = site.get("/definition")
    document["design"] |= {"review": True, "readers_per_procedure": 1}
    assert site.attempt("PUT", "/definition", document)
    site.screen()
    assert move(site, "open").is_success
    reader = site.visitor()
    assert reader.consent()
    reader.begin()
    question, name = reader.questions[0], site.rows("/participants")[0]["procedure"]
    if has_finished:
        reader.finish()
    assert reader.stimulus(question).status_code == 200

    site.found = {name: [text()]}
    assert site.attempt("POST", f"/procedures/{name}/masks", {"masks": [ELSEWHERE], **REASON})
    execute(claim(site.store))
    assert site.get("/screening")["waiting"] == [{"procedure": name, "unscreened": 2, "flags": 0}]
    assert reader.stimulus(question).status_code == 503
    site.work()
    assert reader.stimulus(question).status_code == 503
    assert site.decide("acceptance", site.rows("/flags"))
    assert reader.stimulus(question).status_code == 200


def test_rule_3_a_flagged_practice_procedure_keeps_everyone_waiting(site):
    document = site.get("/definition")
    document["design"] |= {"practice_items": 1, "practice_procedures": ["op1"]}
    assert site.attempt("PUT", "/definition", document)
    flags = site.screen(op1=[SCENE])
    assert site.decide("acceptance", flags)
    assert move(site, "open").is_success
    assert site.decide("reopening", flags[:1])
    visitor = site.visitor()
    assert not visitor.consent()
    assert "being prepared" in visitor.page


def test_only_a_new_picture_is_screened_again(site):
    site.screen()
    assert len(site.judged) == 6
    site.judged.clear()
    assert site.owner.post(f"{API}/preparation", json={}).json() == []
    item = next(item for item in site.items() if item["procedure"] == "op1")
    assert site.attempt("POST", f"/items/{item['id']}/redraw")
    assert site.attempt("PUT", "/procedures/op2/picture", {"crop": CORNER | {"width": 0.8}})
    site.work()
    assert sorted(name for name, _ in site.judged) == ["op1", "op2", "op2"]


def test_a_sign_off_covers_what_was_shown_and_closes_no_flag(site):
    page = site.owner.get(f"/admin/studies/{SLUG}/procedures/op1/sign-off").text
    seen = {"pictures": page.partition('name="pictures" value="')[2].partition('"')[0]}
    item = next(item for item in site.items() if item["procedure"] == "op1")
    assert site.attempt("POST", f"/items/{item['id']}/redraw")
    site.work()
    assert site.owner.post(f"{API}/procedures/op1/sign-off", json=seen).status_code == 409
    assert site.attempt("POST", "/procedures/op1/sign-off", {})
    assert "Signed op1 off by eye" in site.rows("/audit")[0]["action"]

    assert len(site.screen(op1=[SCENE], op2=[SCENE])) == 2
    assert site.attempt("POST", "/procedures/op2/sign-off", {})
    assert site.get("/screening")["waiting"] == [{"procedure": "op2", "unscreened": 0, "flags": 2}]


def test_without_weights_the_error_names_both_ways_on(site, monkeypatch):
    def refuse(task, progress):
        raise UserError("The weights cannot be downloaded.", Code.NO_WEIGHTS)

    monkeypatch.setattr(jobs, "perform", refuse)
    assert site.attempt("POST", "/screening")
    execute(claim(site.store))
    page = site.owner.get(f"/admin/studies/{SLUG}").text
    assert "PHASEPANEL_SCREENING_WEIGHTS" in page
    assert "sign it off" in page
    assert not move(site, "open").is_success


def test_the_command_lists_and_accepts_flags(site):
    site.screen(op1=[text()], op2=[SCENE])
    flags = json.loads(run(site.store, "screen", SLUG, "--json").stdout)
    assert [(flag["procedure"], flag["kind"]) for flag in flags] == [
        *[("op1", "text")] * 2,
        *[("op2", "scene")] * 2,
    ]
    assert [round(flag["end_s"]) for flag in flags] == site.seconds("op1") + site.seconds("op2")
    listed = run(site.store, "screen", SLUG, "--accept", flags[0]["id"], flags[2]["id"]).stdout
    assert [flag["id"] in listed for flag in flags] == [False, True, False, True]
    assert run(site.store, "screen", SLUG, "--accept-all", "--json").stdout.strip() == "[]"
    assert "all open flags at once" in site.rows("/audit")[0]["action"]
