import pytest

from phasepanel.errors import UserError
from phasepanel.studies.file import PRESETS, parse_study_file, preset_text, study_file_text


def parsed(text, encoding="utf-8"):
    return parse_study_file(text.encode(encoding), name="study.toml")


@pytest.mark.parametrize(("preset", "phases"), [("rapn", 15), ("cholec80", 7), ("blank", 2)])
def test_presets_hold_the_published_design(preset, phases):
    definition = parsed(preset_text(preset))
    assert (definition.slug, len(definition.phases)) == (preset, phases)
    assert (definition.sampling.items, definition.sampling.spacing_s) == (17, 30)
    conditions = [(c.name, c.length_s, c.model) for c in definition.conditions]
    assert conditions == [("frame", 0, "resnet50"), ("snippet", 10, "lstm10")]
    assert (definition.design.order, definition.training.recipe) == ("fixed", "paper")


def test_the_assisted_preset_asks_twice_and_the_panel_rates_three_criteria():
    assisted, panel = (parsed(preset_text(name)) for name in ("assisted", "cvs"))
    assert ([c.assist for c in assisted.conditions], len(assisted.phases)) == (["after"], 7)
    assert [*panel.asked] == ["two_structures", "triangle_cleared", "cystic_plate", "confidence"]
    assert (panel.design.is_crossed, panel.design.capacity(40), panel.phases) == (True, 5, ())


@pytest.mark.parametrize("preset", PRESETS)
def test_a_downloaded_file_reads_back_the_same(preset):
    definition = parsed(preset_text(preset))
    assert parsed(study_file_text(definition)) == definition


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_as_editors_save_it(encoding, line_end):
    text = preset_text("cholec80").replace("Recognising the", "Étude à Liège:")
    assert parsed(text.replace("\n", line_end), encoding) == parsed(text)
    assert parsed(text).title.startswith("Étude à Liège:")


def test_no_break_spaces_from_a_word_processor_are_spaces():
    text = preset_text("blank")
    assert parsed(text.replace(" = ", "\N{NO-BREAK SPACE}= ")) == parsed(text)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("spacing_s = 30", "spacing = 30", "sampling.spacing: no such setting"),
        ("items = 17", "items = 0", "sampling.items: give 1 or more"),
        ('slug = "blank"', 'slug = "../x"', "slug: use small letters"),
        ('slug = "blank"', "slug = “blank”", "straight quotes"),
        ("Second phase", "FIRST-PHASE", "repeated: firstphase"),
        ('model = "lstm10"', 'model = "LSTM10"', "there is no model 'LSTM10'"),
        ('group_by = "profession"', 'group_by = "job"', "no profile question 'job'"),
    ],
)
def test_a_mistake_is_named(old, new, told):
    with pytest.raises(UserError, match=told):
        parsed(preset_text("blank").replace(old, new))


def test_an_oversized_file_is_refused():
    with pytest.raises(UserError, match="over 1 MB"):
        parsed("#" * 1_000_001)
