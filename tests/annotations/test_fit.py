from fractions import Fraction

import pytest

from phasepanel.annotations.fit import Pairing, check_fit
from phasepanel.annotations.options import parse_rate
from phasepanel.annotations.problems import Findings
from phasepanel.errors import UserError
from tests.annotations.reading import annotations_of, write


def check(tmp_path, end, *, partial=False, **options):
    (annotation,) = annotations_of(write(tmp_path, f"phase,start,end\nA,0,{end}"), **options)
    findings = Findings()
    check_fit([Pairing(annotation, 1000, Fraction(25))], findings, partial=partial)
    return " ".join(findings.problems)


@pytest.mark.parametrize(
    ("end", "options"),
    [(1002, {}), (500, {}), (100, {"partial": True}), (20_000, {"fps": 25, "partial": True})],
)
def test_fitting_labels_pass(tmp_path, end, options):
    assert check(tmp_path, end, **options) == ""


@pytest.mark.parametrize(
    ("end", "options", "words"),
    [
        (1003, {"partial": True}, "row 2: the labels of op1 reach 1003.0 s"),
        (999_000, {}, "--unit milliseconds"),
        (25_000, {}, "--unit frames --fps 25"),
        (30_000, {"fps": 25}, "--fps 30"),
        (25_000, {"fps": 30}, "reach 833.3 s"),
        (25_000, {"fps": 30}, "--fps 25"),
        (1000, {"fps": 25}, "--unit seconds"),
        (499, {}, "--partial"),
        ("16:30:00", {}, "took for hours"),
    ],
)
def test_misfits_name_what_fits(tmp_path, end, options, words):
    assert words in check(tmp_path, end, **options)


def test_rates_are_exact():
    assert parse_rate("29.97") == parse_rate("30000/1001") == Fraction(30000, 1001)
    assert [parse_rate(text) for text in ("30", "12,5")] == [30, Fraction(25, 2)]
    for text in ("0", "fast", "1/0", "nan", "inf"):
        with pytest.raises(UserError, match="no frame rate"):
            parse_rate(text)
