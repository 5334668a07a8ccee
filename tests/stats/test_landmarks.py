import pytest

from phasepanel.stats.landmarks import Lexicon

LEXICON = {
    "Vessels": ["vessel", "artery"],
    "Vessel loops": ["vessel loop"],
    "Clamps": ["clamp"],
    "Bulldogs": ["bulldog", "bulldog clamp"],
    "Fat": ["fat"],
    "Clips": ["Hem-o-lok", ""],
    "Sutures": ["stitch", "hémostase", "v-loc"],
    "Gallbladder": ["胆嚢", "المرارة", "담낭", "पित्ताशय", "ถุงน้ำดี"],
    "Duct": ["胆嚢管"],
    "Bag": ["バッグ"],
}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The VESSEL-LOOPS", {"Vessel loops"}),
        ("bulldog clamps", {"Bulldogs"}),
        ("bulldog, clamps", {"Bulldogs", "Clamps"}),
        ("arteries/hem o loks", {"Vessels", "Clips"}),
        ("stitches", {"Sutures"}),
        ("hemostase", {"Sutures"}),
        ("he\u0301mostase", {"Sutures"}),
        ("fatigue", set()),
        ("", set()),
        ("主に胆嚢管と回収バッグを見た", {"Duct", "Bag"}),
        ("胆嚢、管", {"Gallbladder"}),
        ("ﾊﾞｯｸﾞとＶ-Ｌｏｃの糸", {"Bag", "Sutures"}),
        ("パック", set()),
        ("رأيت المَرَارَة، فقط", {"Gallbladder"}),
        ("الكبد والمرارة", {"Gallbladder"}),
        ("عنق مرارة", {"Gallbladder"}),
        ("بالنسبة للمرارة", {"Gallbladder"}),
        ("담낭을 보았다", {"Gallbladder"}),
        ("पित्ताशय देखा", {"Gallbladder"}),
        ("เห็นถุงน้ำดีชัด", {"Gallbladder"}),
    ],
)
def test_matching(text, found):
    assert Lexicon(LEXICON).match(text).landmarks == found


def test_unmatched_phrases_are_listed_without_filler():
    text = "The ultrasound probe on the fat and the line of Toldt; ultrasound probe"
    assert Lexicon(LEXICON).match(text).unmatched == {"ultrasound probe", "line of toldt"}


def test_unmatched_phrases_keep_their_script_and_lose_its_filler():
    match = Lexicon(LEXICON, filler="との").match("胆嚢の周りのガーゼと胆嚢管。煙")
    assert match.unmatched == {"周りのガーゼ", "煙"}
