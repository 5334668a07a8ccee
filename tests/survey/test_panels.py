"""Several or all procedures for each reader, over many sittings."""

from collections import Counter
from datetime import timedelta
from itertools import pairwise
from random import Random

import pytest
from sqlalchemy import select, update

from phasepanel.actions.change import Caller
from phasepanel.actions.participants import exclude_participant, include_participant
from phasepanel.db.base import utcnow
from phasepanel.errors import NotFoundError, UserError
from phasepanel.items.models import Draw, Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey import service
from phasepanel.survey.access import Reason, RefusedError, next_section_opens_at
from phasepanel.survey.downtime import note_resumed
from phasepanel.survey.models import Assignment, Participant
from phasepanel.survey.stimuli import find_stimulus
from tests.support.studies import add_study, definition
from tests.survey.readers import SMALL, Reader, being_cut, change, rows

STUDENT, CONSULTANT = {"profession": "Medical Student"}, {"profession": "Consultant"}


def open_study(store, procedures, each, seats=1, *, quotas=None, **design):
    design |= {"procedures_per_reader": each, "readers_per_procedure": seats}
    access = {"quotas": quotas or {}}
    return add_study(
        store, procedures=procedures, status="open", design=design, access=access, **SMALL
    )


def held(reader):
    theirs = select(Assignment.procedure_id).filter_by(participant_id=reader.id, taken_back_at=None)
    return set(rows(reader.store, theirs))


def free(store, study):
    with store.read() as session:
        return service.free_seats(session, study=study)


def refusal(store, study, **profile):
    with pytest.raises(RefusedError) as refused:
        Reader(store, study, **profile)
    return refused.value.reason


def test_the_items_of_several_procedures_are_shuffled_together(each_store):
    reader = Reader(each_store, open_study(each_store, 5, 4), rng=Random(1))
    first = [item.procedure_id for item in reader.items()][:12]
    assert Counter(first) == dict.fromkeys(held(reader), 3)
    assert sum(a != b for a, b in pairwise(first)) > 3


@pytest.mark.parametrize(("procedures", "each", "seats"), [(3, 2, 2), (5, 3, 3), (7, 4, 2)])
def test_as_many_readers_fit_as_the_researcher_was_told(store, procedures, each, seats):
    study, rng = open_study(store, procedures, each, seats), Random(0)
    for left in range(study.definition.design.capacity(procedures), 0, -1):
        assert free(store, study) == left
        assert len(held(Reader(store, study, rng=rng, **(STUDENT, CONSULTANT)[left % 2]))) == each
    assert (free(store, study), refusal(store, study)) == (0, Reason.FULL)
    assert max(rows(store, select(Assignment.seat))) == seats


def test_a_group_is_spread_and_joins_the_procedures_of_another(store):
    study = open_study(store, 6, 2, 2)
    first, second = (held(Reader(store, study, **STUDENT)) for _ in range(2))
    assert not first & second
    assert held(Reader(store, study, **CONSULTANT)) <= first | second


def test_too_few_procedures_for_one_reader_are_named(store):
    study = open_study(store, 2, 3)
    with store.read() as session:
        assert "Each reader gets 3 procedures" in service.check_design(session, study=study)[0]
    assert refusal(store, study) == Reason.PREPARING


def test_seats_go_back_after_weeks_and_only_as_many_as_are_needed(each_store):
    store, study = each_store, open_study(each_store, 5, 2)
    longer, shorter = Reader(store, study), Reader(store, study)
    for reader in (longer, shorter):
        reader.answer()
        reader.idle_for(days=29)
    assert refusal(store, study) == Reason.FULL
    theirs = held(longer.idle_for(days=40))
    shorter.idle_for(days=31)
    assert theirs & held(newcomer := Reader(store, study))
    assert (len(held(newcomer)), held(longer), len(held(shorter))) == (2, set(), 2)


def test_a_quota_counts_readers_and_keeps_their_seats(store):
    study = open_study(store, 4, 2, quotas={"Consultants": 1})
    Reader(store, study, **STUDENT)
    assert refusal(store, study, **STUDENT) == Reason.GROUP_FULL
    idle = Reader(store, study, **CONSULTANT).idle_for(hours=23)
    assert refusal(store, study, **CONSULTANT) == Reason.FULL
    theirs = held(idle.idle_for(hours=25))
    assert held(Reader(store, study, **CONSULTANT)) == theirs


def test_exclusion_frees_every_seat_and_inclusion_makes_a_further_reader(each_store):
    store, study = each_store, open_study(each_store, 3, "all")
    reader, caller = Reader(store, study), Caller(store, study.id)
    exclude_participant(caller, reader.row.public_id, reason="A test")
    Reader(store, study)
    include_participant(caller, reader.row.public_id)
    assert Counter(rows(store, select(Assignment.seat).filter_by(taken_back_at=None))) == {
        1: 3,
        2: 3,
    }


def test_a_browser_that_withdrew_gets_the_same_procedures_back(store):
    study = open_study(store, 12, 3)
    reader = Reader(store, study)
    before = held(reader)
    reader.withdraw()
    with store.write() as session:
        again = {"profile": {}, "code": "again", "withdrawn_id": reader.row.public_id}
        reader.id = service.start(session, study=study, cohort=Cohort.LIVE, **again).id
    assert held(reader) == before


def test_a_panel_reads_the_same_procedures_whatever_happens_to_the_pool(store):
    study = open_study(store, 4, "all", 4)
    *panel, later = rows(store, select(Procedure.id).order_by(Procedure.id))
    change(store, Procedure, Procedure.id == later, withdrawn=True)
    with being_cut(store, panel[0]):
        assert (refusal(store, study), free(store, study)) == (Reason.PREPARING, 4)
    first = Reader(store, study)
    change(store, Procedure, Procedure.id == later, withdrawn=False)
    with being_cut(store, later):
        assert held(first) == held(Reader(store, study)) == set(panel)

    item = first.items()[0]
    change(store, Item, Item.id == item.id, status=ItemStatus.WITHDRAWN)
    change(store, Draw, Draw.procedure_id == item.procedure_id, ready=False)
    third = Reader(store, study)
    assert (held(third), len(third.items())) == (set(panel), 2 * 8)
    change(store, Procedure, Procedure.id == panel[1], withdrawn=True)
    assert held(Reader(store, study)) == set(panel) - {panel[1]}
    assert refusal(store, study) == Reason.FULL


def waiting_reader(store, cohort=Cohort.LIVE):
    reader = Reader(store, open_study(store, 1, 1, washout_days=60), cohort)
    for question in reader.sections[0].questions:
        reader.answer(question)
    return reader, reader.feedback(reader.sections[0])


def go_back(reader, days):
    then = utcnow() - timedelta(days=days)
    change(
        reader.store,
        Participant,
        Participant.id == reader.id,
        active_at=then,
        section_ended_at=then,
    )


def test_nothing_of_the_next_condition_passes_until_the_washout_ends(store):
    reader, receipt = waiting_reader(store)
    study, question = reader.study, reader.sections[1].questions[0]

    def picture():
        with store.write() as session:
            return find_stimulus(
                session, slug=study.slug, code=reader.code, question_id=question.id
            ).path

    assert not receipt.may_go_on
    assert (next_section_opens_at(study, reader.row) - utcnow()).days == 59
    with pytest.raises(NotFoundError):
        picture()
    with pytest.raises(UserError, match="not opened"):
        reader.answer(question)
    go_back(reader, 60)
    assert picture()
    assert reader.answer(question).may_go_on


def test_a_simulated_reader_does_not_wait(store):
    assert waiting_reader(store, Cohort.SIMULATED)[1].may_go_on


def test_neither_the_washout_nor_a_pause_after_it_is_idle_time(store):
    reader, _ = waiting_reader(store)
    go_back(reader, 89)
    assert refusal(store, reader.study) == Reason.FULL
    go_back(reader, 95)
    with store.write() as session:
        session.execute(update(Study).values(status_changed_at=utcnow() - timedelta(days=10)))
        note_resumed(session, study=session.get(Study, reader.study.id))
    assert refusal(store, reader.study) == Reason.FULL
    go_back(reader, 91)
    assert held(Reader(store, reader.study))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"design": {"procedures_per_reader": "most"}}, r'reader: give a whole number .* "all"$'),
        ({"design": {"washout_days": 7}, "conditions": [{"name": "a", "length_s": 0}]}, "only one"),
        ({"prompts": [{"key": "a", "kind": "yes_no", "label": "A", "lowest": 0}]}, "for a scale"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        definition(**changes)
