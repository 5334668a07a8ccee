import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from phasepanel.reports.verdicts import plain, verdict_sentence
from phasepanel.stats.clustered import Estimate, clustered_contrast, clustered_mean
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import verdicts


def test_one_procedure_each_is_a_t_test_on_readers():
    values = np.random.default_rng(0).integers(-1, 2, (34, 17))
    readers = np.arange(34).repeat(17)
    estimate = clustered_mean(values.ravel(), readers, readers + 100)
    reference = stats.ttest_1samp(values.mean(axis=1), 0)
    assert estimate.p == pytest.approx(reference.pvalue)
    assert estimate.interval() == pytest.approx(tuple(reference.confidence_interval()))
    one_sided = [
        stats.ttest_1samp(values.mean(axis=1), bound, alternative=side).pvalue
        for bound, side in [(-0.05, "greater"), (0.05, "less")]
    ]
    assert estimate.p_equivalent(0.05) == pytest.approx(max(one_sided))


def test_crossed_variance_matches_statsmodels():
    rng = np.random.default_rng(1)
    readers, procedures = rng.integers(0, 10, 900), rng.integers(0, 12, 900)
    values = rng.normal(size=10)[readers] + rng.normal(size=12)[procedures] + rng.normal(size=900)
    groups = np.column_stack([readers, procedures])
    fit = sm.OLS(values, np.ones(900)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    estimate = clustered_mean(values, readers, procedures)
    assert (estimate.se, estimate.df) == (pytest.approx(fit.bse[0]), 9)


def test_groups_on_shared_procedures_keep_false_positives_down():
    rng = np.random.default_rng(2)
    readers = np.arange(40).repeat(5)
    procedures, first = readers % 8, readers < 16
    ps = []
    for _ in range(1000):
        by_group = rng.normal(size=(2, 8))[first.astype(int), procedures]
        values = by_group + rng.normal(size=40)[readers] + rng.normal(size=200)
        ps.append(clustered_contrast(values, first, readers, procedures).p)
    assert 0.01 < np.mean(np.array(ps) < 0.05) < 0.065


def test_a_contrast_of_unshared_readers_has_welchs_standard_error():
    values = np.random.default_rng(3).normal(size=20)
    estimate = clustered_contrast(values, np.arange(20) < 5, range(20), range(20))
    welch = stats.ttest_ind(values[:5], values[5:], equal_var=False)
    assert (estimate.mean / estimate.se, estimate.df) == (pytest.approx(welch.statistic), 4)


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (clustered_mean([], [], []), "has 0 and 0"),
        (clustered_mean([0, 1], "aa", "pq"), "has 1 and 2"),
        (clustered_mean([0, 1], "ab", "pp"), "has 2 and 1"),
        (clustered_mean([0.1] * 3, "abc", "pqr"), "same result"),
        (clustered_mean([0, 1, 0, 1], "aabb", "ppqq"), "same result"),
        (clustered_contrast([0, 1, 1], [True, False, False], "abc", "pqr"), "on each side"),
        (clustered_contrast([], [], [], []), "on each side"),
    ],
)
def test_no_interval_without_variation_between_clusters(result, reason):
    assert reason in result.reason


@pytest.mark.parametrize(
    ("mean", "se", "finding", "words"),
    [
        (-0.12, 0.02, "different", "Fellows were less accurate than lstm10 (−12.0 points"),
        (0.0, 0.01, "equivalent", "were equivalent within 5 points"),
        (0.02, 0.005, "different but equivalent", "more accurate than lstm10, but by less than 5"),
        (0.01, 0.04, "inconclusive", "neither a difference nor equivalence"),
    ],
)
def test_verdicts_in_words(mean, se, finding, words):
    (verdict,) = verdicts([Estimate(mean, se, 33)], margin=0.05)
    assert verdict.finding == finding
    assert words in plain(verdict_sentence(verdict, "Fellows", "lstm10", ("table", 0)))


def test_verdicts_are_corrected_over_the_planned_family():
    borderline, missing = Estimate(0.1, 0.047, 33), Unavailable("No run.")
    assert verdicts([borderline], margin=0.05)[0].finding == "different"
    first, second = verdicts([borderline, missing], margin=0.05)
    assert (first.finding, second) == ("inconclusive", missing)
