"""Each setting has one description, which the study file and the dashboard's form both show."""

import html
import re

import pytest

from phasepanel.studies.definition.document import Definition
from phasepanel.studies.file import PRESETS, parse_study_file, preset_text
from tests.support.filmed import PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study

SCHEMA = Definition.model_json_schema()
DESCRIPTIONS = {
    f"{section['title']}.{key}": setting.get("description", "")
    for section in (SCHEMA, *SCHEMA["$defs"].values())
    for key, setting in section.get("properties", {}).items()
}


def test_every_setting_is_described_in_sentences_without_a_command():
    assert {"Definition.seed", "Mask.x", "Exclusions.profile"} <= DESCRIPTIONS.keys()
    for name, text in DESCRIPTIONS.items():
        assert re.fullmatch(r'[A-Z].*\."?', text), f"{name} needs a description"
        assert not re.search(r"`|--|phasepanel ", text), name


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_explains_every_setting_in_its_comments(preset):
    comments = " ".join(re.findall(r"(?m)^# +(.*)", preset_text(preset)))
    lacking = [name for name, text in DESCRIPTIONS.items() if text not in comments]
    assert lacking == ["Definition.format", "Definition.translated_from"]  # Nobody sets these.


def test_a_comment_stands_above_its_setting_and_spells_the_choices():
    assert '# Write "each_section" or "last_section".\nown_feedback =' in preset_text("blank")


def test_the_examples_in_the_comments_are_valid_settings():
    text = re.sub(r"(?m)^(masks|primary) = \[\]$", "", preset_text("blank"))
    text = re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", text)
    definition = parse_study_file(text.encode(), name="study.toml")
    assert (definition.training.batch_frames, len(definition.feedback)) == (32, 1)


def test_the_form_shows_every_description(store):
    add_study(store)
    page = html.unescape(ok(client_of(store).get(f"{PAGES}/file")).text)
    lacking = [name for name, text in DESCRIPTIONS.items() if text not in page]
    not_in_the_form = ("format", "slug", "translations", "translated_from")
    assert lacking == [f"Definition.{name}" for name in not_in_the_form]
