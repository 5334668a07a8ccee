"""Lifting each kind of restriction, and refusing to."""

import pytest

from phasepanel.actions.change import Caller
from phasepanel.actions.studies import update_study
from phasepanel.studies.file import validate
from tests.changes.site import OUT_OF_BODY, first_file
from tests.support.installations import API, CONFIRMED

REASON = {"reason": "A test"}


def seconds(site):
    return [(item["procedure"], item["second"]) for item in site.items()]


def lift(site, kind):
    (row,) = site.rows("/restrictions", kind=kind)
    return site.owner.delete(f"{API}/restrictions/{row['id']}")


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("rejected_second", "/items/{id}/redraw"),
        ("withdrawn_item", "/items/{id}/withdrawal"),
        ("withdrawn_procedure", "/procedures/{procedure}/withdrawal"),
    ],
)
def test_rule_9_lifting_gives_the_first_items_again(site, kind, path):
    before = seconds(site)
    assert site.attempt("POST", path.format(**site.items()[0]), REASON)
    site.prepare()
    assert seconds(site) != before
    assert lift(site, kind).is_success
    site.prepare()
    assert seconds(site) == before
    assert all(row["in_pool"] for row in site.rows("/procedures"))
    assert site.rows("/audit")[1]["kind"] == "restriction_lifted"


def test_rule_7_a_withdrawal_is_final_once_a_live_participant_has_the_procedure(site):
    assert site.attempt("PUT", "/status", {"status": "open", **CONFIRMED})
    assert site.visitor().consent()
    name = site.rows("/participants")[0]["procedure"]
    assert site.attempt("POST", f"/procedures/{name}/withdrawal", REASON)
    assert f"has been given {name}" in lift(site, "withdrawn_procedure").json()["detail"]
    assert site.attempt("POST", "/link")
    assert [row["can_lift"] for row in site.rows("/restrictions")] == [False] * 3


def test_an_excluded_stretch_is_lifted_only_once_the_annotations_lack_it(site):
    before = seconds(site)
    site.import_annotations(out_of_body={"op1"})
    assert "still exclude that time" in lift(site, "excluded_stretch").json()["detail"]
    site.import_annotations()
    findings = site.get(f"/jobs/{site.rows('/jobs')[0]['id']}")["result"]["statements"]
    assert any(
        "op1 keeps excluded spans" in line and str(OUT_OF_BODY[0]) in line for line in findings
    )
    assert lift(site, "excluded_stretch").is_success
    site.prepare()
    assert seconds(site) == before


def test_a_removed_procedure_stays_out_of_imports_and_returns_with_its_mask(site):
    mask = {"masks": [{"x": 0, "y": 0, "width": 0.5, "height": 0.5}]}
    assert site.attempt("PUT", "/procedures/op1/picture", mask)
    assert site.attempt("DELETE", "/procedures/op1")
    site.import_annotations()
    assert [row["name"] for row in site.rows("/procedures")] == ["op2", "op3"]
    assert site.rows("/restrictions", kind="removed_procedure")[0]["procedure"] == "op1"
    assert lift(site, "removed_procedure").is_success
    site.import_annotations()
    assert "Mask at 0,0" in site.owner.get("/admin/studies/cards/procedures/op1").text


def test_lifting_twice_or_through_another_study_is_not_found(site):
    assert site.attempt("POST", f"/items/{site.items()[0]['id']}/redraw")
    (row,) = site.rows("/restrictions")
    site.owner.post("/api/v1/studies", json={"slug": "other"})
    other = site.owner.delete(f"/api/v1/studies/other/restrictions/{row['id']}")
    assert (other.status_code, other.json()["code"]) == (404, "no_such_restriction")
    statuses = [site.owner.delete(f"{API}/restrictions/{row['id']}").status_code for _ in range(2)]
    assert statuses == [202, 404]


def test_a_file_that_stops_excluding_a_label_says_that_its_stretches_stay(site):
    site.import_annotations(out_of_body={"op1"})
    document = first_file() | {"labels": {"exclude": [], "ignore": ["out of body"]}}
    kept = update_study(Caller(site.store, site.study.id), validate(document, name="An edit"))
    assert kept == (0, 1)
    assert "no longer excludes: 1." in site.owner.get("/admin/studies/cards/file").text


def test_a_pilot_reader_whose_unanswered_item_is_redrawn_can_still_be_analysed(site):
    assert site.attempt("PUT", "/status", {"status": "pilot", **CONFIRMED})
    reader = site.visitor()
    assert reader.consent()
    name = site.rows("/participants", cohort="pilot")[0]["procedure"]
    item = next(item for item in site.items() if item["procedure"] == name)
    assert site.attempt("POST", f"/items/{item['id']}/redraw")
    assert len(reader.finish()) == 2
    assert site.rows("/participants", cohort="pilot")[0]["standing"] == "analysed"
