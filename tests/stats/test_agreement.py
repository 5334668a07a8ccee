import numpy as np
import pytest
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from phasepanel.stats.agreement import fleiss, krippendorff


@pytest.mark.real_data
def test_the_diagnoses_of_fleiss_1971(real_data):
    ratings = np.loadtxt(real_data / "statistics/fleiss_diagnoses.csv", delimiter=",", skiprows=1)
    assert fleiss(ratings.tolist()).kappa == pytest.approx(0.4302445, abs=5e-8)


def test_kappa_matches_statsmodels():
    ratings = np.random.default_rng(0).integers(0, 4, (25, 5))
    assert fleiss(ratings.tolist()).kappa == pytest.approx(
        fleiss_kappa(aggregate_raters(ratings)[0])
    )


def test_items_may_have_unequal_numbers_of_readers():
    result = fleiss(["aa", "bbbb", "c"])
    assert (result.kappa, result.items, result.answers) == (1, 2, 6)


def test_reasons():
    assert "several readers" in fleiss(["a", "b"]).reason
    assert "is the same" in fleiss(["aa", "aaa"]).reason


def test_alpha_on_the_example_in_krippendorffs_note_of_2011():
    items = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    numbers = [[*map(int, item)] for item in items]
    assert krippendorff(items) == pytest.approx(0.743, abs=5e-4)
    assert krippendorff(numbers, ordinal=True) == pytest.approx(0.815, abs=5e-4)
    assert "is the same" in krippendorff(["aa", "aa"]).reason
