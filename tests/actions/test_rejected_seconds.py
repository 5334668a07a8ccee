"""A second that was redrawn or excluded never comes back by a new draw."""

import pytest

from tests.support.cards import TIMELINE, annotate, edit, restrictions

OUT_OF_BODY = [
    TIMELINE[0],
    ("Clipping and cutting", 20, 28),
    ("out of body", 28, 33),
    ("Clipping and cutting", 33, 40),
    TIMELINE[2],
]


def seconds(owner, procedure="op1"):
    """The seconds of the procedure's items, once they are prepared."""
    owner.prepare()
    return {item["second"] for item in owner.rows("/items", procedure=procedure)}


def redraw(owner, second):
    (item,) = (row for row in owner.rows("/items", procedure="op1") if row["second"] == second)
    owner.work(f"/items/{item['id']}/redraw")


def rename_a_phase(cards, owner):
    first, *others = owner.get("/definition")["phases"]
    edit(owner, phases=[first | {"name": "Setting up", "aliases": [first["name"]]}, *others])


def change_the_seed(cards, owner):
    edit(owner, seed=2)


def import_a_moved_boundary(cards, owner):
    moved = [TIMELINE[0], ("Clipping and cutting", 20, 41), ("Gallbladder packaging", 41, 60)]
    annotate(cards, op1=moved)
    owner.import_recordings()


@pytest.mark.parametrize("change", [rename_a_phase, change_the_seed, import_a_moved_boundary])
def test_a_redrawn_second_is_no_item_after_a_new_draw(cards, cards_owner, change):
    redraw(cards_owner, 10)
    change(cards, cards_owner)
    drawn = seconds(cards_owner)
    assert len(drawn) == 3
    assert 10 not in drawn
    assert 10 in seconds(cards_owner, "op2")
    assert [row["procedure"] for row in restrictions(cards_owner, "rejected_second")] == ["op1"]


def test_a_rejected_second_replaces_only_its_own_item_in_every_draw(cards_owner):
    owner = cards_owner
    edit(owner, sampling={"items": 6, "sd_fraction": 0.3})
    first = seconds(owner)
    redraw(owner, min(first))
    second = seconds(owner)
    assert (first - second, len(second)) == ({min(first)}, 6)

    edit(owner, seed=2)
    assert seconds(owner) != second
    edit(owner, seed=1)
    assert seconds(owner) == second


def excluded_spans(owner):
    rows = (row for row in owner.export("segments") if row["excluded"] == "1")
    return [(row["procedure"], float(row["start_s"]), float(row["end_s"])) for row in rows]


def test_an_excluded_span_outlasts_annotations_that_lack_it_until_it_is_lifted(cards, cards_owner):
    owner = cards_owner
    annotate(cards, op1=OUT_OF_BODY)
    owner.import_recordings()
    assert excluded_spans(owner) == [("op1", 28, 33)]

    annotate(cards)
    owner.import_recordings()
    drawn = seconds(owner)
    assert len(drawn) == 3
    assert not drawn & set(range(28, 35)), "a still or its 2 s snippet shows the excluded span"
    assert excluded_spans(owner) == [("op1", 28, 33)]

    (span,) = restrictions(owner, "excluded_stretch")
    assert span["procedure"] == "op1"
    owner.send("DELETE", f"/restrictions/{span['id']}")
    owner.import_recordings()
    assert excluded_spans(owner) == []
    assert seconds(owner) == {10, 30, 50}
