"""A withdrawal together with other changes to the same procedure."""

from phasepanel.actions.simulating import simulate
from tests.changes.site import ALIAS, first_file
from tests.support.installations import CONFIRMED, table

REASON = {"reason": "A test"}
MASK = {"x": 0, "y": 0, "width": 0.2, "height": 0.2}


def edit(site, **sections):
    assert site.attempt("PUT", "/definition", first_file() | sections)
    site.prepare()


def withdraw(site, item):
    assert site.attempt("POST", f"/items/{item['id']}/withdrawal", REASON)


def analysed(site):
    """The procedure and item of each simulated response that counts."""
    rows = table(site.get("/exports/responses", cohort="simulated").text)
    return {(row["procedure"], row["item_id"]) for row in rows if row["analysed"] == "1"}


def test_the_items_beside_a_withdrawn_one_follow_corrected_labels(site):
    first, second = site.rows("/items", procedure="op1")
    withdraw(site, first)
    edit(site, phases=[{"name": "Start"}, {"name": "Middle"}, {"name": "End", "aliases": [ALIAS]}])
    in_use = [item for item in site.items() if item["procedure"] == "op1"]
    assert [(item["id"], item["phase"]) for item in in_use] == [(second["id"], "End")]


def test_an_item_beside_a_withdrawn_one_goes_when_its_second_loses_its_label(site):
    edit(site, sampling=first_file()["sampling"] | {"items": 3})
    withdraw(site, site.rows("/items", procedure="op1", status="active")[0])
    site.import_annotations(end_s=21)
    assert [item for item in site.items() if item["second"] > 21] == []


def test_an_anchor_procedure_with_a_withdrawn_item_is_ready_again_once_it_is_cut(site):
    design = first_file()["design"] | {"anchor_items": 2, "anchor_procedures": ["op1"]}
    edit(site, design=design, picture={"masks": [MASK]})
    assert site.attempt("PUT", "/status", {"status": "open", **CONFIRMED})
    assert site.visitor().consent()
    withdraw(site, site.items()[0])
    assert site.attempt(
        "DELETE", f"/restrictions/{site.rows('/restrictions', kind='mask')[0]['id']}"
    )
    assert not site.visitor().consent()

    site.work()
    assert site.visitor().consent()


def test_answers_on_an_earlier_draw_leave_the_analysis_with_their_procedure(site):
    simulate(site.store, study_id=site.study.id, participants=3)
    site.import_annotations(end_s=38)
    site.prepare()
    assert site.attempt("POST", "/procedures/op1/withdrawal", REASON)
    assert {procedure for procedure, _ in analysed(site)} == {"op2", "op3"}


def test_lifting_a_redraw_does_not_bring_back_the_answers_on_a_withdrawn_item(site):
    assert site.attempt("POST", f"/items/{site.items()[0]['id']}/redraw")
    site.work()
    simulate(site.store, study_id=site.study.id, participants=3)
    withdraw(site, site.items()[1])
    before = analysed(site)
    (row,) = site.rows("/restrictions", kind="rejected_second")
    assert site.attempt("DELETE", f"/restrictions/{row['id']}")
    site.prepare()
    assert analysed(site) == before
