import pytest

from phasepanel.stats.power import Contrast, Design, Scenario, outlook, readers_needed

DESIGNS = [Design(34), Design(34, 8), Design(10, 12, 12), Design(30, 20, 3)]
DESIGNS += [
    Design(20, contrast=Contrast.ROUNDS),
    Design(6, 20, 20, items=3, contrast=Contrast.ROUNDS),
    Design(20, contrast=Contrast.SITTINGS),
    Design(40, contrast=Contrast.ARMS),
]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_false_positives_stay_near_five_percent(design):
    assert 0.03 <= outlook(design, Scenario(), studies=4000).differ <= 0.065


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_a_planted_difference_is_recovered_without_bias(design):
    result = outlook(design, Scenario(difference=0.1), studies=4000)
    assert result.mean_difference == pytest.approx(0.1, abs=0.003)


@pytest.mark.parametrize("design", [*DESIGNS, Design(200)], ids=str)
def test_a_difference_at_the_margin_is_rarely_called_equivalent(design):
    assert outlook(design, Scenario(difference=0.05)).equivalent <= 0.065


@pytest.mark.parametrize(("readers", "bound"), [(3, 0.085), (4, 0.07), (6, 0.07), (10, 0.07)])
def test_false_positives_of_a_small_panel(readers, bound):
    assert 0.03 <= outlook(Design(readers, 40, 40, items=1), Scenario()).differ <= bound


def test_five_point_equivalence_is_out_of_reach_with_34_readers():
    result = outlook(Design(34), Scenario())
    assert result.equivalent < 0.05
    assert 0.06 < result.half_width < 0.09


def test_the_readers_needed_give_the_power_on_another_seed():
    scenario = Scenario(difference=0.1)
    needed = readers_needed(Design(0), scenario, equivalence=False)
    assert outlook(Design(needed), scenario, seed=1).differ == pytest.approx(0.8, abs=0.04)


def test_goals_that_no_study_reaches_give_reasons():
    assert "zero" in readers_needed(Design(0), Scenario(), equivalence=False).reason
    assert "margin" in readers_needed(Design(0), Scenario(0.5, 0.05), equivalence=True).reason
    few = readers_needed(Design(0, 3), Scenario(), equivalence=True, studies=50)
    assert "More procedures" in few.reason
    assert "two readers" in outlook(Design(1), Scenario()).reason
