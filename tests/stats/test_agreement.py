import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from phasepanel.stats.agreement import (
    Rating,
    against_reference,
    alpha_with_interval,
    fleiss,
    krippendorff,
)


def rated(items, procedure=lambda item: item):
    """Each item's answers, from readers in turn."""
    return [
        Rating(reader, procedure(item), item, answer)
        for item, answers in enumerate(items)
        for reader, answer in enumerate(answers)
    ]


@pytest.mark.real_data
def test_the_diagnoses_of_fleiss_1971(real_data):
    ratings = np.loadtxt(real_data / "statistics/fleiss_diagnoses.csv", delimiter=",", skiprows=1)
    assert fleiss(rated(ratings.tolist())).kappa.value == pytest.approx(0.4302445, abs=5e-8)


def test_kappa_matches_statsmodels():
    ratings = np.random.default_rng(0).integers(0, 4, (25, 5))
    assert fleiss(rated(ratings.tolist())).kappa.value == pytest.approx(
        fleiss_kappa(aggregate_raters(ratings)[0])
    )


def test_items_may_have_unequal_numbers_of_readers():
    result = fleiss(rated(["aa", "bbbb", "c"]))
    assert (result.kappa.value, result.items, result.answers) == (1, 2, 6)


def test_reasons():
    assert "several participants" in fleiss(rated(["a", "b"])).reason
    assert "is the same" in fleiss(rated(["aa", "aaa"])).reason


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
    for given, ordinal in [(items, False), (numbers, True)]:
        found = alpha_with_interval(rated(given), ordinal=ordinal)
        assert found.value == pytest.approx(krippendorff(given, ordinal=ordinal))
        assert found.low < found.value < found.high


def test_the_interval_of_kappa_is_that_of_leaving_out_procedures_and_readers_by_hand():
    rng = np.random.default_rng(1)
    right = rng.random((30, 5)) < [0.2, 0.5, 0.8, 0.9, 0.95]
    answers = np.where(right, rng.integers(0, 3, (30, 1)), rng.integers(0, 3, (30, 5)))
    ratings = rated(answers.tolist(), lambda item: item // 3)

    def variance(cluster):
        names = {cluster(each) for each in ratings}
        kappas = [fleiss(r for r in ratings if cluster(r) != name).kappa.value for name in names]
        return (len(names) - 1) * np.var(kappas)

    procedures, readers = variance(lambda r: r.procedure), variance(lambda r: r.reader)
    total = procedures + readers - variance(lambda r: (r.reader, r.procedure))
    assert total > procedures
    df = max(4, total**2 / (procedures**2 / 9 + readers**2 / 4))
    half = stats.t.ppf(0.975, df) * total**0.5
    kappa = fleiss(ratings).kappa
    assert kappa.low == pytest.approx(kappa.value - half)


def test_one_procedure_gives_no_interval_and_two_readers_do():
    items = ["ab", "aa", "bb", "bb", "aa", "ba"]
    assert fleiss(rated(items, lambda item: 0)).kappa.low is None
    assert fleiss(rated(items)).kappa.low < 1 / 3


def test_alpha_against_a_reference_pairs_each_answer_with_its_own():
    rows = [(n % 3, n % 4, (n * n) % 5, (n * n + n % 2) % 5) for n in range(24)]
    found = alpha_with_interval(against_reference(rows), ordinal=True)
    assert found.value == pytest.approx(krippendorff([row[2:] for row in rows], ordinal=True))
    assert found.low < found.value < found.high
