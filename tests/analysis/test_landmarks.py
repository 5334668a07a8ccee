import pytest

from phasepanel.analysis.feedback import FeedbackRow
from phasepanel.analysis.landmarks import _shipped, landmark_finder
from phasepanel.studies.file import parse_study_file, preset_text


def preset_named(name):
    return parse_study_file(preset_text(name).encode(), name=name)


def found(preset, language, text):
    find = landmark_finder(preset_named(preset))
    return find(FeedbackRow("p", language, "frame", 3, text, None, None, {}))


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Die Gallenblase und die Leber, Clips"),
        ("de-CH", "gallbladder, Leber und Clips"),
        ("fr", "la vésicule biliaire et le foie, les clips"),
        ("es", "la vesicula, el hígado y los clips"),
        ("it", "la colecisti, il fegato e le clip"),
        ("nl", "de galblaas en de lever, clips"),
        ("ja", "胆嚢と肝臓のクリップ"),
    ],
)
def test_a_preset_finds_its_landmarks_in_each_shipped_language(language, text):
    match = found("cholec80", language, text)
    assert (match.landmarks, match.unmatched) == ({"Gallbladder", "Liver", "Clips"}, set())


def test_a_translation_counts_only_in_its_own_language():
    assert found("rapn", "fr", "la rate").landmarks == {"Spleen"}
    assert found("rapn", "en", "the rate").landmarks == set()
    assert found("rapn", "ar", "kidney").landmarks == {"Kidney"}


def test_japanese_counts_for_someone_who_consented_in_another_language():
    assert found("cholec80", "en", "胆嚢と肝臓").landmarks == {"Gallbladder", "Liver"}


def test_every_landmark_of_the_presets_has_terms_in_every_language_and_none_is_idle():
    lexicons = [preset_named(name).analysis.landmarks for name in ("rapn", "cholec80")]
    terms = [set(own) for each in lexicons for group in each.values() for own in group.values()]
    for translated in _shipped().values():
        assert translated.keys() - set().union(*terms) == {"_filler"}
        assert [own for own in terms if not own & translated.keys()] == []
