"""No participant sees a recording before a researcher has confirmed that it identifies nobody."""

import pytest

from tests.support.cards import TIMELINE, annotate
from tests.support.installations import SLUG, write_card


@pytest.mark.parametrize("status", ["open", "pilot"])
def test_without_a_terminal_the_command_needs_confirm(cards, cards_owner, status):
    refused = cards.run("study", status, SLUG, fails=True)
    assert "--confirm" in refused.stderr
    assert f"/s/{SLUG}" not in refused.stdout
    assert cards_owner.get("")["status"] == "draft"

    assert f"/s/{SLUG}?code=" in cards.run("study", status, SLUG, "--confirm").stdout
    assert cards_owner.get("")["status"] == status


@pytest.mark.parametrize("way", ["command", "rest"])
def test_a_recording_added_to_an_open_study_waits_until_it_is_cleared(cards, cards_owner, way):
    owner = cards_owner
    owner.open_study()
    owner.reader()
    write_card(cards.recordings / "op3.mp4", hue=200, rate=2)
    annotate(cards, op3=TIMELINE)
    owner.import_recordings()
    owner.work("/preparation", {"cut_only": True})
    assert len(owner.rows("/items", procedure="op3")) == 3

    def given_out():
        return sorted(row["procedure"] for row in owner.export("participants"))

    # The cleared recordings are still given out, and nothing else.
    admitted = [owner.visitor().consent() for _ in range(2)]
    assert (admitted, given_out()) == ([True, False], ["op1", "op2"])

    if way == "command":
        assert "not screened" in cards.run("study", "open", SLUG, "--confirm", fails=True).stderr
        cards.run("screen", SLUG, "--sign-off", "op3")
    else:
        owner.send("POST", "/procedures/op3/sign-off", {})
    owner.reader()
    assert given_out() == ["op1", "op2", "op3"]
