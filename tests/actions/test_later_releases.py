"""A frozen study keeps its protocol under a later release, which a patched copy stands in for."""

import os
import re
import shutil
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.cards import freeze
from tests.support.installations import SLUG, Installation

REWORDED = "Reworded by a later release"
CONSENT, INSTRUCTION, BUTTON = ("consent", "video"), ("section", "final"), ("consent", "start")


def upgrade(installation):
    """Let the installation run a copy of the package. Returns the copy's folder, for patching."""
    folder = installation.folder / "later"
    package = Path(find_spec("phasepanel").origin).parent
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    paths = [str(folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    installation.environment["PYTHONPATH"] = os.pathsep.join(paths)
    return folder


def add_setting(release, section):
    header = re.compile(rf'^class {section}\(\w+\):\n( +""".*?"""\n)?', re.M | re.S)
    (file,) = (f for f in release.glob("*/studies/**/*.py") if header.search(f.read_text()))
    file.write_text(header.sub(r"\g<0>    later_setting: int = 3\n", file.read_text()))


def reword(release, page, key):
    """Returns the text as it was."""
    (file,) = release.rglob("wording.toml")
    text = file.read_text()
    was = tomllib.loads(text)[page][key]
    file.write_text(text.replace(f'{key} = "{was}"', f'{key} = "{REWORDED}: {key}"'))
    return was


def frozen_hash(owner):
    return owner.export("participants")[0]["protocol_hash"]


@pytest.mark.parametrize("section", ["Design", "Sampling"])
def test_a_new_setting_changes_neither_the_hash_nor_the_draws(cards, section):
    with cards.serving() as owner:
        owner.open_study()
        open_form = owner.visitor().open()
        freeze(owner)
        protocol, items = frozen_hash(owner), owner.export("items")

    add_setting(upgrade(cards), section)

    with cards.serving() as owner:
        assert owner.get("/definition")[section.lower()]["later_setting"] == 3
        assert owner.prepare() == []
        assert owner.export("items") == items
        newcomer = owner.visitor()
        assert newcomer.open()["protocol"] == protocol
        # A consent form that was open during the upgrade is still good.
        assert newcomer.visit("/start", "POST", data=open_form) == "begin"
        newcomer.finish()
        assert [row["protocol_hash"] for row in owner.export("participants")] == [protocol] * 2


def test_readers_of_a_frozen_study_keep_its_wording_but_get_new_buttons(cards):
    with cards.serving() as owner:
        freeze(owner)
        protocol = frozen_hash(owner)

    release = upgrade(cards)
    consent, instruction, _ = (reword(release, *text) for text in (CONSENT, INSTRUCTION, BUTTON))

    with cards.serving() as owner:
        newcomer = owner.visitor()
        assert newcomer.open()["protocol"] == protocol
        assert f"{REWORDED}: start" in newcomer.page
        assert consent in newcomer.page
        assert newcomer.consent()
        newcomer.begin()
        assert instruction in newcomer.page
    printed = cards.run("study", "protocol", SLUG).stdout
    assert consent in printed
    assert instruction in printed


def test_a_new_studys_hash_covers_consent_and_instructions_but_no_button(tmp_path):
    def hash_with(*reworded):
        (folder := tmp_path / "-".join(["release", *reworded])).mkdir()
        installation = Installation(folder)
        if reworded:
            reword(upgrade(installation), *reworded)
        installation.run("study", "create", installation.study_file(installation.template()))
        printed = installation.run("study", "protocol", SLUG).stdout
        return re.search(r"\b[0-9a-f]{32,}\b", printed)[0]

    today = hash_with()
    assert hash_with(*BUTTON) == today
    assert len({today, hash_with(*CONSENT), hash_with(*INSTRUCTION)}) == 3
