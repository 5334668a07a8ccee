"""A small prepared study of synthetic test cards, for tests that use only public interfaces."""

import io
import shutil

import pytest
from PIL import Image, ImageStat

from tests.support.installations import Installation, write_annotations, write_card

TIMELINE = [
    ("Preparation", 0, 20),
    ("Clipping and cutting", 20, 40),
    ("Gallbladder packaging", 40, 60),
]
REASON = {"reason": "A name is burned in"}


def annotate(installation, **timelines):
    """Write the annotations. op1 and op2 have `TIMELINE` unless they are given another."""
    spans = {"op1": TIMELINE, "op2": TIMELINE} | timelines
    write_annotations(installation.recordings / "phases.csv", spans)


def edit(owner, **changes):
    """Save the study with these settings replaced. A dict changes some settings of a section."""
    document = owner.get("/definition")
    for key, value in changes.items():
        document[key] = document[key] | value if isinstance(value, dict) else value
    owner.send("PUT", "/definition", document)


def freeze(owner):
    """Open the study, and return a live participant who has given its first answer."""
    owner.open_study()
    reader = owner.reader()
    reader.begin()
    reader.answer(reader.questions[0]).raise_for_status()
    assert owner.get("")["frozen_at"]
    return reader


def restrictions(owner, kind):
    return [row for row in owner.rows("/restrictions") if row["kind"] == kind]


def is_black(picture, mask):
    """Whether the middle of this rectangle is black in the JPEG. The cards are bright there."""
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    x = round((mask["x"] + mask["width"] / 2) * image.width)
    y = round((mask["y"] + mask["height"] / 2) * image.height)
    return max(ImageStat.Stat(image.crop((x - 4, y - 4, x + 4, y + 4))).mean) < 25


@pytest.fixture(scope="session")
def cards_once(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("cards"))
    for number, name in enumerate(("op1", "op2")):
        write_card(installation.recordings / f"{name}.mp4", hue=number * 50, rate=2)
    annotate(installation)
    document = installation.template()
    # So narrow a draw takes each phase's middle second, whatever the seed.
    document["sampling"] |= {"items": 3, "spacing_s": 3, "sd_fraction": 0.001}
    document["conditions"][1]["length_s"] = 2
    installation.run("study", "create", installation.study_file(document))
    with installation.serving() as owner:
        owner.import_recordings()
        owner.prepare()
    return installation


@pytest.fixture
def cards(cards_once, tmp_path):
    """A draft with the procedures op1 and op2, each with items at 10, 30 and 50 s and one seat."""
    installation = Installation(shutil.copytree(cards_once.folder, tmp_path / "cards"))
    installation.token = cards_once.token
    return installation


@pytest.fixture
def cards_owner(cards):
    """The owner of `cards`, whose server runs and does its jobs."""
    with cards.serving() as owner:
        yield owner
