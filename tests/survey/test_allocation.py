"""A reader's group must not be confounded with their procedure or their arm."""

from collections import Counter
from random import Random

from tests.support.studies import add_study
from tests.survey.readers import SMALL, Reader

THREE_READERS = {"readers_per_procedure": 3}


def readers(store, study, *professions):
    return [Reader(store, study, profession=each) for each in professions]


def procedures(readers):
    return [reader.assignment.procedure_id for reader in readers]


def test_a_group_that_comes_first_is_spread_over_the_procedures(each_store):
    study = add_study(each_store, procedures=4, status="open", design=THREE_READERS, **SMALL)
    consultants = procedures(readers(each_store, study, *["Consultant"] * 3))
    students = procedures(readers(each_store, study, *["Medical Student"] * 9))
    assert len(set(consultants)) == 3
    assert set(students[:3]) == set(consultants), "they join the procedures that were begun"
    assert len(set(students[:4])) == 4
    assert set(Counter(consultants + students).values()) == {3}


def test_answers_that_share_a_group_count_together_and_so_do_those_without_one(each_store):
    study = add_study(each_store, procedures=6, status="open", design=THREE_READERS, **SMALL)
    trainees = procedures(readers(each_store, study, "Resident", "Fellow"))
    assert len(set(trainees)) == 2
    ungrouped = procedures([Reader(each_store, study) for _ in range(2)])
    assert set(ungrouped) == set(trainees)


def test_arms_are_balanced_within_each_group(each_store):
    design = {"order": "counterbalanced"}
    study = add_study(each_store, procedures=24, status="open", design=design, **SMALL)
    rng, arms = Random(3), {"Consultant": Counter(), "Fellow": Counter()}
    for profession in [*arms] * 12:
        reader = Reader(each_store, study, rng=rng, profession=profession)
        first = arms[profession]
        first[reader.sections[0].condition] += 1
        assert abs(first["frame"] - first["snippet"]) <= 1
