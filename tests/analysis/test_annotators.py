"""Each annotator's timeline is kept, and the items that they dispute are marked."""

import io
from zipfile import ZipFile

import pytest
from sqlalchemy import update

from phasepanel.procedures.models import Procedure
from tests.exports.panels import change, records
from tests.support.annotators import add_annotators
from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study


@pytest.fixture
def study(each_store):
    """Items lie 50 s into their segments, so only a boundary that is later disputes them."""
    study = add_study(each_store, procedures=3, sampling={"items": 3})
    late_s = [{"first<b>": 0, "second": 60}, {"first<b>": 0, "Second": 10}, {"first<b>": 0}]
    add_annotators(each_store, study, late_s.__getitem__)
    return study


def test_disputed_items_are_marked_in_exports_the_explorer_and_on_their_page(each_store, study):
    items, client = records(each_store, study, "items"), client_of(each_store)
    assert [item["disputed"] for item in items] == ["0", "1", "1", "0", "0", "0", "", "", ""]
    assert [item["annotator_2_phase"] for item in items[1:3]] == [i["phase"] for i in items[:2]]
    found = ok(client.get(f"{API}/items?disagreement=annotators"))["rows"]
    assert [row["id"] for row in found] == [item["item_id"] for item in items[1:3]]
    page = ok(client.get(f"{PAGES}/items")).text
    assert (page.count(">Disputed<"), "Between annotators" in page) == (2, True)
    page = ok(client.get(f"{PAGES}/items/{items[1]['item_id']}")).text
    assert all(text in page for text in (">Disputed<", "first&lt;b&gt;", ">Differs<"))

    change(each_store, update(Procedure).filter_by(name="case000").values(withdrawn=True))
    assert {r["procedure"] for r in records(each_store, study, "annotators")} == {
        "case001",
        "case002",
    }


def test_the_public_archive_numbers_annotators_and_never_names_them(each_store, study):
    rows = records(each_store, study, "annotators")
    assert {(r["annotator"], r["annotator_name"]) for r in rows} == {
        ("1", "first<b>"),
        ("2", "second"),
    }
    packed = client_of(each_store).get(f"{API}/archive?public=true").content
    with ZipFile(io.BytesIO(packed)) as archive:
        assert len(archive.read("annotators.csv").splitlines()) == len(rows) + 1
        everything = b"".join(map(archive.read, archive.namelist()))
    assert b"first<b>" not in everything
    assert b"case00" not in everything


def test_with_one_annotator_nothing_shows(store):
    study = add_study(store, procedures=1)
    add_annotators(store, study, lambda _: {"only": 0})
    assert records(store, study, "annotators") == []
    assert "annotator_1_phase" not in records(store, study, "items")[0]
    assert "annotators" not in ok(client_of(store).get(f"{PAGES}/items")).text
