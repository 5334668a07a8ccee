import numpy as np
import pytest
from scipy import stats

from phasepanel.stats.annotators import (
    Pooled,
    agreement,
    boundaries,
    cohen,
    cross_table,
    labelled_by_one,
    over_procedures,
    ratio,
    transitions,
)


def changes(text):
    """The transitions of a timeline with a letter for each second, and a dot for no phase."""
    return transitions((phase, t, t + 1) for t, phase in enumerate(text) if phase != ".")


def test_seconds_that_neither_labels_are_left_out_and_those_that_one_labels_disagree():
    table = cross_table(np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1, 1, 2, 2, 2]), phases=2)
    assert (table.sum(), agreement(table), labelled_by_one(table)) == (4, 0.5, 0.25)


def test_kappa_of_a_table_worked_by_hand():
    # 35 of 50 agree, and by chance half would.
    assert cohen(np.array([[20.0, 5], [10, 15]])) == pytest.approx(0.4)
    assert over_procedures([np.array([[9.0, 0], [0, 0]])] * 2, cohen) == Pooled(None)


def test_with_equal_weights_the_jackknife_is_the_t_interval_over_procedures():
    shares = np.array([0.5, 0.6, 0.55, 0.7, 0.62])
    found = over_procedures([np.array([100 * share, 100]) for share in shares], ratio)
    expected = stats.ttest_1samp(shares, 0).confidence_interval()
    assert (found.value, found.low, found.high) == pytest.approx((shares.mean(), *expected))
    assert over_procedures([np.array([1.0, 2]), np.zeros(2)], ratio) == Pooled(0.5)
    assert over_procedures([], ratio) == Pooled(None)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("aaabbbcc", "aabbbbbc", [("b", 1), ("c", 1)]),
        ("aa.abb", "aaa..b", [("b", 1)]),
        # One skips a phase: no change of theirs is taken for the other's.
        ("aabbcc", "aaaccc", [("b", None), ("c", None), ("c", None)]),
        # A phase recurs for one only: the nearest is matched, and only once.
        ("aabaaabb", "aaaaabbb", [("b", 1), ("b", None), ("a", None)]),
        # The same change at quite another time is another change.
        ("ab......", "......ab", [("b", None), ("b", None)]),
    ],
)
def test_boundaries_are_matched_one_to_one_and_the_rest_are_counted(first, second, expected):
    assert boundaries(changes(first), changes(second)) == expected
    assert boundaries(changes(second), changes(first)) == expected
