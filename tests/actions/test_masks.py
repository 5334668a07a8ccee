"""A mask stays on the pictures until someone lifts that very mask."""

import tomllib

import pytest

from tests.support.cards import REASON, freeze, is_black, restrictions
from tests.support.installations import API, SLUG

NAME_BOX = {"x": 0.5, "y": 0.1, "width": 0.3, "height": 0.4}
FACE = {"x": 0.1, "y": 0.5, "width": 0.3, "height": 0.4}
CROP = {"x": 0.0, "y": 0.0, "width": 0.95, "height": 0.95}


def blacked_out(owner, procedure):
    """Which of the two rectangles are black on the procedure's stills, once they are prepared."""
    owner.wait_for_jobs()
    owner.prepare()
    items = owner.rows("/items", procedure=procedure)
    stills = [owner.send("GET", f"/items/{item['id']}/stimuli/frame").content for item in items]
    assert len(stills) == 3
    first, *others = ([m for m in (NAME_BOX, FACE) if is_black(still, m)] for still in stills)
    assert others == [first, first]
    return first


def mask_all(owner, mask):
    owner.work("/procedures/op1/masks", {"masks": [mask], "all_procedures": True} | REASON)


def save_picture(researcher, procedure, **picture):
    researcher.send("PUT", f"/procedures/{procedure}/picture", picture)


def typed(mask):
    return ",".join(map(str, mask.values()))


@pytest.mark.parametrize("state", ["draft", "open", "frozen"])
@pytest.mark.parametrize("way", ["command", "file", "definition"])
def test_an_older_study_file_saves_its_edit_and_lifts_no_mask(cards, cards_owner, way, state):
    owner = cards_owner
    older = tomllib.loads(owner.send("GET", "/file").text)
    older["training"]["epochs"] = 7
    if state == "open":
        owner.open_study()
    elif state == "frozen":
        freeze(owner)
    mask_all(owner, NAME_BOX)

    if way == "command":
        cards.run("study", "update", cards.study_file(older))
    elif way == "file":
        content, kind = cards.study_file(older).read_bytes(), "application/octet-stream"
        owner.send("PUT", "/file", content=content, headers={"Content-Type": kind})
    else:
        owner.send("PUT", "/definition", older)

    assert owner.get("/definition")["training"]["epochs"] == 7
    assert blacked_out(owner, "op1") == blacked_out(owner, "op2") == [NAME_BOX]
    if state != "draft":
        reader = owner.reader()
        reader.begin()
        assert is_black(reader.stimulus(reader.questions[0]).content, NAME_BOX)


def test_the_command_says_that_it_kept_a_mask_and_how_to_lift_it(cards, cards_owner):
    older = cards.study_file(tomllib.loads(cards_owner.send("GET", "/file").text))
    assert "restrictions" not in cards.run("study", "update", older).stderr
    mask_all(cards_owner, NAME_BOX)
    told = cards.run("study", "update", older).stderr
    assert "mask" in told
    assert "restrictions" in told


@pytest.mark.parametrize("way", ["command", "rest"])
def test_lifting_one_mask_leaves_the_other_and_is_on_record(cards, cards_owner, way):
    owner = cards_owner
    mask_all(owner, NAME_BOX)
    (lifted,) = restrictions(owner, "mask")
    assert not lifted["procedure"]
    assert lifted["description"]
    mask_all(owner, FACE)
    (kept,) = (row for row in restrictions(owner, "mask") if row["id"] != lifted["id"])
    events = owner.get("/audit")["total"]

    if way == "command":
        lines = cards.run("restrictions", "list", SLUG).stdout.splitlines()
        assert {line.split()[0] for line in lines[1:]} == {lifted["id"], kept["id"]}
        cards.run("restrictions", "lift", SLUG, lifted["id"])
    else:
        owner.send("DELETE", f"/restrictions/{lifted['id']}")

    since = owner.rows("/audit")[:-events]
    assert [event for event in since if "lift" in event["action"].lower()]
    assert restrictions(owner, "mask") == [kept]
    assert blacked_out(owner, "op2") == [FACE]


def test_a_viewer_lifts_nothing(cards_owner):
    mask_all(cards_owner, NAME_BOX)
    (mask,) = restrictions(cards_owner, "mask")
    viewer = cards_owner.invite("Test viewer", "viewer")
    assert viewer.client.delete(f"{API}/restrictions/{mask['id']}").status_code == 403
    assert restrictions(cards_owner, "mask") == [mask]


def test_saving_a_crop_keeps_the_mask_that_a_colleague_added(cards_owner):
    save_picture(cards_owner.invite("Test editor", "editor"), "op1", masks=[NAME_BOX])
    save_picture(cards_owner, "op1", crop=CROP, masks=[])
    assert blacked_out(cards_owner, "op1") == [NAME_BOX]
    assert blacked_out(cards_owner, "op2") == []


def test_saving_a_picture_adds_its_masks_and_lifts_only_those_it_names(cards_owner):
    owner = cards_owner
    save_picture(owner, "op1", masks=[NAME_BOX])
    save_picture(owner, "op1", masks=[FACE])
    assert blacked_out(owner, "op1") == [NAME_BOX, FACE]

    save_picture(owner, "op2", masks=[NAME_BOX])
    (first,) = (row for row in restrictions(owner, "mask") if row["procedure"] == "op2")
    save_picture(owner, "op2", masks=[NAME_BOX, FACE])
    assert sorted(row["procedure"] for row in restrictions(owner, "mask")) == [
        *("op1", "op1", "op2", "op2")
    ]
    save_picture(owner, "op2", lift=[first["id"]])
    assert blacked_out(owner, "op2") == [FACE]
    assert blacked_out(owner, "op1") == [NAME_BOX, FACE]


def test_the_masks_command_adds_and_none_lifts_only_the_procedures_own(cards, cards_owner):
    cards.run("procedures", "masks", SLUG, "op1", typed(NAME_BOX))
    cards.run("procedures", "masks", SLUG, "op1", typed(FACE))
    assert blacked_out(cards_owner, "op1") == [NAME_BOX, FACE]

    cards.run("procedures", "masks", SLUG, "op2", typed(NAME_BOX))
    mask_all(cards_owner, FACE)
    cards.run("procedures", "masks", SLUG, "op1", "none")
    assert blacked_out(cards_owner, "op1") == [FACE]
    assert blacked_out(cards_owner, "op2") == [NAME_BOX, FACE]
