"""What a model is sent, and what becomes of its run as the study changes."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select, update

from phasepanel.backup.restore import restore
from phasepanel.backup.writing import write_backup
from phasepanel.items.models import Clearance, Item
from phasepanel.runs.asking.wording import wordings
from phasepanel.runs.models import Run
from phasepanel.studies.models import Study
from phasepanel.video.snippet_frames import evenly_spaced
from tests.runs.asking.site import ITEMS, KEY
from tests.support.filmed import API, PAGES
from tests.support.researchers import ok
from tests.support.screening import sign_off_all
from tests.support.studies import add_study

MASK = {"masks": [{"x": 0, "y": 0, "width": 0.5, "height": 0.5}], "reason": "A name"}
PROMPTS = [
    {"key": "smoke", "kind": "yes_no", "label": "Is there smoke?", "description": "Any haze."},
    {"key": "view", "kind": "scale", "label": "How clear?", "highest": 3, "lowest_label": "Murky"},
    {"key": "duct", "kind": "points", "label": "Where is the duct?"},
]


def pixels(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB"), float)


def files(site, kind):
    return [site.store.media_dir / item[f"{kind}_path"] for item in site.export("items")]


def test_rule_2_a_request_holds_the_readers_stimulus_and_wording_and_nothing_else(site, server):
    estimate = site.post("/asking/estimate", site.inquiry(condition=None, frames=3))
    assert (estimate["requests"], server.seen) == (2 * ITEMS, [])
    site.ask(condition=None, frames=3, side_by_side=1)

    stills = [path.read_bytes() for path in files(site, "still")]
    on_stills, on_snippets = server.seen[:ITEMS], server.seen[ITEMS:]
    assert sorted(seen.pictures for seen in on_stills) == sorted([still] for still in stills)
    assert [seen.pictures[-1] for seen in server.seen] != stills * 2, "The order tells the time."
    for seen in on_snippets:
        snippet = files(site, "snippet")[stills.index(seen.pictures[-1])]
        every = evenly_spaced(snippet, 1000)
        assert (len(every), seen.pictures[:-1]) == (50, [every[0], every[24]])
        assert abs(pixels(every[-1]) - pixels(seen.pictures[-1])).mean() < 8
        for picture in seen.pictures:
            assert all(key.startswith("jfif") for key in Image.open(io.BytesIO(picture)).info)

    for requests, length in zip((on_stills, on_snippets), estimate["lengths"], strict=True):
        # But for its pictures, each request is the very same, so it tells nothing of its item.
        (text,) = {seen.text for seen in requests}
        assert text == length["prompts"]["phase"]
        for phase in site.get("/definition")["phases"]:
            assert f"{phase['name']}: {phase['description']}" in text
        for seen in requests:
            assert seen.body | {"messages": len(seen.body["messages"][0]["content"])} == {
                "model": "tiny",
                "temperature": 0,
                "max_tokens": 300,
                "messages": len(seen.pictures) + 1,
            }
            assert seen.headers | {"Content-Length": ""} == on_stills[0].headers | {
                "Content-Length": ""
            }
    assert (seen.path, seen.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    found = [(run["asked_length_s"], run["item_accuracy"]) for run in site.runs()]
    assert found == [(0, 0.5), (10, 0.5)]
    counts = [row["details"]["pictures"] for row in site.audit("pictures_sent")]
    assert counts == [3 * ITEMS, ITEMS]


def test_the_wording_follows_the_study(store):
    reworded = {"en": {"wording.section.still_text_if_prompts": "Look at {count} picture."}}
    study = add_study(store, prompts=PROMPTS, design={"cannot_tell": True}, translations=reworded)
    found = wordings(study, 0)
    assert list(found) == ["phase", "smoke", "view"]
    assert found["smoke"].text == (
        "The picture is a still from an operation.\n\nLook at 1 picture.\n\n"
        "Is there smoke?\nAny haze.\n\n"
        "Reply with exactly one of these, and nothing else:\nYes\nNo\nI cannot tell"
    )
    assert found["view"].text.endswith(
        "1: Murky\nReply with a whole number from 1 to 3, and nothing else.\n"
        "Or reply: I cannot tell"
    )
    assert "cannot tell" not in wordings(add_study(store, preset="rapn"), 10)["phase"].text


def test_rule_10_a_new_mask_outdates_the_run_and_only_its_items_are_asked_again(site, server):
    server.script = lambda *_: "It says Jane"
    site.ask()
    site.post("/procedures/op1/masks", MASK)
    site.work()
    sign_off_all(site.client, API)
    assert site.runs()[0]["outdated_reason"] == "stimuli_changed"
    hidden = [row for row in site.export("replies") if row["reply"] is None]
    assert [row["procedure"] for row in hidden] == ["op1", "op1"]
    assert "Jane" not in ok(site.client.get(f"{PAGES}/items/{hidden[0]['item_id']}")).text

    server.script, server.seen = lambda *_: "Preparation", []
    site.ask()
    assert [pixels(seen.pictures[0])[:40, :70].max() < 20 for seen in server.seen] == [True, True]
    (run,) = site.runs()
    assert (run["complete"], run["outdated"], run["item_abstentions"]) == (True, False, ITEMS - 2)


def test_rule_10_changed_wording_asks_again_only_the_prompts_that_changed(site, server):
    def edit(prompts):
        with site.store.write() as session:
            study = session.scalars(select(Study)).one()
            document = study.definition.model_dump() | {"prompts": prompts}
            study.definition = study.definition.model_validate(document)

    server.script = lambda _, seen: "No." if "smoke" in seen.text else "2"
    edit(PROMPTS)
    site.ask()
    answers = {(row["prompt"], row["answer"]) for row in site.export("replies")}
    assert answers == {("phase", None), ("smoke", "no"), ("view", "2")}

    edit([PROMPTS[0] | {"label": "Is there any smoke?"}])
    assert site.runs()[0]["outdated_reason"] == "wording_changed"
    server.seen = []
    site.ask()
    assert ["any smoke" in seen.text for seen in server.seen] == [True] * ITEMS
    assert {row["prompt"] for row in site.export("replies")} == {"phase", "smoke"}
    assert not site.runs()[0]["outdated"]


@pytest.mark.parametrize("hiding", [("masks", MASK), ("withdrawal", {"reason": "Consent"})])
def test_rule_11_what_is_hidden_while_the_job_runs_is_not_sent_afterwards(site, server, hiding):
    by_still = {
        (site.store.media_dir / item["still_path"]).read_bytes(): item["procedure"]
        for item in site.export("items")
    }

    def script(number, seen):
        if number == 1:
            site.post(f"/procedures/{by_still[seen.pictures[0]]}/{hiding[0]}", hiding[1])
        return "Preparation"

    server.script = script
    job = site.ask(side_by_side=1)
    first, *later = (by_still[seen.pictures[0]] for seen in server.seen)
    assert (first in later, len(later)) == (False, ITEMS - 2)
    assert job["status"] == ("failed" if hiding[0] == "masks" else "done")


def test_rule_3_only_cleared_items_are_sent(site, server):
    with site.store.write() as session:
        session.execute(update(Item).where(Item.id == 1).values(clearance=Clearance.FLAGGED))
        unscreened = {"clearance": Clearance.UNSCREENED, "carried_over": True}
        session.execute(update(Item).where(Item.id == 2).values(unscreened))
    assert "2 items are not cut, not screened or flagged" in site.ask()["message"]
    refusal = site.client.post(f"{API}/asking", json=site.inquiry()).json()
    assert (refusal["code"], len(server.seen)) == ("not_screened", ITEMS - 2)
    assert not site.runs()[0]["complete"]


def test_one_name_is_one_model_at_a_named_receiver(site, server):
    def refusal(**changes):
        response = site.client.post(f"{API}/asking", json=site.inquiry(**changes))
        assert response.is_client_error
        return response.text

    first, second = (site.post("/asking", site.inquiry(model="mistyped")) for _ in range(2))
    assert (first[0]["id"], len(site.audit("model_asked"))) == (second[0]["id"], 1)
    assert site.ask()["status"] == "done"
    assert [seen.body["model"] for seen in server.seen] == ["tiny"] * ITEMS
    assert "asked for with model tiny" in refusal(model="other", condition="snippet")
    assert "name of its own" in refusal(name="resnet50")
    assert "name of its own" in refusal(name="resnet50@resnet50.tv_in1k")
    assert "no receiver named" in refusal(receiver=server.url)
    assert "no condition" in refusal(condition="other")
    assert "sets messages itself" in refusal(parameters={"messages": []})
    refusal(url=server.url)
    refusal(python="os:getcwd")


def test_what_a_model_was_pretrained_on_holds_for_each_of_its_runs(site):
    site.post("/asking", site.inquiry(condition="snippet"))
    site.post("/asking", site.inquiry(pretrained_on="Cholec80"))
    assert [run["pretrained_on"] for run in site.runs()] == ["Cholec80"] * 2
    site.post("/asking", site.inquiry(name="other", pretrained_on="LAION"))
    site.post("/asking", site.inquiry(name="other", condition="snippet"))
    assert [run["pretrained_on"] for run in site.runs()] == ["Cholec80"] * 2 + ["LAION"] * 2


@pytest.mark.parametrize("stored", [{"url": None, "model": "this:s"}, {}, {"receiver": "gone"}])
def test_a_worker_goes_by_no_stored_function_or_address(site, server, stored, capsys):
    (job,) = site.post("/asking", site.inquiry())
    with site.store.write() as session:
        run = session.scalars(select(Run).filter_by(model="vlm")).one()
        asking = run.settings["asking"] | {"receiver": None} | stored
        run.settings = run.settings | {"asking": asking}
    site.work()
    assert site.get(f"/jobs/{job['id']}")["status"] == "failed"
    assert (server.seen, "Zen of Python" in capsys.readouterr().out) == ([], False)


def test_replies_reach_pages_and_backups_but_no_public_archive_and_the_key_nothing(
    site, server, tmp_path
):
    server.script = lambda *_: "<b>Jane</b>"
    site.ask()
    (run,), replies = site.runs(), site.export("replies")
    page = ok(site.client.get(f"{PAGES}/items/{replies[0]['item_id']}")).text
    assert "&lt;b&gt;Jane" in page
    assert "Which phase is this?" in ok(site.client.get(f"{PAGES}/runs/{run['id']}")).text
    for public in (False, True):
        with zipfile.ZipFile(io.BytesIO(site.get("/archive", public=public).content)) as archive:
            assert (b"Jane" in archive.read("replies.csv")) != public

    write_backup(site.store, out=tmp_path / "backup.zip")
    ok(site.client.delete(f"{API}/runs/{run['id']}"))
    assert site.export("replies") == []
    restore(site.store.settings, backup=tmp_path / "backup.zip", replace=True)
    assert json.dumps(site.export("replies")) == json.dumps(replies)
    assert not site.runs()[0]["outdated"]
    kept = (path.read_bytes() for path in site.store.media_dir.rglob("*") if path.is_file())
    assert not any(KEY.encode() in content for content in kept)
