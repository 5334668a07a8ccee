"""Rule 2, shown by comparing two studies that differ in every secret and in nothing else."""

import json
import os
import re
import shutil

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from phasepanel.items.models import Item, Reference
from phasepanel.procedures.models import Procedure
from phasepanel.studies.links import shared_links, survey_path
from phasepanel.survey.models import Participant, Question, Role
from phasepanel.web.app import create_app
from tests.support.participants import HttpParticipant, write_stimuli
from tests.support.studies import add_study
from tests.survey.assisted import AFTER, STILL, WITH, add_run
from tests.survey.readers import DESIGNS, Reader, change, rows

RANDOM = re.compile(r"x[0-9a-f]{16}|[0-9a-f]{32}|(?<![-\w])(?:[0-9A-Z]{4}-){3}[0-9A-Z]{4}")


def describe(response):
    # A page's length follows from its body, which names the practice questions' phases.
    headers = [each for each in response.headers.multi_items() if each[0] != "content-length"]
    return f"{response.url} {response.status_code} {headers}\n{response.content.decode('latin-1')}"


def transcript(store, slug, shift, changes):
    """Every address, header and body up to the score, with random ids numbered as they appear."""
    study = add_study(
        store, procedures=4, status="open", slug=slug, sampling={"items": 5}, **changes
    )
    phases = study.definition.phase_names
    with store.write() as session:
        for procedure in session.scalars(select(Procedure).filter_by(study_id=study.id)):
            procedure.name += slug
            for item in session.scalars(select(Item).filter_by(procedure_id=procedure.id)):
                item.phase, item.second = phases[shift * item.id % len(phases)], item.second + shift
                for stimulus in item.stimuli:
                    source = store.media_dir / stimulus.path
                    stimulus.path = f"stimuli/{procedure.name}-{item.second}{source.suffix}"
                    copy = shutil.copy(source, store.media_dir / stimulus.path)
                    os.utime(copy, (item.second, item.second))
    # Earlier readers fill all arms but one, since readers do know their own conditions.
    with store.write() as session:
        session.add_all(
            Participant(
                study_id=study.id, cohort="live", protocol_hash="", profile={}, arm=list(arm)
            )
            for arm in study.definition.arms[:-1]
        )
    client = TestClient(create_app(store))
    reader = HttpParticipant(client, survey_path(study), choose=lambda phases: phases[0])
    reader.consent()
    reader.begin()
    reader.request("GET", f"{reader.root}/versions")
    reader.visit("/go?lang=de")
    reader.finish()
    *before_the_score, score = reader.received
    assert 'id="scores"' in score.text
    return numbered(store, study, "\n".join(map(describe, before_the_score)))


def numbered(store, study, text):
    """The text without the study's own address, and with its random ids numbered as they appear."""
    slug = study.slug
    text = text.replace(shared_links(study)["live"].code, "CODE").replace(f"/s/{slug}", "/s/SLUG")
    assert not any(each in text for each in rows(store, select(Item.public_id)))
    numbers = {}
    return RANDOM.sub(lambda found: f"#{numbers.setdefault(found[0], len(numbers))}", text)


@pytest.mark.parametrize("name", DESIGNS)
def test_rule_2_what_a_participant_receives_does_not_depend_on_any_secret(store, name):
    write_stimuli(store)
    texts = [transcript(store, slug, shift, DESIGNS[name]) for slug, shift in (("a", 0), ("b", 3))]
    shown = re.compile(r'"practice": \{[^}]*\}(?=[,}].*data-words)')
    (first, practice), (second, _) = (shown.subn("PRACTICE", text) for text in texts)
    assert first.splitlines() == second.splitlines()
    # Two sections, of which the first is fetched twice.
    assert practice == 3 * DESIGNS[name].get("design", {}).get("practice_items", 0)
    assert not re.search(r"case\d|etag|last-modified|anchor|content-disposition", first, re.I)

    # A still and its snippet share no id, and the plan has no field that could link them.
    plans = [json.loads(plan) for plan in {*re.findall(r"data-plan='([^']*)'", texts[0])}]
    questions = [question for plan in plans for question in plan["questions"]]
    assert len({question["id"] for question in questions}) == len(questions)
    assert set().union(*questions) <= {"id", "number", "count", "practice"}


def test_rule_2_nor_does_it_in_another_language_or_on_switching(store):
    write_stimuli(store)
    changes = {"languages": ["ja", "de"]}
    first, second = (
        transcript(store, slug, shift, changes) for slug, shift in (("a", 0), ("b", 3))
    )
    assert first.splitlines() == second.splitlines()
    assert {*re.findall(r'<html lang="(\w+)"', first)} == {"ja", "de"}


def assisted_transcript(store, slug, conditions, **model):
    """What a reader of the first arm gets, but for suggestions that are due, and those apart.

    They ask for every suggestion that is not due, before and after each answer.
    """
    changes = {"sampling": {"items": 2}, "design": {"practice_items": 1, "review": True}}
    study = add_study(
        store, procedures=2, status="open", slug=slug, conditions=conditions, **changes
    )
    change(store, Reference, value=study.definition.phase_names[2])
    add_run(store, study, **model)
    with store.write() as session:
        session.add_all(
            Participant(study_id=study.id, cohort="live", protocol_hash="", profile={}, arm=[*arm])
            for arm in study.definition.arms[1:]
        )
    client = TestClient(create_app(store))
    reader, due = HttpParticipant(client, survey_path(study), choose=lambda phases: phases[0]), []
    reader.consent()
    reader.begin()
    theirs = select(Question.public_id).join(Participant).filter_by(study_id=study.id)
    questions = rows(store, theirs.order_by(Question.position))
    for number, question in enumerate(questions):
        has_second = (
            reader.plan["assist"] == "after" and "practice" not in reader.plan["questions"][0]
        )
        assert {reader.suggestion(each).status_code for each in questions[number:]} == {404}
        reader.stimulus(question)
        reader.request("GET", f"{reader.root}/versions")
        reader.answer(question)
        if reader.suggestion(question).is_success:
            due.append(reader.received.pop().json()["suggestion"])
        assert (reader.received[-1].status_code == 200) == has_second
        if has_second:
            reader.visit()
            reader.answer(question, second=True)
        if reader.visit() == "feedback":
            reader.feedback()
            reader.visit()
    assert reader.step == "scores"
    reader.visit("/review")
    # With each reply's length, which `describe` leaves out.
    text = "\n".join(f"{len(each.content)} {describe(each)}" for each in reader.received)
    return numbered(store, study, text), due


@pytest.mark.parametrize(("condition", "due_count"), [(AFTER, 2), (WITH, 0)], ids=["after", "with"])
def test_rule_2_no_suggestion_arrives_early_nor_in_an_unassisted_arm(store, condition, due_count):
    """The two models differ in most answers and every probability. All items have one phase."""
    write_stimuli(store)
    conditions = [STILL, condition | {"show_probability": True}]
    (first, right), (second, wrong) = (
        assisted_transcript(store, slug, conditions, wrong_every=every, probability=probability)
        for slug, every, probability in (("a", 1000, 1.0), ("b", 1, 0.07))
    )
    assert first.splitlines() == second.splitlines()
    assert len(right) == len(wrong) == due_count
    assert all(one != other for one, other in zip(right, wrong, strict=True))


def test_rule_2_the_order_follows_neither_time_nor_the_other_section_nor_a_seed(store):
    study = add_study(
        store, procedures=2, status="open", design={"anchor_items": 8, "further_readers": True}
    )
    orders = []
    for reader in (Reader(store, study), Reader(store, study)):
        for condition in reader.row.arm:
            here = Question.condition == condition
            seconds = [item.second for item in reader.items(here, Question.role == Role.MAIN)]
            assert sorted(seconds) != seconds != sorted(seconds, reverse=True)
            orders.append(tuple(seconds))
        roles = [question.role for question in reader.sections[0].questions]
        assert sorted(roles) != roles != sorted(roles, reverse=True)
    assert len(set(orders)) == 4
