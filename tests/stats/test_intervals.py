"""How often the intervals of agreement, correlation and the other scores hold the truth.

`python -m tests.stats.test_intervals 1000` prints the rates that docs/statistics.md gives.
"""

import sys
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score

from phasepanel.stats.agreement import Rating, alpha_with_interval, fleiss
from phasepanel.stats.calibration import model_calibration
from phasepanel.stats.correlation import correlation
from phasepanel.stats.scored_sides import balanced_accuracy_and_f1
from tests.stats.test_designs import DESIGNS, Simulated

OPTIONS = 5


def one_study(design, rng):
    """Each statistic that the design allows, as its value and the ends of its interval."""
    study = Simulated(design, rng)
    readers, procedures = study.reader.tolist(), study.procedure.tolist()
    true = rng.integers(OPTIONS, size=study.item.max() + 1)[study.item]
    right, model_right = study.people(0.5), study.model(0.5)
    people = np.where(right, true, (true + rng.integers(1, OPTIONS, len(true))) % OPTIONS)
    model = np.where(model_right, true, (true + 1) % OPTIONS)
    balanced, f1 = balanced_accuracy_and_f1(true, people, model, readers, procedures)
    found = {"Balanced accuracy": balanced.first, "Difference in weighted F1": f1.difference}
    if study.shared:
        ratings = [*map(Rating, readers, procedures, study.item.tolist(), people.tolist())]
        found["Kappa"] = fleiss(ratings).kappa
        found["Ordinal alpha"] = alpha_with_interval(ratings, ordinal=True)
    _, once = np.unique(study.item, return_index=True)
    stated = rng.uniform(0.6, 1, len(once))
    calibration = model_calibration(stated, model_right[once], study.procedure[once].tolist())
    found |= {"Calibration error": calibration.expected_error, "Brier score": calibration.brier}
    return {name: (each.value, each.low, each.high) for name, each in found.items()}


def coverage(design, studies):
    """The truth is taken as the mean of all estimates."""
    rng, results = np.random.default_rng(0), defaultdict(list)
    for _ in range(studies):
        for name, found in one_study(design, rng).items():
            results[name].append(found)
    truths = {name: fmean(value for value, _, _ in own) for name, own in results.items()}
    return {
        k: fmean(low <= truths[k] <= high for _, low, high in own) for k, own in results.items()
    }


def correlations(procedures, studies, *, slope=0.0, readers=32):
    """A procedure that is hard lowers both of its readers' values, though by unrelated amounts."""
    rng, of = np.random.default_rng(0), np.arange(readers) % procedures
    for _ in range(studies):
        x, y = rng.normal(size=(2, readers)) + rng.normal(size=(2, procedures))[:, of]
        yield correlation(x.tolist(), (y + slope * x).tolist(), [{each} for each in of.tolist()])


def correlation_coverage(procedures, studies, slope):
    truth = 6 / np.pi * np.arcsin(slope / np.hypot(1, slope) / 2)
    return fmean(c.low <= truth <= c.high for c in correlations(procedures, studies, slope=slope))


@pytest.mark.parametrize("design", DESIGNS)
def test_the_jackknife_holds_the_truth(design):
    rates = coverage(design, 150)
    assert all(0.89 <= rate <= 0.995 for rate in rates.values()), rates


@pytest.mark.parametrize("procedures", [32, 8])
@pytest.mark.parametrize("slope", [0, 1])
def test_the_interval_of_a_correlation_holds_the_truth(procedures, slope):
    assert 0.9 <= correlation_coverage(procedures, 300, slope) <= 0.99


@pytest.mark.parametrize(("readers", "procedures"), [(4, 4), (6, 6), (30, 30), (30, 6)])
def test_a_correlation_excludes_zero_exactly_when_its_test_does(readers, procedures):
    found = [*correlations(procedures, 200, slope=0.6, readers=readers)]
    assert all(c.low is None or (c.low * c.high > 0) == (c.p < 0.05) for c in found)
    assert sum(c.low is not None for c in found) > 100


def test_the_values_are_those_of_scipy_and_scikit_learn():
    true, first, second = np.random.default_rng(0).integers(0, 4, (3, 60)).tolist()
    balanced, f1 = balanced_accuracy_and_f1(true, first, second, range(60), range(60))
    assert balanced.first.value == pytest.approx(balanced_accuracy_score(true, first))
    assert f1.second.value == pytest.approx(f1_score(true, second, average="weighted"))
    assert f1.difference.value == pytest.approx(f1.first.value - f1.second.value)
    found = correlation(true, first, [{n} for n in range(60)])
    assert (found.rho, found.p) == pytest.approx(tuple(stats.spearmanr(true, first)))


if __name__ == "__main__":
    for each in DESIGNS:
        print(each, {k: f"{v:.1%}" for k, v in coverage(each, int(sys.argv[1])).items()})
    for count in (32, 8):
        rates = [f"{correlation_coverage(count, int(sys.argv[1]), s):.1%}" for s in (0, 1)]
        print(f"Spearman's rho of 0 and 0.69, 32 readers on {count} procedures", rates)
