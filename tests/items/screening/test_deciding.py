"""What a decision on a flag covers, and how long it holds."""

import io
import json
from zipfile import ZipFile

import pytest

from phasepanel.backup.restore import restore
from phasepanel.backup.writing import write_backup
from tests.items.screening.scripted import CORNER, ELSEWHERE, SCENE, text
from tests.support.cards import REASON, is_black
from tests.support.installations import API, CONFIRMED


def add_mask(site, name, mask):
    assert site.attempt("POST", f"/procedures/{name}/masks", {"masks": [mask], **REASON})


def lift(site, kind):
    assert site.attempt("DELETE", f"/restrictions/{site.rows('/restrictions', kind=kind)[0]['id']}")


def test_fine_outlasts_a_further_mask_and_a_restore_but_not_a_new_crop(site):
    assert site.decide("acceptance", site.screen(op1=[text(), SCENE]))
    write_backup(site.store, out=site.folder / "backup.zip")
    add_mask(site, "op1", ELSEWHERE)
    site.work()
    assert (len(site.judged), site.get("/screening")["waiting"]) == (8, [])
    restore(site.store.settings, backup=site.folder / "backup.zip", replace=True)
    assert site.screen() == []
    assert site.attempt("PUT", "/procedures/op1/picture", {"crop": CORNER | {"width": 0.8}})
    assert len(site.screen()) == 4


def test_fine_covers_neither_another_place_nor_what_a_mask_hid_at_the_time(site):
    flags = site.screen(op1=[text()])
    add_mask(site, "op1", {"x": 0.1, "y": 0.3, "width": 0.1, "height": 0.2})
    # The stimuli are gone, and the review goes on.
    assert is_black(site.get(f"/flags/{flags[0]['id']}/frame.jpg").content, CORNER | {"width": 0.1})
    assert site.get(f"/flags/{flags[0]['id']}/snippet.mp4").content[4:8] == b"ftyp"
    assert not site.decide("acceptance", flags, picture=flags[0]["picture"])
    assert site.decide("acceptance", flags, picture=site.rows("/flags")[0]["picture"])
    others = site.screen(op1=[text(), text(ELSEWHERE)])
    assert [flag["rectangle"]["x"] for flag in others] == pytest.approx([0.7, 0.7], abs=0.01)
    lift(site, "mask")
    assert [flag["id"] for flag in site.screen()] == [flag["id"] for flag in flags]


def test_a_proposed_mask_undoes_the_crop(site):
    crop = {"x": 0.5, "y": 0.2, "width": 0.5, "height": 0.8}
    assert site.attempt("PUT", "/procedures/op1/picture", {"crop": crop})
    flag, _ = site.screen(op1=[text()])
    wanted = {"x": 0.55, "y": 0.44, "width": 0.15, "height": 0.144}
    assert flag["rectangle"] == pytest.approx(wanted, abs=0.01)
    site.found = {}
    assert site.decide("mask", [flag])
    site.work()
    assert is_black(site.get(f"/items/{flag['item']}/stimuli/frame").content, CORNER)


def test_one_mask_settles_all_that_it_covers_and_can_be_taken_back(site):
    flags = site.screen(op1=[text()], op2=[text(), text(ELSEWHERE)])
    assert len({flag["group"] for flag in flags}) == 3
    assert not site.decide("mask", flags[:1], rectangle=ELSEWHERE)
    assert site.decide("mask", flags[:1], all_procedures=True)
    assert [flag["procedure"] for flag in site.rows("/flags")] == ["op2", "op2"]
    # A second reviewer's page is out of date.
    assert not site.decide("acceptance", flags[:2])
    assert not site.decide("reopening", flags[1:2])
    assert site.decide("reopening", flags[:1])
    assert (site.rows("/restrictions"), len(site.screen())) == ([], 6)


def test_text_that_outlasts_its_mask_is_flagged_again(site):
    flags = site.screen(op1=[text()])
    assert site.decide("mask", flags, rectangle=CORNER | {"width": 0.1})
    assert site.rows("/flags") == []
    site.work()
    assert len(site.rows("/flags")) == 2


def test_leaving_out_replaces_only_the_item_that_showed_it(site):
    first, second = site.screen(op1=[SCENE])
    site.found = {}
    assert not site.decide("exclusion", [first], stretch={"start_s": 38, "end_s": 39})
    assert site.decide("exclusion", [first], stretch={"start_s": 8, "end_s": 13})
    site.work()
    new, same = site.seconds("op1")
    assert (8 <= new < 14, same) == (False, second["second"])
    assert [flag["id"] for flag in site.rows("/flags")] == [second["id"]]
    assert site.owner.get(f"{API}/flags/{first['id']}/frame.jpg").status_code == 404

    site.import_annotations()
    assert site.seconds("op1") == [new, same]
    assert site.decide("reopening", [first])
    site.work()
    assert [flag["id"] for flag in site.rows("/flags")] == [first["id"], second["id"]]


def test_a_stretch_of_a_shown_procedure_needs_a_reason_and_withdraws_its_items(site):
    site.screen()
    assert site.attempt("PUT", "/status", {"status": "open", **CONFIRMED})
    assert site.visitor().consent()
    name = site.rows("/participants")[0]["procedure"]
    path, stretch = f"/procedures/{name}/stretches", {"start_s": 0, "end_s": 20}
    for wrong in ({"start_s": 20}, {"end_s": 41}):
        assert not site.attempt("POST", path, stretch | wrong | REASON)
    assert site.owner.post(API + path, json=stretch).json()["code"] == "needs_reason"
    assert site.attempt("POST", path, stretch | REASON)
    assert [item["status"] for item in site.rows("/items", procedure=name)] == [
        "withdrawn",
        "active",
    ]


def test_the_report_counts_the_decisions(site):
    flags = site.screen(op1=[text()], op2=[SCENE], op3=[SCENE])
    site.found = {}
    assert site.decide("mask", flags[:1])
    assert site.decide("exclusion", flags[2:3])
    site.work()
    assert site.decide("acceptance", flags[3:4])
    assert site.attempt("POST", "/flags/acceptance/all")
    assert site.attempt("POST", "/report")
    site.work()
    with ZipFile(io.BytesIO(site.get("/report").content)) as report:
        results = json.dumps(json.loads(report.read("results.json")))
    assert "raised 6 flags: 3 found fine (2 of them all at once), 2 masked, 1 left out." in results
    assert "that researchers left out: 1." in results
    assert '{"step": "Flags masked", "n": 2}' in results
    assert site.decide("reopening", flags[3:4])
    assert site.owner.get(f"{API}/report").status_code == 404


def test_fine_for_a_label_leaves_open_the_name_that_takes_its_place(site):
    label, name = text(), text().model_copy(update={"start_s": 0.25, "frame_s": 0.5})
    flags = site.screen(op1=[label, name])
    assert len({flag["frame_s"] for flag in flags}) == 4
    assert site.decide("acceptance", flags[:1])
    assert len(site.rows("/flags")) == 3


def test_a_mask_that_was_there_before_settles_no_text_that_sticks_out(site):
    narrow = CORNER | {"width": 0.1}
    flags = site.screen(op1=[text()])
    add_mask(site, "op1", narrow)
    site.work()
    assert site.decide("mask", flags, rectangle=narrow)
    site.work()
    assert len(site.rows("/flags")) == 2
