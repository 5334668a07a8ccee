import numpy as np
import pytest

from phasepanel.stats.subgroups import halved, p_levels_differ, pool_small
from phasepanel.stats.unavailable import Unavailable


@pytest.mark.parametrize(
    ("sizes", "kept", "rest"),
    [
        ([5, 9], "ab", 0),
        ([9, 6, 3, 2], "ab", 5),
        ([9, 6, 1], "a", 7),  # The lone one could be worked out from the total.
        ([1] * 20, "", 20),
        (list(range(5, 15)), "cdefghij", 11),
    ],
)
def test_no_level_is_shown_that_is_too_small_to_hide_in(sizes, kept, rest):
    levels = {chr(97 + i): [i] * size for i, size in enumerate(sizes)}
    large, others = pool_small(levels, lambda members: len(members) >= 5)
    assert ("".join(large), len(others)) == (kept, rest)


def test_only_many_numbers_are_halved():
    ages = {str(n): str(40 + n) for n in range(9)}
    assert list(halved(ages).values()) == ["Up to 44"] * 5 + ["Over 44"] * 4
    assert halved(ages | {"x": "old"}) is halved(ages | {"x": "nan"}) is halved({"a": "1"}) is None


def rejected(cells, level_of, *, shift=0.0, studies=150):
    """The share of simulated studies in which the levels differ at 5%."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(studies):
        readers, procedures = rng.normal(size=(2, 40))
        levels = [[], [], []]
        for r, p in cells:
            value = readers[r] + procedures[p] + rng.normal() + shift * (level_of(r, p) == 0)
            levels[level_of(r, p)].append((value, r, p))
        found += p_levels_differ(levels) < 0.05
    return found / studies


@pytest.mark.parametrize(
    ("cells", "level_of"),
    [
        ([(n, n) for n in range(30)], lambda r, p: r % 3),
        ([(n, n % 8) for n in range(30)], lambda r, p: r % 3),
        ([(r, p) for r in range(5) for p in range(18)], lambda r, p: p % 3),
    ],
    ids=["own procedures", "shared procedures", "panel by centre"],
)
def test_the_test_of_levels_keeps_its_size_and_finds_a_difference(cells, level_of):
    assert rejected(cells, level_of) <= 0.07
    assert rejected(cells, level_of, shift=4, studies=20) >= 0.8


def test_one_level_cannot_be_tested():
    assert isinstance(p_levels_differ([[(1, "r", "p")]]), Unavailable)
