import pytest
from sqlalchemy import select

from phasepanel.errors import UserError
from phasepanel.items.models import Draw
from phasepanel.procedures.models import Procedure
from phasepanel.survey.models import Question, Role
from phasepanel.survey.service import check_design, free_seats
from tests.support.studies import add_study, definition
from tests.survey.readers import SMALL, Reader, change, rows

RESERVING = {"anchor_items": 2, "practice_items": 1}


def test_anchors_are_everyones_and_no_procedure_serves_two_purposes(each_store):
    study = add_study(each_store, procedures=5, status="open", design=RESERVING, **SMALL)
    readers = [Reader(each_store, study) for _ in range(3)]
    by_role = {
        role: [{item.id for item in reader.items(Question.role == role)} for reader in readers]
        for role in Role
    }
    assert [len(set.union(*by_role[role])) for role in Role] == [9, 2, 2]
    assert [len(set.intersection(*by_role[role])) for role in Role] == [0, 2, 2]
    purposes = {
        (item.procedure_id, role)
        for role in Role
        for reader in readers
        for item in reader.items(Question.role == role)
    }
    assert len(purposes) == len({procedure for procedure, _ in purposes}) == 5
    assert all(rows(each_store, select(Procedure.shown)))
    for section in readers[0].sections:
        roles = [question.role for question in section.questions]
        assert roles[0] == Role.PRACTICE
        assert sorted(roles[1:]) == ["anchor"] * 2 + ["main"] * 3


def test_rule_7_a_procedure_that_joins_later_leaves_the_anchors_alone(store):
    study = add_study(store, procedures=30, status="open", design={"anchor_items": 2}, **SMALL)
    change(store, Draw, Draw.procedure_id > 2, ready=False)
    first = Reader(store, study)
    change(store, Draw, ready=True)
    anchors = [
        {item.id for item in reader.items(Question.role == Role.ANCHOR)}
        for reader in (first, Reader(store, study))
    ]
    assert anchors[0] == anchors[1]


def test_practice_comes_first_from_a_procedure_that_fell_short(store):
    study = add_study(store, procedures=6, status="open", design={"practice_items": 1}, **SMALL)
    change(store, Draw, Draw.procedure_id == 4, ready=False, shortfall="too short")
    with store.read() as session:
        assert free_seats(session, study=study) == 5
    practice = Reader(store, study).items(Question.role == Role.PRACTICE)
    assert {item.procedure_id for item in practice} == {4}


def test_named_procedures_take_turns(store):
    design = {"anchor_items": 2, "anchor_procedures": ["case001", "case003"]}
    study = add_study(store, procedures=4, status="open", design=design, **SMALL)
    anchors = Reader(store, study).items(Question.role == Role.ANCHOR)
    assert {item.procedure_id for item in anchors} == {2, 4}


@pytest.mark.parametrize(
    ("procedures", "design", "problem"),
    [
        (3, RESERVING, ""),
        (0, {}, "No procedure is ready"),
        (2, RESERVING, "none is left for readers"),
        (2, {"anchor_items": 7}, "needs 7 anchor items, and the procedures for them have 6"),
        (3, {"practice_items": 1, "practice_procedures": ["kase"]}, "names 'kase'"),
    ],
)
def test_a_design_that_cannot_run_says_why(store, procedures, design, problem):
    study = add_study(store, procedures=procedures, design=design, **SMALL)
    with store.read() as session:
        found = " ".join(check_design(session, study=study))
    assert problem in found
    assert bool(found) == bool(problem)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"design": {"anchor_procedures": ["a"]}}, "anchor_items: give 1 or more"),
        (
            {"design": RESERVING | {"anchor_procedures": ["a"], "practice_procedures": ["a"]}},
            "repeated: a",
        ),
        ({"feedback": [{"key": "k", "label": "One"}, {"key": "k", "label": "Two"}]}, "repeated: k"),
        ({"feedback": [{"key": "k", "label": "One", "options": ["x", "x"]}]}, "repeated: x"),
        (
            {"design": {"order": "counterbalanced"}, "conditions": [{"name": "a", "length_s": 0}]},
            "needs a still and a snippet",
        ),
        ({"texts": {"results_url": "javascript:alert(1)"}}, "results_url"),
    ],
)
def test_a_contradictory_study_file_is_refused(changes, problem):
    with pytest.raises(UserError, match=problem):
        definition(**changes)
