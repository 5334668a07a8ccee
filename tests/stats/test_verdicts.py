import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from phasepanel.reports.verdicts import plain, verdict_sentence
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.corrections import holm_levels
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import Verdict, verdicts

estimates = st.builds(Estimate, st.floats(-0.3, 0.3), st.floats(0.002, 0.15), st.integers(2, 60))
families = st.lists(estimates | st.just(Unavailable("No run.")), min_size=1, max_size=8)
JUST_CLEAR = Estimate(0.02 * stats.t.ppf(0.975, 30) + 1e-5, 0.02, 30)
JUST_INSIDE = Estimate(0.05 - 0.02 * stats.t.ppf(0.95, 30) - 1e-5, 0.02, 30)


def in_words(verdict):
    return plain(verdict_sentence(verdict, "People", "a model", ("table", 0)))


def as_read(interval):
    return [float(end.replace("−", "-")) for end in interval.ends.split(" to ")]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(families, st.sampled_from([2.5, 5, 10]), st.sampled_from([0.01, 0.05, 0.1]), st.booleans())
@example([JUST_CLEAR], 5, 0.05, False)
@example([JUST_INSIDE], 5, 0.05, False)
def test_the_printed_intervals_give_the_verdict(family, points, alpha, with_ties):
    for verdict in verdicts(family * (1 + with_ties), margin=points / 100, alpha=alpha):
        if isinstance(verdict, Verdict):
            low, high = as_read(verdict.differ)
            ahead = "people" if low > 0 else "model" if high < 0 else None
            assert verdict.ahead("people", "model") == ahead
            assert (verdict.p_differ < alpha) == bool(ahead)
            low, high = as_read(verdict.equivalent)
            is_inside = -points < low and high < points
            assert verdict.finding.endswith("equivalent") == is_inside
            assert (verdict.p_equivalent < alpha) == is_inside
            # The first interval of a sentence is one that the verdict follows from.
            first = re.search(r"[\d.]+% CI \S+ to [^,;)]+", in_words(verdict))[0]
            assert first in [
                f"{i.percent} CI {i.ends}" for i in (verdict.differ, verdict.equivalent)
            ]


def test_holm_stops_at_the_first_test_that_fails():
    levels = holm_levels([0.04, 0.001, None, 0.02], 0.05)
    assert levels == [0.05 / 3, 0.05 / 4, None, 0.05 / 3]


def test_an_inconclusive_verdict_shows_the_interval_that_includes_zero():
    wide = Estimate(0.2185, 0.0547, 5)
    verdict, *_ = verdicts([wide, *[Unavailable("No run.")] * 5], margin=0.05)
    tested = stats.t.interval(1 - 0.05 / 6, 5, wide.mean, wide.se)
    assert (verdict.differ.low, verdict.differ.high) == pytest.approx(tested)
    assert verdict.equivalent.level == pytest.approx(1 - 0.1 / 6)
    words = in_words(verdict)
    assert "99.17% CI −1.2 to +44.9, which includes zero" in words
    assert words.endswith("uncorrected 95% CI +7.8 to +35.9).")


def test_a_verdict_says_who_was_better():
    family = [Estimate(-0.2, 0.01, 30), Estimate(0.02, 0.002, 30), Estimate(0, 0.2, 30)]
    assert [v.in_short("people better", "model better") for v in verdicts(family, margin=0.05)] == [
        "model better",
        "people better, within the margin",
        "inconclusive",
    ]
