"""A quota keeps seats for its group, and closes the group once it has enough."""

from collections import Counter
from random import Random

import pytest
from sqlalchemy import select

from phasepanel.accounts.models import AuditEvent
from phasepanel.actions.change import Caller
from phasepanel.actions.participants import exclude_participant, include_participant
from phasepanel.actions.simulating import simulate
from phasepanel.actions.studies import set_quotas, update_study
from phasepanel.errors import UserError
from phasepanel.procedures.models import Procedure
from phasepanel.studies.file import parse_study_file, study_file_text
from phasepanel.studies.models import Allocation, Cohort, Study
from phasepanel.survey.access import Reason, RefusedError
from phasepanel.survey.models import Participant
from phasepanel.survey.quotas import places_held
from phasepanel.survey.service import check_design, check_room
from tests.support.commands import run
from tests.support.researchers import client_of
from tests.support.studies import add_study, definition
from tests.survey.readers import SMALL, Reader, change, rows

STUDENT, TRAINEE, CONSULTANT = GROUPS = definition().analysis.group_names(definition().profile)
PROFESSION = {STUDENT: "Medical Student", TRAINEE: "Resident", CONSULTANT: "Consultant"}


def open_study(store, procedures, quotas, **changes):
    changes = {"status": "open", "access": {"quotas": quotas}} | SMALL | changes
    return add_study(store, procedures=procedures, **changes)


def join(store, study, group, **options):
    return Reader(store, study, profession=PROFESSION[group], **options)


def refusal(store, study, group):
    before = rows(store, select(Participant.status).order_by(Participant.id))
    with pytest.raises(RefusedError) as refused:
        join(store, study, group)
    assert rows(store, select(Participant.status).order_by(Participant.id)) == before
    return refused.value.reason


def test_a_quota_keeps_its_seats_and_then_closes_its_group(each_store):
    study = open_study(each_store, 4, {CONSULTANT: 2})
    join(each_store, study, STUDENT), Reader(each_store, study)
    assert refusal(each_store, study, STUDENT) == Reason.GROUP_FULL
    join(each_store, study, CONSULTANT), join(each_store, study, CONSULTANT)
    assert refusal(each_store, study, CONSULTANT) == Reason.FULL


def test_a_full_quota_takes_back_its_own_idlers_and_no_others(each_store):
    study = open_study(each_store, 5, {TRAINEE: 1})
    student = join(each_store, study, STUDENT).idle_for(hours=2)
    fellow = Reader(each_store, study, profession="Fellow").idle_for(minutes=14)
    assert refusal(each_store, study, TRAINEE) == Reason.GROUP_FULL
    fellow.idle_for(minutes=16)
    join(each_store, study, TRAINEE)
    assert (fellow.row.status, student.row.status) == ("abandoned", "started")


def test_an_idler_of_a_withdrawn_procedure_has_no_place_to_give(store):
    study = open_study(store, 3, {CONSULTANT: 1})
    lost = join(store, study, CONSULTANT).idle_for(hours=1)
    change(store, Procedure, Procedure.id == lost.assignment.procedure_id, withdrawn=True)
    join(store, study, CONSULTANT)
    assert refusal(store, study, CONSULTANT) == Reason.GROUP_FULL


def test_an_idle_seat_of_a_quota_is_still_kept_for_its_group(store):
    study = open_study(store, 3, {CONSULTANT: 2})
    consultant = join(store, study, CONSULTANT).idle_for(hours=9)
    student = join(store, study, STUDENT)
    assert refusal(store, study, STUDENT) == Reason.GROUP_FULL
    join(store, study, CONSULTANT)
    assert refusal(store, study, STUDENT) == Reason.GROUP_FULL
    student.idle_for(hours=1)
    join(store, study, TRAINEE)
    assert (consultant.row.status, student.row.status) == ("started", "abandoned")


def test_whoever_no_longer_counts_frees_the_place(store):
    plan = {"exclude": {"profile": {"took_part_before": ["Yes"]}, "median_response_under_ms": 5000}}
    study = open_study(store, 4, {CONSULTANT: 1}, analysis=plan)
    caller = Caller(store, study.id)
    with store.write() as session:
        session.add(Participant(**ineligible(study)))
    join(store, study, CONSULTANT).withdraw()
    excluded = join(store, study, CONSULTANT)
    exclude_participant(caller, excluded.row.public_id, reason="A test")
    lost = join(store, study, CONSULTANT)
    change(store, Procedure, Procedure.id == lost.assignment.procedure_id, withdrawn=True)
    join(store, study, CONSULTANT).finish()  # Too fast for the plan, which moves no seat.
    assert refusal(store, study, CONSULTANT) == Reason.GROUP_FULL
    include_participant(caller, excluded.row.public_id)
    with store.read() as session:
        assert places_held(session, study=study, cohort=Cohort.LIVE) == {CONSULTANT: 2}


def ineligible(study):
    profile = {"profession": "Consultant", "took_part_before": "Yes"}
    fixed = {"cohort": "live", "status": "ineligible", "protocol_hash": "", "arm": []}
    return {"study_id": study.id, "profile": profile} | fixed


def test_nobody_fills_in_the_form_once_every_group_is_full(store):
    study = open_study(store, 4, {STUDENT: 0, TRAINEE: 0, CONSULTANT: 1})
    with store.read() as session:
        check_room(session, study=study, cohort=Cohort.LIVE)
    join(store, study, CONSULTANT)
    with store.read() as session, pytest.raises(RefusedError, match="your group is full"):
        check_room(session, study=study, cohort=Cohort.LIVE)
    assert join(store, study, STUDENT, cohort=Cohort.PILOT).sections, "a pilot has no quotas"


def test_further_readers_need_no_kept_seats_but_obey_the_limit(store):
    study = open_study(store, 1, {CONSULTANT: 2}, design={"further_readers": True})
    for group in (STUDENT, STUDENT, CONSULTANT, CONSULTANT):
        join(store, study, group)
    assert refusal(store, study, CONSULTANT) == Reason.GROUP_FULL
    with store.read() as session:
        assert check_design(session, study=study) == []


def test_quotas_beyond_the_seats_or_of_no_group_are_refused(store):
    draft = open_study(store, 2, {STUDENT: 2, CONSULTANT: 1}, status="draft")
    with store.read() as session:
        assert "add up to 3 readers, and the study has 2" in check_design(session, study=draft)[0]
    caller = Caller(store, open_study(store, 2, {}, slug="other").id)
    for quotas, advice in (
        ({STUDENT: 3}, "has 2 seats"),
        ({"Resident": 1}, "no group 'Resident'; choose from"),
        ({STUDENT: -1}, "give 0 or more"),
    ):
        with pytest.raises(UserError, match=advice):
            set_quotas(caller, quotas)


def test_a_frozen_study_takes_quotas_on_record_and_keeps_its_hash_and_rule(store):
    study = open_study(store, 3, {}, design={"readers_per_procedure": 2})
    change(store, Study, allocation=Allocation.FULLEST_FIRST)
    first = join(store, study, STUDENT).finish()
    set_quotas(Caller(store, study.id), {STUDENT: 2})
    assert join(store, study, STUDENT).assignment.procedure_id == first.assignment.procedure_id
    assert refusal(store, study, STUDENT) == Reason.GROUP_FULL
    assert rows(store, select(Study.protocol_hash)) == [study.protocol_hash]
    assert f"Set the quotas to: {STUDENT} 2" in rows(store, select(AuditEvent.action))


def test_the_checklist_says_that_quotas_are_beyond_the_seats(store):
    open_study(store, 2, {STUDENT: 3}, status="draft")
    assert "add up to 3 readers" in client_of(store).get("/admin/studies/cholec80/checklist").text


def test_a_file_that_names_no_quotas_keeps_them(store, tmp_path):
    study, file = open_study(store, 3, {}), tmp_path / "study.toml"
    file.write_text(older := study_file_text(study.definition))
    set_quotas(Caller(store, study.id), {STUDENT: 2})
    assert f"quotas are: {STUDENT} 2" in run(store, "study", "update", file).stderr

    without_group = parse_study_file(older.replace(STUDENT, "Students").encode(), name="It")
    with pytest.raises(UserError, match=f"has a quota for '{STUDENT}'"):
        update_study(Caller(store, study.id), without_group)

    file.write_text(older.replace("[access]", "[access]\nquotas = {}"))
    run(store, "study", "update", file)
    assert rows(store, select(Study.definition))[0].access.quotas == {}


def test_a_lowered_quota_costs_nobody_their_seat_in_vain(store):
    study = open_study(store, 4, {STUDENT: 3})
    idle, *_ = (join(store, study, STUDENT) for _ in range(3))
    idle.idle_for(hours=1)
    set_quotas(Caller(store, study.id), {STUDENT: 2})
    assert refusal(store, study, STUDENT) == Reason.GROUP_FULL


@pytest.mark.parametrize("shares", [(1, 1, 1), (2, 0, 1)])
def test_group_is_independent_of_procedure_and_arm_when_one_group_comes_first(store, shares):
    design = {"readers_per_procedure": 3, "order": "counterbalanced"}
    quotas = {group: 6 * share for group, share in zip(GROUPS, shares, strict=True)}
    study, rng = open_study(store, 6, quotas, design=design), Random(1)
    later = [TRAINEE, CONSULTANT] * 8
    rng.shuffle(later)
    procedures, arms = Counter(), Counter()
    for group in [STUDENT] * 20 + later:
        try:
            reader = join(store, study, group, rng=rng)
        except RefusedError:
            continue
        procedures[group, reader.assignment.procedure_id] += 1
        arms[group, reader.sections[0].condition] += 1
    for group, share in zip(GROUPS, shares, strict=True):
        assert [procedures[group, p] for p in rows(store, select(Procedure.id))] == [share] * 6
        assert (arms[group, "frame"], arms[group, "snippet"]) == (3 * share, 3 * share)


def test_simulate_fills_the_quotas_and_no_more(store):
    quotas = {STUDENT: 1, TRAINEE: 2, CONSULTANT: 3}
    study = open_study(store, 2, quotas, design={"readers_per_procedure": 3})
    assert simulate(store, study_id=study.id, participants=50) == 6
    assert simulate(store, study_id=study.id, participants=5) == 0
    with store.read() as session:
        assert places_held(session, study=study, cohort=Cohort.SIMULATED) == quotas
    assert join(store, study, STUDENT).sections, "live places are untouched"
