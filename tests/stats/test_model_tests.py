"""`python -m tests.stats.test_model_tests 2000` prints the rates that docs/statistics.md gives."""

import sys
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from phasepanel.stats.clustered import Estimate, mean_by_design
from phasepanel.stats.model_tests import Pair, gains, lead_between_models, matching_fractions
from phasepanel.stats.unavailable import Unavailable
from tests.stats.test_designs import DESIGNS, Simulated

FRACTIONS = (0.25, 0.5, 0.75, 1)
# On the logit scale: the gain from snippets, and people's lead over a model that is just too weak.
GAIN, LEAD = 0.5, 0.25


def pairs_of(study, skill):
    scores = (each.astype(int) for each in (study.people(skill), study.model(skill)))
    columns = (study.reader, study.procedure, study.item, *scores)
    return [Pair(*each) for each in zip(*(column.tolist() for column in columns), strict=True)]


def true_accuracy(sd, skill):
    return stats.norm(skill, sd).expect(stats.logistic.cdf)


def false_findings(design, studies):
    """The share of simulated studies in which each test claims what is not so."""
    rng, found = np.random.default_rng(1), []
    people_sd, model_sd = np.sqrt([1 + 0.5**2 + 0.35**2, 1 + 0.5**2])
    margin = true_accuracy(people_sd, 0) - true_accuracy(model_sd, -LEAD)
    # Equal gains in logits differ a little in points, since people's logits vary more.
    gap = true_accuracy(people_sd, GAIN) - true_accuracy(model_sd, GAIN)
    for _ in range(studies):
        study = Simulated(design, rng)
        _, once = np.unique(study.item, return_index=True)
        leads = study.model().astype(int) - study.model()
        stills, snippets = pairs_of(study, 0), pairs_of(study, GAIN)
        halves = [p for p in stills if p.reader % 2], [p for p in snippets if not p.reader % 2]
        people, clusters = study.people().astype(int), (study.reader, study.procedure)
        behind = {f: mean_by_design(people - study.model(-LEAD), *clusters) for f in FRACTIONS}
        found.append(
            {
                "between models": misses(
                    lead_between_models(leads[once], study.procedure[once]), 0
                ),
                "gains, same readers": misses(gains(stills, snippets).estimate, gap),
                "gains, order varied": misses(gains(*halves).estimate, gap),
                "no worse": bool(matching_fractions(behind, margin=margin)),
            }
        )
    return {test: fmean(each[test] for each in found) for test in found[0]}


def misses(estimate, truth):
    low, high = estimate.interval(bound=2)
    return not low <= truth <= high


@pytest.mark.parametrize(
    ("design", "studies", "slack"),
    [
        (next(iter(DESIGNS)), 150, 0.04),
        *(pytest.param(name, 2000, 0.015, marks=pytest.mark.acceptance) for name in DESIGNS),
    ],
)
def test_false_findings_stay_near_their_level(design, studies, slack):
    rates = false_findings(design, studies)
    assert rates.pop("no worse") <= 0.025 + slack
    assert max(rates.values()) <= 0.05 + slack
    assert rates["between models"] >= 0.05 - slack


def by_reader(pairs, value):
    return np.reshape([value(pair) for pair in pairs], (-1, 17)).mean(axis=1)


def test_with_a_procedure_each_they_are_the_usual_t_tests():
    study = Simulated(next(iter(DESIGNS)), np.random.default_rng(0))
    stills, snippets = pairs_of(study, 0), pairs_of(study, GAIN)
    people, model = (
        by_reader(snippets, value) - by_reader(stills, value)
        for value in (lambda p: p.person, lambda p: p.model)
    )
    found, test = gains(stills, snippets), stats.ttest_rel(people, model)
    assert (found.people, found.model) == pytest.approx((people.mean(), model.mean()))
    assert found.estimate.interval() == pytest.approx(tuple(test.confidence_interval()))

    leads = [b.model - a.model for a, b in zip(stills, snippets, strict=True)]
    between = lead_between_models(leads, study.procedure)
    assert between.p == pytest.approx(stats.ttest_1samp(model, 0).pvalue)

    first, second = stills[: 17 * 14], snippets[17 * 14 :]
    sides = (by_reader(side, lambda p: p.person - p.model) for side in (second, first))
    found, welch = gains(first, second), stats.ttest_ind(*sides, equal_var=False)
    assert (found.is_paired, found.estimate.df) == (False, 13)
    assert found.estimate.mean / found.estimate.se == pytest.approx(welch.statistic)


def test_an_item_that_lacks_a_pair_under_one_condition_counts_under_neither():
    stills = [Pair("a", "p", 1, 0, 0), Pair("a", "p", 2, 1, 1)]
    found = gains(stills, [Pair("a", "p", 1, 1, 0)])
    assert (found.people, found.model, found.pairs) == (1, 0, 2)
    assert isinstance(found.estimate, Unavailable)


def test_a_small_share_matches_only_if_every_larger_one_does():
    level, behind = Estimate(0, 0.01, 30), Estimate(0.04, 0.01, 30)
    assert matching_fractions({0.25: level, 0.5: behind, 0.75: level, 1: level}, margin=0.05) == [
        1,
        0.75,
    ]
    assert matching_fractions({0.5: level, 1: Unavailable("No readers.")}, margin=0.05) == []


if __name__ == "__main__":
    for name in DESIGNS:
        print(name, false_findings(name, int(sys.argv[1])))
