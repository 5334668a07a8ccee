"""The shipped translations are whole. `python -m tests.studies.catalogues` adds new entries."""

import pytest

from phasepanel.studies.file import PRESETS
from phasepanel.studies.languages.catalogues import FOLDER, MODEL_TRANSLATED, shipped_page
from phasepanel.studies.languages.checks import check_translations
from phasepanel.studies.languages.locales import preferred
from phasepanel.studies.languages.overview import language_row
from phasepanel.studies.languages.phrases import Phrase, placeholders
from phasepanel.studies.languages.texts import StudyTexts
from phasepanel.studies.wording import WORDS
from tests.studies.catalogues import english_entries, read
from tests.support.studies import definition


def forms(text):
    return (text,) if isinstance(text, str) else tuple(text)


def faults_of(catalogue):
    faults = []
    for context, id_ in english_entries():
        entry = catalogue.get(id_, context)
        english = forms(id_)[-1]
        if entry is None or entry.fuzzy or forms(entry.id) != forms(id_):
            faults.append(f"no entry for {english!r}")
        elif not all(forms(entry.string)):
            faults.append(f"no translation of {english!r}")
        elif any(placeholders(form) != placeholders(english) for form in forms(entry.string)):
            faults.append(f"other placeholders than in {english!r}")
    return faults


def test_each_catalogue_is_listed():
    assert sorted(file.name for file in FOLDER.iterdir()) == [f"{k}.po" for k in MODEL_TRANSLATED]


@pytest.mark.parametrize("language", MODEL_TRANSLATED)
def test_a_catalogue_has_every_text_with_its_placeholders_and_no_other(language):
    catalogue = read(language)
    assert faults_of(catalogue) == []
    assert len(catalogue) == len([*english_entries()])
    assert "Model-translated" in catalogue.header_comment


def test_the_check_finds_a_missing_text_and_a_missing_placeholder():
    catalogue = read("de")
    catalogue.delete("Your profession")
    catalogue.get("Next", "wording.question.next").string = ""
    catalogue.get("Correct: {phase}", "wording.question.right").string = "Richtig: {Phase}"
    assert faults_of(catalogue) == [
        "no translation of 'Next'",
        "other placeholders than in 'Correct: {phase}'",
        "no entry for 'Your profession'",
    ]


@pytest.mark.parametrize("preset", PRESETS)
def test_an_untouched_preset_is_whole_in_every_shipped_language(preset):
    texts = StudyTexts.of_this_release(definition(preset, languages=["en", *MODEL_TRANSLATED]))
    check_translations(texts, known={})  # No two phases or options read alike.
    for row in (language_row(texts, language) for language in MODEL_TRANSLATED):
        assert (row.missing, row.has_consent) == ([], True)
        assert row.model_translated == row.texts - 5  # Ranges of numbers need no translation.


@pytest.mark.parametrize(
    ("language", "count", "expected"),
    [
        ("en", 1, "1 question"),
        ("en", 1200, "1,200 questions"),
        ("de", 1, "1 Frage"),
        ("de", 1200, "1.200 Fragen"),
        ("de-CH", 2, "2 Fragen"),
        ("fr", 0, "0 question"),
        ("fr", 1200, "1\N{NARROW NO-BREAK SPACE}200 questions"),
        ("ja", 1, "全1問"),
    ],
)
def test_plural_forms_and_numbers_follow_the_language(language, count, expected):
    assert shipped_page("consent", language)["questions"].format(count=count) == expected


def test_filling_in_a_text_only_puts_values_in():
    assert Phrase("", "{label} {label.upper} {0} {").format(label="{count}") == (
        "{count} {label.upper} {0} {"
    )
    assert WORDS["forms"]["missing"].format(label="Why?") == "Please answer: Why?"


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("de-AT,de;q=0.9,en;q=0.8", "de"),
        ("sv, en;q=0.2, de;q=0.7", "de"),
        ("PT", "pt-BR"),
        ("zh-TW,zh;q=0.9", "zh-Hant"),
        ("zh-nonsense-1", "zh-Hans"),
        ("de;q=0, en;q=0.1", "en"),
        ("sv,*;q=0.5", None),
        (";;,q=,de;q=x", None),
        ("", None),
    ],
)
def test_a_browser_gets_the_offered_language_that_it_ranks_highest(header, expected):
    assert preferred(header, ["en", "de", "pt-BR", "zh-Hans", "zh-Hant"]) == expected
