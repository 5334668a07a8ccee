"""Simulated studies of assisted reading, yes-or-no prompts, scales and points.

`python -m tests.stats.test_designs 1000` prints the rates that docs/statistics.md gives.
"""

import sys
from statistics import fmean

import numpy as np
import pytest
from scipy.special import expit

from phasepanel.stats.assistance import benefit, reliance
from phasepanel.stats.clustered import Estimate, mean_by_design
from phasepanel.stats.plain import PlainTrial
from phasepanel.stats.points import Pointing, near, overlap

# Readers, procedures, procedures for each reader, and items in each.
DESIGNS = {
    "34 readers, one procedure each": (34, 34, 1, 17),
    "30 readers, each on 3 of 20 procedures": (30, 20, 3, 6),
    "5 readers, all on 40 cases": (5, 40, 40, 2),
}
_QUICK, *_SLOW = DESIGNS
QUICK_AND_SLOW = [_QUICK, *(pytest.param(name, marks=pytest.mark.acceptance) for name in _SLOW)]


class Simulated:
    """Who reads what, with logit SDs of 1 (item), 0.5 (reader), 0.5 and 0.35 (procedure)."""

    def __init__(self, design, rng):
        readers, procedures, each, self.items = DESIGNS[design]
        cells = [(r, (r * each + i) % procedures) for r in range(readers) for i in range(each)]
        self.reader, self.procedure = np.repeat(cells, self.items, axis=0).T
        self.item = self.procedure * self.items + np.tile(range(self.items), len(cells))
        self.rng, self.shared = rng, len(cells) > procedures
        self.ease = self.effect(self.item, 1)

    def effect(self, of, sd):
        return self.rng.normal(0, sd, of.max() + 1)[of]

    def people(self, skill=0.0):
        """Whether each answer is right, with effects of readers and procedures drawn anew."""
        logit = (
            skill + self.ease + self.effect(self.reader, 0.5) + self.effect(self.procedure, 0.35)
        )
        return self.rng.random(len(logit)) < expit(logit)

    def model(self, skill=0.0):
        logit = skill + self.ease + self.effect(self.procedure, 0.5)
        return self.rng.random(self.item.max() + 1)[self.item] < expit(logit)

    def trials(self, right, suggestion=None):
        """The reference is `a`. Readers' own mistakes are `b`, and the model's `c`."""
        answers = np.where(right, "a", "b") if right.dtype == bool else right
        shown = (
            [None] * len(right) if suggestion is None else np.where(suggestion, "a", "c").tolist()
        )
        columns = (each.tolist() for each in (self.reader, self.procedure, self.item, answers))
        return [
            PlainTrial(r, False, None, p, i, None, None, None, answer, "a", s)
            for r, p, i, answer, s in zip(*columns, shown, strict=True)
        ]

    def is_found(self, leads, keep=slice(None)):
        """Whether the test of people against a model finds these differences."""
        clusters = self.reader[keep].tolist(), self.procedure[keep].tolist()
        return significant(mean_by_design(leads[keep], *clusters))


def significant(result):
    return hasattr(result, "p") and result.p < 0.05


def false_positives(design, studies):
    """How often each test finds what is not there. Chances of one half make the two sides equal."""
    rng, found = np.random.default_rng(1), []
    for _ in range(studies):
        s = Simulated(design, rng)
        model = s.model()
        assisted = s.trials(s.people(), model)
        equal = benefit(s.trials(s.people()), assisted, shared=s.shared)
        # The hardest case for the verdict: a real gain, that only brings readers up to the model.
        caught_up = benefit(s.trials(s.people(-2)), assisted, shared=s.shared)
        arms = (
            [t for t in s.trials(s.people()) if t.reader % 2],
            [t for t in assisted if not t.reader % 2],
        )
        is_positive = rng.random(s.item.max() + 1)[s.item] < 0.4
        steps = rng.integers(1, 3, len(model)), rng.integers(1, 3, s.item.max() + 1)[s.item]
        found.append(
            {
                "gain": significant(equal.gain.result),
                "gain between arms": significant(benefit(*arms, shared=s.shared).gain.result),
                "against the model": significant(equal.lead),
                "better than both": caught_up.synergy(0.05) == "better than both",
                "sensitivity": s.is_found(s.people() * 1.0 - model, is_positive),
                "absolute error": s.is_found(~s.people() * steps[0] - ~model * steps[1]),
                "points": significant(pointed(s, pull=0).estimate),
            }
        )
    return {test: fmean(each[test] for each in found) for test in found[0]}


def pointed(s, *, pull):
    """Maps and points that both favour the centre. With a `pull` of 1, they share their spots."""

    def spots():
        by_procedure = s.rng.normal(0, 0.05, (s.procedure.max() + 1, 2)).repeat(s.items, axis=0)
        return 0.5 + by_procedure + s.rng.normal(0, 0.12, by_procedure.shape)

    looked, cells = spots(), (np.arange(14) + 0.5) / 14
    across, down = (np.exp(-((cells - looked[:, [axis]]) ** 2) / 0.03) for axis in (0, 1))
    places = (pull * looked + (1 - pull) * spots())[s.item] + s.rng.normal(
        0, 0.05, (len(s.item), 2)
    )
    answers = zip(s.reader, s.procedure, s.item, places[:, None], strict=True)
    return overlap(
        [*map(Pointing._make, answers)], dict(enumerate(down[:, :, None] * across[:, None]))
    )


def recovered(design, studies):
    """Readers right on 50% take 60% of the suggestions of a model that is right on about 70%."""
    rng, found = np.random.default_rng(2), []
    for _ in range(studies):
        s = Simulated(design, rng)
        own, model = s.people(), s.model(1.06)
        takes = rng.random(len(own)) < 0.6 + rng.uniform(-0.2, 0.2, s.reader.max() + 1)[s.reader]
        final = np.where(takes, np.where(model, "a", "c"), np.where(own, "a", "b"))
        sides = s.trials(own), s.trials(final, model)
        gain, followed = benefit(*sides, shared=s.shared).gain, reliance(*sides).wrong_followed
        assert isinstance(gain.estimate, Estimate)
        low, high = gain.estimate.interval()
        found.append(
            {
                "gain": gain.difference,
                "gain covered": low < 0.12 < high,
                "followed": followed.mean,
                "followed covered": followed.low < 0.6 < followed.high,
            }
        )
    return {key: fmean(each[key] for each in found) for key in found[0]}


@pytest.mark.parametrize("design", QUICK_AND_SLOW)
def test_false_positives_stay_within_bounds(design):
    """6% is the most that the method expects. Chance may add 4 points in so few studies."""
    assert max(false_positives(design, 200).values()) <= 0.1


@pytest.mark.parametrize("design", QUICK_AND_SLOW)
def test_a_planted_gain_and_over_reliance_are_recovered(design):
    found = recovered(design, 100)
    assert (found["gain"], found["followed"]) == pytest.approx((0.12, 0.6), abs=0.02)
    assert min(found["gain covered"], found["followed covered"]) >= 0.87


def test_maps_that_lie_on_the_points_are_found():
    found = pointed(Simulated(_QUICK, np.random.default_rng(3)), pull=1)
    assert found.own > 1.5 * found.others
    assert found.estimate.p < 0.001


def test_points_are_across_and_then_down():
    rows, columns = near([(0.9, 0.2)], (50, 50)).nonzero()
    assert (columns.mean(), rows.mean()) == pytest.approx((44.5, 9.5))


if __name__ == "__main__":
    for name in DESIGNS:
        print(name, false_positives(name, int(sys.argv[1])), recovered(name, int(sys.argv[1])))
