"""Taking, freeing and counting seats. Whoever changes one holds the study's lock."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from sqlalchemy import ColumnElement, Text, cast, exists, func, select, true, update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.definition.arms import Arm
from phasepanel.studies.definition.survey import Design
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.downtime import idle_since, serving_until
from phasepanel.survey.models import Assignment, Participant, ParticipantStatus, Question, Response

IDLE_WITHOUT_ANSWER = timedelta(minutes=15)
IDLE_WITH_ANSWER = timedelta(hours=24)
# The same two limits where readers take many sittings, and may well be away for weeks.
LONG_IDLE_WITHOUT_ANSWER = timedelta(hours=24)
LONG_IDLE_WITH_ANSWER = timedelta(days=30)
EVERYBODY = true()

# Whoever left at the last feedback form has given all that the main analysis needs.
_HAS_QUESTIONS_LEFT = (
    select(Question.id)
    .join(Stimulus)
    .join(Item)
    .outerjoin(Response)
    .where(Question.participant_id == Participant.id, Item.status == ItemStatus.ACTIVE)
    .where(Response.question_id.is_(None))
    .exists()
)
_HAS_ANSWERED = exists().where(
    Question.participant_id == Participant.id, Response.question_id == Question.id
)


class Readers(NamedTuple):
    """A count of readers: all of them, and those who are in a newcomer's own group."""

    total: int = 0
    peers: int = 0


class Idler(NamedTuple):
    """A live reader whose seats may be taken back."""

    participant_id: int
    procedure_ids: list[int]
    active_at: datetime


def take(session: Session, *, participant: Participant, procedure_ids: Sequence[int]) -> None:
    """Assign the procedures to a new participant. Only a live one gets numbered seats."""
    is_live = participant.cohort == Cohort.LIVE
    numbers = _first_free_seats(session, procedure_ids) if is_live else {}
    session.add_all(
        Assignment(participant_id=participant.id, procedure_id=each, seat=numbers.get(each))
        for each in procedure_ids
    )


def _first_free_seats(session: Session, procedure_ids: Sequence[int]) -> dict[int, int]:
    seats = select(Assignment.procedure_id, Assignment.seat).filter_by(taken_back_at=None)
    rows = session.execute(seats.where(Assignment.procedure_id.in_(procedure_ids)))
    held = {(procedure_id, seat) for procedure_id, seat in rows}
    return {each: next(n for n in count(1) if (each, n) not in held) for each in procedure_ids}


def release(session: Session, *, participant: Participant) -> None:
    """Free the seats of someone who no longer counts."""
    held = update(Assignment).filter_by(participant_id=participant.id, taken_back_at=None)
    session.execute(held.values(taken_back_at=utcnow()))


def regain(session: Session, *, participant: Participant) -> None:
    """Seat someone who counts again. Where their seat was refilled, they are a further reader."""
    if participant.status not in (ParticipantStatus.STARTED, ParticipantStatus.FINISHED):
        return
    theirs = select(Assignment).filter_by(participant_id=participant.id)
    freed = session.scalars(theirs.where(Assignment.taken_back_at.is_not(None))).all()
    numbers = _first_free_seats(session, [each.procedure_id for each in freed if each.seat])
    for each in freed:
        each.seat, each.taken_back_at = numbers.get(each.procedure_id), None
    if freed and participant.status == ParticipantStatus.STARTED:
        participant.active_at = utcnow()  # They could not answer while they were excluded.


def reader_counts(
    session: Session, *, study: Study, cohort: Cohort, peers: ColumnElement[bool] = EVERYBODY
) -> dict[int, Readers]:
    """How many of the cohort hold each procedure, by its id. One that nobody holds gives zeros."""
    held = (
        select(Assignment.procedure_id, func.count(), func.count().filter(peers))
        .join(Participant)
        .where(Participant.study_id == study.id, Participant.cohort == cohort)
        .where(Assignment.taken_back_at.is_(None))
        .group_by(Assignment.procedure_id)
    )
    return defaultdict(Readers, {id_: Readers(*counts) for id_, *counts in session.execute(held)})


def count_free(study: Study, readers: Mapping[int, Readers], procedure_ids: Collection[int]) -> int:
    """How many more readers these procedures seat. `readers` comes from `reader_counts`."""
    design = study.definition.design
    free = [max(0, design.readers_per_procedure - readers[each].total) for each in procedure_ids]
    return readers_seated(free, design.procedures_each(len(procedure_ids)))


def readers_seated(free: Sequence[int], each: int) -> int:
    """How many readers can take `each` different procedures, which have so many free seats."""
    if each == 1:
        return sum(free)

    def are_too_many(readers: int) -> bool:
        return sum(min(seats, readers) for seats in free) < readers * each

    return bisect_left(range(sum(free) // each + 1), True, key=are_too_many) - 1


def arm_counts(
    session: Session, *, study: Study, cohort: Cohort, peers: ColumnElement[bool]
) -> dict[Arm, Readers]:
    """How many have finished or are at work in each arm. Someone who drifts off is not counted."""
    design, now = study.definition.design, utcnow()
    is_present = Participant.active_at > now - IDLE_WITHOUT_ANSWER
    if design.takes_many_sittings:  # Between two sittings, nobody has drifted off.
        is_present |= _HAS_ANSWERED & ~_is_idle(design, now)
    at_work = (Participant.status == ParticipantStatus.STARTED) & (
        is_present | ~_HAS_QUESTIONS_LEFT
    )
    arm = cast(Participant.arm, Text)
    rows = session.execute(
        select(arm, func.count(), func.count().filter(peers))
        .where(Participant.study_id == study.id, Participant.cohort == cohort)
        .where(Participant.excluded_reason.is_(None))
        .where(at_work | (Participant.status == ParticipantStatus.FINISHED))
        .group_by(arm)
    )
    return defaultdict(Readers, {tuple(json.loads(a)): Readers(*counts) for a, *counts in rows})


def idlers(
    session: Session,
    *,
    study: Study,
    pool: Collection[int] | None,
    whose: ColumnElement[bool] = EVERYBODY,
) -> list[Idler]:
    """The idle live readers who hold a seat in the pool, longest idle first.

    No `pool` means any procedure. Each lists only those of their procedures that are in it.
    """
    design = study.definition.design
    idle = (
        select(Participant.id, Participant.active_at, Participant.section_ended_at)
        .add_columns(Assignment.procedure_id)
        .join(Assignment)
        .join(Procedure)
        .where(Participant.study_id == study.id, Participant.cohort == Cohort.LIVE)
        .where(Assignment.taken_back_at.is_(None), ~Procedure.withdrawn, whose)
        .where(Participant.status == ParticipantStatus.STARTED, _HAS_QUESTIONS_LEFT)
        .where(_is_idle(design, serving_until(session)))
    )
    found: dict[int, Idler] = {}
    since = {}
    for who, active_at, ended_at, procedure_id in session.execute(idle):
        if pool is None or procedure_id in pool:
            found.setdefault(who, Idler(who, [], active_at)).procedure_ids.append(procedure_id)
            since[who] = idle_since(study, active_at, ended_at)
    return [found[who] for who in sorted(found, key=since.__getitem__)]


def _is_idle(design: Design, now: datetime) -> ColumnElement[bool]:
    """The condition that a participant has been away for too long. A washout does not count."""
    without, with_answer = IDLE_WITHOUT_ANSWER, IDLE_WITH_ANSWER
    if design.takes_many_sittings:
        without, with_answer = LONG_IDLE_WITHOUT_ANSWER, LONG_IDLE_WITH_ANSWER
    is_long_gone = Participant.active_at <= now - with_answer
    if design.washout_days:
        ended_at, washout = Participant.section_ended_at, timedelta(days=design.washout_days)
        is_long_gone &= ended_at.is_(None) | (ended_at <= now - with_answer - washout)
    return (Participant.active_at <= now - without) & (~_HAS_ANSWERED | is_long_gone)


def take_back(session: Session, *who: ColumnElement[bool]) -> bool:
    """End the assignments of those who are unfinished, and say if any were. Answers stay."""
    abandon = update(Participant).where(Participant.status == ParticipantStatus.STARTED, *who)
    ids = session.scalars(
        abandon.values(status=ParticipantStatus.ABANDONED).returning(Participant.id)
    ).all()
    held = update(Assignment).where(Assignment.participant_id.in_(ids))
    session.execute(held.values(taken_back_at=utcnow()))
    return bool(ids)


def take_back_if_idle(session: Session, idler: Idler) -> bool:
    """Free an idle reader's seats, and say if that was done.

    Answers are stored without the study's lock, so they may have come back this instant.
    """
    is_still_idle = Participant.active_at <= idler.active_at
    return take_back(session, Participant.id == idler.participant_id, is_still_idle)
