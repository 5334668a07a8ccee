import pytest

from phasepanel.errors import UserError
from tests.support.studies import definition

PHASE, CONFIDENCE = definition().prompts.values()


def test_a_choice_is_right_or_wrong_and_an_abstention_is_wrong():
    first, second = PHASE.options[:2]
    assert [PHASE.score(answer, first) for answer in (first, second, None)] == [1, 0, 0]


def test_a_scale_scores_the_distance():
    assert [CONFIDENCE.score(answer, "4") for answer in ("4", "1", None)] == [0, 3, None]


@pytest.mark.parametrize(
    ("prompt", "value"),
    [(PHASE, "Lunch"), (PHASE, 1), (CONFIDENCE, 0), (CONFIDENCE, 6), (CONFIDENCE, "3")],
)
def test_an_answer_that_the_prompt_does_not_offer_is_refused(prompt, value):
    with pytest.raises(UserError, match=prompt.key):
        prompt.check(value)
