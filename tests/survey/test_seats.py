from collections import Counter
from datetime import timedelta
from random import Random

import pytest
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.survey import downtime
from phasepanel.survey.access import RefusedError, check_rate
from phasepanel.survey.downtime import note_resumed, note_serving
from phasepanel.survey.models import Assignment, Participant, Response
from phasepanel.survey.service import check_room, free_seats
from tests.support.studies import add_study
from tests.survey.readers import DESIGNS, SMALL, Reader, change, rows


def open_study(store, procedures, **changes):
    return add_study(store, procedures=procedures, status="open", **SMALL, **changes)


def assert_full(store, study):
    with store.read() as session, pytest.raises(RefusedError, match="the study is full"):
        check_room(session, study=study, cohort=Cohort.LIVE)
    with pytest.raises(RefusedError, match="the study is full"):
        Reader(store, study)


def test_rule_1_the_database_refuses_a_second_live_reader(each_store):
    study = open_study(each_store, 2)
    first, second = Reader(each_store, study), Reader(each_store, study)
    theirs = Assignment.participant_id == second.id
    with pytest.raises(IntegrityError):
        change(each_store, Assignment, theirs, procedure_id=first.assignment.procedure_id)


def test_rule_8_pilot_and_simulated_readers_use_up_nothing(each_store):
    study = open_study(each_store, 2)
    for cohort in [Cohort.PILOT, Cohort.SIMULATED] * 3:
        Reader(each_store, study, cohort).answer()
    with each_store.read() as session:
        assert free_seats(session, study=study) == 2
    assert rows(each_store, select(Procedure.shown)) == [False, False]
    assert rows(each_store, select(Study.frozen_at)) == [None]
    assert len({Reader(each_store, study).assignment.procedure_id for _ in range(2)}) == 2
    assert_full(each_store, study)


def test_the_procedure_is_drawn_at_random(store):
    study, drawn = open_study(store, 3), set()
    for seed in range(12):
        reader = Reader(store, study, rng=Random(seed))
        drawn.add(reader.assignment.procedure_id)
        reader.withdraw()
    assert len(drawn) == 3


def test_only_a_long_idle_unfinished_seat_goes_back_and_the_idlest_first(each_store):
    study = open_study(each_store, 5)
    finisher, thinker, gone, recent, silent = (Reader(each_store, study) for _ in range(5))
    finisher.finish().idle_for(days=9)
    for reader, hours in ((thinker, 23.9), (gone, 24.1)):
        reader.answer()
        reader.idle_for(hours=hours)
    recent.idle_for(minutes=14)
    silent.idle_for(minutes=16)

    for loser in (gone, silent):
        assert Reader(each_store, study).assignment.procedure_id == loser.assignment.procedure_id
        assert loser.row.status == "abandoned"
    assert_full(each_store, study)

    assert not gone.answer(gone.sections[0].questions[1]).may_go_on
    assert Counter(rows(each_store, select(Response.late))) == {False: 8, True: 1}


def test_whoever_answered_every_question_keeps_the_seat(each_store):
    study = open_study(each_store, 1)
    reader = Reader(each_store, study)
    for section in reader.sections:
        for question in section.questions:
            reader.answer(question)
    assert reader.idle_for(days=9).row.status == "started"
    assert_full(each_store, study)


def test_an_unused_procedure_goes_before_an_idle_one(store):
    study = open_study(store, 2)
    idle = Reader(store, study).idle_for(days=3)
    Reader(store, study)
    assert idle.row.status == "started"


def test_rule_7_a_study_of_the_first_release_fills_one_procedure_before_the_next(each_store):
    study = open_study(each_store, 2, design={"readers_per_procedure": 3})
    change(each_store, Study, allocation="fullest_first")
    readers = [Reader(each_store, study) for _ in range(6)]
    assert [reader.assignment.seat for reader in readers] == [1, 2, 3, 1, 2, 3]
    assert_full(each_store, study)
    readers[1].withdraw()
    assert Reader(each_store, study).assignment.seat == 2


def test_further_readers_spread_evenly(store):
    study = open_study(store, 3, design={"further_readers": True})
    assert [Reader(store, study).assignment.seat for _ in range(7)] == [1, 1, 1, 2, 2, 2, 3]


@pytest.mark.parametrize(("name", "arms"), [("counterbalanced", 2), ("all at once", 6)])
def test_arms_stay_balanced_when_one_of_them_loses_most_readers(store, name, arms):
    study, rng, finishers = open_study(store, 60, **DESIGNS[name]), Random(1), Counter()
    for _ in range(50):
        reader = Reader(store, study, rng=rng)
        arm = tuple(reader.row.arm)
        if rng.random() < (0.1 if arm[0] == "frame" else 0.6):
            reader.idle_for(minutes=20)
        else:
            change(store, Participant, Participant.id == reader.id, status="finished")
            finishers[arm] += 1
    assert len(finishers) == arms
    assert max(finishers.values()) - min(finishers.values()) <= 1


def idle_minutes(reader):
    return round((utcnow() - reader.row.active_at) / timedelta(minutes=1))


def test_downtime_is_not_idle_time(each_store):
    study = open_study(each_store, 1)
    change(each_store, Study, status_changed_at=utcnow() - timedelta(days=1))
    reader = Reader(each_store, study).idle_for(minutes=70)
    change(each_store, Installation, served_at=utcnow() - timedelta(minutes=60))
    assert_full(each_store, study)  # Even before the server has noticed.
    for _ in range(2):
        with each_store.write() as session:
            note_serving(session)
        assert idle_minutes(reader) == 10


def test_a_pause_is_given_back_once_even_if_the_server_was_down_too(each_store):
    study = open_study(each_store, 2)
    before = Reader(each_store, study).idle_for(minutes=70)
    during = Reader(each_store, study).idle_for(minutes=30)
    paused_at = utcnow() - timedelta(minutes=60)
    change(each_store, Study, status=StudyStatus.PAUSED, status_changed_at=paused_at)
    change(each_store, Installation, served_at=utcnow() - timedelta(minutes=65))
    with each_store.write() as session:
        note_serving(session)
        note_resumed(session, study=session.get(Study, study.id))
    assert (idle_minutes(before), idle_minutes(during)) == (5, 0)


@pytest.mark.parametrize("days", [365, -365])
def test_a_clock_that_was_wrong_for_a_while_changes_nobodys_idle_time(each_store, days):
    study = open_study(each_store, 2)
    idle, busy = Reader(each_store, study).idle_for(minutes=20), Reader(each_store, study)

    def tick(error):
        with pytest.MonkeyPatch.context() as patch, each_store.write() as session:
            patch.setattr(downtime, "utcnow", lambda: utcnow() + error)
            note_serving(session)

    tick(timedelta())
    tick(timedelta(days=days))
    busy.idle_for(days=-days)
    tick(timedelta())
    assert (idle_minutes(idle), idle_minutes(busy)) == (20, 0)
    assert Reader(each_store, study).assignment.procedure_id == idle.assignment.procedure_id


def test_a_start_dated_next_year_holds_neither_a_seat_nor_the_limit_on_starts(store):
    study = open_study(store, 1, access={"starts_per_hour": 1})
    reader = Reader(store, study).idle_for(days=-365)
    change(store, Participant, started_at=reader.row.active_at)
    with store.write() as session:
        note_serving(session)
        check_rate(session, study=study, cohort=Cohort.LIVE)
    assert idle_minutes(reader) == 0
