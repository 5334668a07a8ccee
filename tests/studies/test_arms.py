import pytest

from phasepanel.errors import UserError
from tests.support.studies import definition

STILL, CLIP = {"name": "still", "length_s": 0}, {"name": "clip", "length_s": 10}


def helped(condition, assist):
    return condition | {"name": f"{condition['name']}_ai", "model": "resnet50", "assist": assist}


@pytest.mark.parametrize(
    ("conditions", "washout_days", "arms"),
    [
        ([helped(STILL, "after")], 0, ["still_ai"]),
        ([helped(STILL, "after"), CLIP], 0, ["clip still_ai"]),
        ([helped(STILL, "with"), STILL], 0, ["still", "still_ai"]),
        ([helped(STILL, "with"), STILL], 14, ["still still_ai"]),
        ([STILL, CLIP, helped(CLIP, "with")], 0, ["still clip", "still clip_ai"]),
    ],
)
def test_assisted_conditions_come_last_or_in_an_arm_of_their_own(conditions, washout_days, arms):
    found = definition(conditions=conditions, design={"washout_days": washout_days}).arms
    assert [" ".join(arm) for arm in found] == arms


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"conditions": [helped(STILL, "with"), CLIP]}, "unassisted condition of the same length"),
        ({"conditions": [STILL | {"assist": "after"}]}, "name the model"),
        (
            {"conditions": [STILL, helped(CLIP, "after")], "design": {"order": "counterbalanced"}},
            "choose a fixed order",
        ),
    ],
)
def test_a_design_that_cannot_be_analysed_is_refused(changes, message):
    with pytest.raises((UserError, ValueError), match=message):
        definition(**changes)
