import pytest

from phasepanel.errors import UserError
from phasepanel.studies.prompts import Points, YesNo
from tests.support.studies import definition

PHASE, CONFIDENCE = definition().asked.values()
LOOKED = Points("looked", 2)


def test_a_choice_is_right_or_wrong_and_an_abstention_is_wrong():
    first, second = PHASE.options[:2]
    assert [PHASE.score(answer, first) for answer in (first, second, None)] == [1, 0, 0]


def test_a_scale_scores_the_distance():
    assert [CONFIDENCE.score(answer, "4") for answer in ("4", "1", None)] == [0, 3, None]


@pytest.mark.parametrize(
    ("prompt", "value"),
    [
        *((PHASE, value) for value in ("Lunch", 1, [])),
        *((CONFIDENCE, value) for value in (0, 6, "3", True)),
        *((LOOKED, value) for value in ([], [[0, 1.1]], [[0]], [[0, 0]] * 3, "0,0", [[0, "0"]])),
        (YesNo("safe"), "maybe"),
    ],
)
def test_an_answer_that_the_prompt_does_not_offer_is_refused(prompt, value):
    with pytest.raises(UserError, match=prompt.key):
        prompt.stored(value)


def test_points_come_back_from_their_text():
    assert Points.places(LOOKED.stored([[0.41249, 1], [0, 0.5]])) == [(0.412, 1), (0, 0.5)]
