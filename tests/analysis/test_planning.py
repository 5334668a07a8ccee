import re

import pytest

from phasepanel.analysis.expectations import what_to_expect
from phasepanel.analysis.planning import Plan, plan_of, with_design
from phasepanel.errors import UserError
from phasepanel.stats.landmarks import Lexicon
from tests.support.commands import run
from tests.support.studies import add_study, definition
from tests.survey.assisted import AFTER


def test_the_interval_to_expect_is_that_of_one_group():
    text = what_to_expect(plan_of(definition(), pool=102), participants=102)
    assert "about 34 in a comparison" in text
    assert 7 < float(re.search(r"±([\d.]+) points", text)[1]) < 8
    assert "cannot be compared" in what_to_expect(Plan(), participants=0)


def test_counterbalancing_halves_each_comparison_and_sharing_sets_the_pool():
    design = {"order": "counterbalanced", "readers_per_procedure": 3}
    plan = plan_of(definition(design=design), pool=20)
    assert (plan.share, plan.procedures, plan.comparisons) == (pytest.approx(1 / 6), 20, 6)


@pytest.mark.parametrize(
    "values", [{"accuracy_percent": 0.55}, {"difference_points": 50}, {"margin_points": 0}]
)
def test_impossible_assumptions_are_refused(values):
    with pytest.raises(UserError, match="such as"):
        Plan(**values)


def test_the_power_command(store):
    lines = run(store, "power", add_study(store).slug, "--margin", 15).stdout.splitlines()
    each, total = map(int, re.search(r"(\d+) readers in each .* so (\d+)", lines[0]).groups())
    assert 50 < each < 70
    assert total == 3 * each
    assert "equivalence within 15 points" in lines[1]


def test_the_power_of_a_panel_and_of_its_gain(store):
    design = {"procedures_per_reader": "all", "readers_per_procedure": 5}
    study = add_study(store, procedures=8, design=design, conditions=[AFTER], sampling={"items": 3})
    text = run(store, "power", study.slug, "--participants", 5).stdout
    assert "3 items of each of 8 procedures (tested by Obuchowski" in text
    wide, narrow = (
        float(
            re.search(r"gain under \S+ has .*? ±([\d.]+)", run(store, "power", *options).stdout)[1]
        )
        for options in (["--assist", form, "--participants", 40] for form in ("with", "after"))
    )
    assert wide > 2 * narrow


@pytest.mark.parametrize(
    ("each", "message"), [("all", "how many"), ("0", "a number"), ("x", "a number")]
)
def test_procedures_per_reader_that_cannot_be_planned(each, message):
    with pytest.raises(UserError, match=message):
        with_design(Plan(), per_reader=each, assist=None)


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ({"group_by": "job"}, "no profile question 'job'"),
        ({"groups": {"Seniors": ["Consultants"]}}, "no option 'Consultants'"),
        ({"groups": {"A": ["Fellow"], "B": ["Fellow"]}}, "repeated: Fellow"),
        ({"exclude": {"profile": {"profession": ["Nurse"]}}}, "no option 'Nurse'"),
        ({"primary": [{"group": "Fellows", "condition": "frame"}]}, "no group 'Fellows'"),
        ({"primary": [{"group": "Consultants", "condition": "clip"}]}, "with a model 'clip'"),
    ],
)
def test_a_plan_that_names_what_the_study_lacks_is_refused(analysis, message):
    with pytest.raises(UserError, match=message):
        definition(analysis=analysis)


def test_only_the_unassisted_arm_is_compared_with_the_model():
    arms = with_design(Plan(), per_reader=None, assist="with")
    assert arms.share == with_design(arms, per_reader=None, assist="with").share == 0.5
    assert with_design(arms, per_reader=None, assist="after").share == 1


def test_the_rapn_lexicon_finds_each_landmark_by_its_own_name():
    categories = definition("rapn").analysis.landmarks.values()
    terms = {name: terms for category in categories for name, terms in category.items()}
    assert len(terms) == 20
    for name in terms:
        assert Lexicon(terms).match(name).landmarks == {name}
