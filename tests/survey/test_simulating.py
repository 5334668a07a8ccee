import csv
import io
import time
from collections import Counter
from itertools import pairwise
from statistics import mean

import pytest
from sqlalchemy import event, select

from phasepanel.actions.simulating import simulate
from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.errors import UserError
from phasepanel.exports.service import TABLES, export
from phasepanel.studies.models import Cohort
from phasepanel.survey.models import Assignment, Participant
from tests.support.commands import run
from tests.support.studies import add_study
from tests.survey.readers import DESIGNS, SMALL, change, rows


def table(store, study, name, cohort=Cohort.SIMULATED):
    with store.read() as session:
        data = b"".join(export(session, study=study, table=name, cohort=cohort))
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def accuracy(responses, **match):
    chosen = [row for row in responses if match.items() <= row.items() and row["correct"]]
    return mean(int(row["correct"]) for row in chosen)


@pytest.mark.parametrize("name", DESIGNS)
def test_each_design_runs_to_the_exports_and_stays_balanced_under_dropout(store, name):
    study = add_study(store, procedures=6, **SMALL, **DESIGNS[name])
    design = study.definition.design
    finished = simulate(store, study_id=study.id, participants=36, dropout=0.3)
    finishers = rows(store, select(Participant).filter_by(status="finished"))
    assert 18 < finished == len(finishers) < 32

    arms = Counter((study.definition.group_of(p.profile), tuple(p.arm)) for p in finishers)
    assert {arm for _, arm in arms} == set(study.definition.arms)
    for group, _ in arms:
        counts = [arms[group, arm] for arm in study.definition.arms]
        assert max(counts) - min(counts) <= 1
    readers = Counter(rows(store, select(Assignment.procedure_id).filter_by(taken_back_at=None)))
    assert max(readers.values()) - min(readers.values()) <= 1

    tables = {name: table(store, study, name) for name in TABLES}
    statuses = Counter(row["status"] for row in tables["participants"])
    assert statuses == {"finished": finished, "abandoned": 36 - finished}
    answers = Counter(row["participant_id"] for row in tables["responses"])
    feedback = Counter(row["participant_id"] for row in tables["feedback"])
    asked = 2 * (3 + design.anchor_items + design.practice_items)
    assert {(answers[p.public_id], feedback[p.public_id]) for p in finishers} == {(asked, 2)}
    assert any(row["outcome"] == "cannot_tell" for row in tables["responses"]) == design.cannot_tell
    assert table(store, study, "responses", Cohort.LIVE) == []


def test_simulated_readers_behave_plausibly(store):
    study = add_study(store, procedures=20, preset="rapn")
    simulate(store, study_id=study.id, participants=80)
    profession = {p["participant_id"]: p["profession"] for p in table(store, study, "participants")}
    given = [
        row | {"profession": profession[row["participant_id"]]}
        for row in table(store, study, "responses")
    ]
    assert accuracy(given, condition="frame") == pytest.approx(0.55, abs=0.08)
    assert accuracy(given, condition="snippet") > accuracy(given, condition="frame") + 0.03
    assert accuracy(given, profession="Consultant") > accuracy(given, profession="Medical Student")
    assert accuracy(given, confidence="5") > accuracy(given, confidence="1") + 0.2
    place = study.definition.phase_names.index
    misses = [abs(place(r["answer"]) - place(r["phase"])) for r in given if r["correct"] == "0"]
    assert misses.count(1) > len(misses) / 2


def test_a_seed_gives_the_same_answers_and_skill_sets_the_accuracy(each_store):
    def answers(slug, **options):
        study = add_study(each_store, procedures=3, slug=slug, **SMALL)
        simulate(each_store, study_id=study.id, participants=4, **options)
        columns = ("procedure", "position", "answer", "correct", "response_ms")
        return sorted([row[c] for c in columns] for row in table(each_store, study, "responses"))

    assert answers("a") == answers("b") != answers("c", seed=2)
    assert {row[3] for row in answers("d", skill=1)} - {""} == {"1"}
    assert {row[3] for row in answers("e", skill=0)} - {""} == {"0"}


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"participants": 0}, "between 1 and"),
        ({"participants": 1, "skill": 60}, "fractions"),
        ({"participants": 1}, "prepare the items"),
    ],
)
def test_a_mistake_is_explained(store, options, problem):
    with pytest.raises(UserError, match=problem):
        simulate(store, study_id=add_study(store).id, **options)


def test_those_whom_the_plan_excludes_by_profile_get_no_procedure(store):
    plan = {"exclude": {"profile": {"profession": ["Medical Student"]}}}
    study = add_study(store, procedures=2, analysis=plan, **SMALL)
    finished = simulate(store, study_id=study.id, participants=12)
    everyone = rows(store, select(Participant))
    kinds = {(p.profile["profession"] == "Medical Student", p.status) for p in everyone}
    assert kinds == {(True, "ineligible"), (False, "finished")}
    assert len(rows(store, select(Assignment))) == finished


def test_the_command(store):
    add_study(store, procedures=1, **SMALL)
    assert "3 finished" in run(store, "simulate", "cholec80", "--participants", 3).stderr
    assert rows(store, select(Participant.cohort)) == ["simulated"] * 3


def test_a_simulation_leaves_sqlite_free_for_longer_than_a_waiting_server_sleeps(store):
    """Another process tries for the lock every 0.1 s, so it is sure to get only a longer gap."""
    study = add_study(store, procedures=2, status="open", **SMALL)
    change(store, Installation, served_at=utcnow())
    begun, ended = [], []

    def slow_begin(_):
        begun.append(time.monotonic())
        time.sleep(0.15)

    event.listen(store.engine, "begin", slow_begin)
    event.listen(store.engine, "commit", lambda _: ended.append(time.monotonic()))
    simulate(store, study_id=study.id, participants=7)
    gaps = [after - before for before, after in zip(ended[:-1], begun[-6:], strict=True)]
    assert all(max(two) > 0.1 for two in pairwise(gaps))
