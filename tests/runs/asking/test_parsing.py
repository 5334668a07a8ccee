import pytest

from phasepanel.runs.asking.parsing import parse
from phasepanel.runs.asking.wording import Wording

PHASES = ("Preparation", "Clipping and cutting", "Clipping", "Gallbladder dissection")
CHOICE = Wording("", {phase: phase for phase in PHASES}, "Weiß nicht")
SCALE = Wording("", {str(step): str(step) for step in range(-1, 11)}, None)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" preparation.\n", "Preparation"),
        ("**Clipping and cutting**", "Clipping and cutting"),
        ("“Clipping”.", "Clipping"),
        ("gallbladder_dissection", "Gallbladder dissection"),
        ("**Answer:** Preparation", "Preparation"),
        ("The phase is Clipping.", "Clipping"),
        ("- Clipping", "Clipping"),
        ('```json\n{"phase": "Clipping"}\n```', "Clipping"),
        ("<think>Preparation? No.</think>\nClipping", "Clipping"),
        ("Preparation? No.\n</think>\n\nClipping", "Clipping"),
        ("<think>Hm.</think><answer>\nClipping\n</answer>", "Clipping"),
        ("<|begin_of_box|>Clipping<|end_of_box|>", "Clipping"),
        ("\\boxed{Clipping}", "Clipping"),
        ("This is the Preparation phase.", "Preparation"),
    ],
)
def test_one_option_is_read_however_it_is_dressed(reply, answer):
    assert parse(reply, CHOICE) == ("answered", answer)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Not Preparation",
        "It is not Preparation.",
        "Preparation or Clipping",
        "Preparation\nClipping",
        "Preparation?",
        "Preparation. No, wait: I was wrong.",
        "~~Preparation~~",
        "After Preparation, the surgeon goes on to the next step.",
        "Gallbladder",
        "Clipping and",
        "1",
        "<think>Preparation",
        "Preparation</think>",
        "<answer>Preparation</answer><answer>Clipping</answer>",
        "Not \\boxed{Clipping}",
        "This is not the Preparation phase.",
        '{"answer": "Preparation", "answer": "Clipping"}',
        '{"not": "Preparation"}',
        '[["answer", "Preparation"]]',
        pytest.param("[" * 40_000, id="nested"),
    ],
)
def test_anything_else_is_no_answer(reply):
    assert parse(reply, CHOICE) == ("unusable", None)


@pytest.mark.parametrize("reply", ["I cannot tell.", "WEISS NICHT", "Answer: cannot tell"])
def test_an_abstention_is_told_from_an_unusable_reply(reply):
    assert parse(reply, CHOICE) == ("abstained", None)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [("3", "3"), ("10.", "10"), ("−1", "-1"), ('{"answer": 0}', "0"), ("Answer: -1", "-1")]
    + [(reply, None) for reply in ("1.0", "1-0", "1 0", "3/5", "2 or 3", "11", "- 1", ".1")],
)
def test_a_step_of_a_scale_must_stand_alone(reply, answer):
    assert parse(reply, SCALE).answer == answer


def test_two_options_with_one_translation_cannot_be_told_apart():
    assert parse("Schnitt", Wording("", {"a": "Schnitt", "b": "schnitt"}, None)).answer is None
