"""Timelines and items follow what the study file now says that a label means."""

import pytest

from tests.support.cards import TIMELINE, annotate, edit


def give_alias(owner, alias, *, to):
    """Make it an alias of that phase, and of no other."""
    phases = owner.get("/definition")["phases"]
    for phase in phases:
        others = [each for each in phase["aliases"] if each != alias]
        phase["aliases"] = [*others, alias] if phase["name"] == to else others
    edit(owner, phases=phases)


def timeline(owner):
    rows = (row for row in owner.export("segments") if row["procedure"] == "op1")
    return [(row["label"], float(row["start_s"]), float(row["end_s"])) for row in rows]


# As an alias of Preparation, the label's span was joined with the one before it.
@pytest.mark.parametrize("wrong", ["Gallbladder dissection", "Preparation"])
def test_moving_an_alias_to_another_phase_remakes_the_timeline_and_items(cards, cards_owner, wrong):
    owner = cards_owner
    give_alias(owner, "Clips", to=wrong)
    annotate(cards, op1=[TIMELINE[0], ("Clips", 20, 40), TIMELINE[2]])
    owner.import_recordings()
    owner.prepare()
    assert [label for label, start_s, end_s in timeline(owner) if start_s <= 30 < end_s] == [wrong]

    give_alias(owner, "Clips", to="Clipping and cutting")

    assert timeline(owner) == TIMELINE
    owner.prepare()
    assert [(item["second"], item["phase"]) for item in owner.rows("/items", procedure="op1")] == [
        (10, "Preparation"),
        (30, "Clipping and cutting"),
        (50, "Gallbladder packaging"),
    ]
