"""Simulation takes every design, and gives back what was planted."""

from collections import defaultdict
from statistics import fmean

import pytest
from sqlalchemy import select

from phasepanel.actions.simulating import simulate
from phasepanel.errors import UserError
from phasepanel.items.models import Item, Stimulus
from phasepanel.studies.prompts import Points
from phasepanel.survey.models import Answer, Question, Response, Suggestion
from tests.support.studies import add_study
from tests.survey.assisted import AFTER, STILL, WITH, add_run
from tests.survey.readers import SMALL, rows

PROMPTS = [
    {"key": "tool", "kind": "choice", "label": "Tool", "options": ["Hook", "Clip", "Bag"]},
    {"key": "safe", "kind": "yes_no", "label": "Safe"},
    {"key": "grade", "kind": "scale", "label": "Grade", "lowest": -1, "highest": 2},
    {"key": "where", "kind": "points", "label": "Where"},
]


def rounds_of(store):
    """The reference, the suggestion, and the answers alone and assisted, for each reader's item."""
    found = defaultdict(dict)
    query = (
        select(Question.participant_id, Item.id, Item.phase, Suggestion.value)
        .add_columns(Answer.round, Answer.value)
        .join_from(Question, Stimulus)
        .join(Item)
        .join(Answer, (Answer.question_id == Question.id) & (Answer.prompt == "phase"))
        .outerjoin(Suggestion, Suggestion.question_id == Question.id)
    )
    with store.read() as session:
        for reader, item, reference, suggestion, round_, answer in session.execute(query):
            found[reader, item] |= {"reference": reference, str(round_): answer}
            found[reader, item] |= {"suggestion": suggestion} if suggestion else {}
    return [each for each in found.values() if len(each) == 4]


@pytest.mark.parametrize(
    ("conditions", "design", "gain"),
    [
        ([AFTER], {}, 0.12),
        pytest.param([STILL, WITH], {"washout_days": 14}, -0.02, marks=pytest.mark.acceptance),
    ],
)
def test_a_planted_gain_and_over_reliance_come_back(store, conditions, design, gain):
    design |= {"procedures_per_reader": "all"}
    study = add_study(store, procedures=4, conditions=conditions, design=design)
    add_run(store, study)
    simulate(store, study_id=study.id, participants=60, gain=gain, over_reliance=0.35)
    pairs = rounds_of(store)
    found = fmean((p["assisted"] == p["reference"]) - (p["alone"] == p["reference"]) for p in pairs)
    assert found == pytest.approx(gain, abs=0.025)
    if conditions == [AFTER]:
        tempted = (p for p in pairs if p["suggestion"] not in (p["reference"], p["alone"]))
        switched = fmean(p["assisted"] == p["suggestion"] for p in tempted)
        assert switched == pytest.approx(0.35, abs=0.05)


def test_every_kind_of_prompt_is_answered_in_both_rounds(store):
    design = {"procedures_per_reader": 2, "practice_items": 1, "cannot_tell": True}
    study = add_study(
        store, procedures=4, conditions=[AFTER], prompts=PROMPTS, design=design, **SMALL
    )
    add_run(store, study)
    assert simulate(store, study_id=study.id, participants=12) == 12
    values = defaultdict(set)
    for answer in rows(store, select(Answer)):
        values[answer.prompt, answer.round].add(answer.value)
    assert values.keys() == {(k, r) for k in study.definition.asked for r in ("alone", "assisted")}
    assert values["grade", "assisted"] == {"-1", "0", "1", "2"}
    assert {len(Points.places(each)) for each in values["where", "alone"]} == {1, 2, 3}
    assert rows(store, select(Response.second_outcome)).count(None) in range(12, 15)  # Practice.


@pytest.mark.parametrize(
    ("conditions", "planted", "message"),
    [
        ([STILL], {"gain": 0.1}, "needs a condition"),
        ([AFTER], {"gain": 0.9}, r"can be from -0\.\d+ to 0\.\d+"),
        ([AFTER], {"over_reliance": 30}, "fractions"),
    ],
)
def test_what_cannot_be_planted_is_refused(store, conditions, planted, message):
    study = add_study(store, procedures=2, conditions=conditions, **SMALL)
    add_run(store, study)
    with pytest.raises(UserError, match=message):
        simulate(store, study_id=study.id, participants=1, **planted)
