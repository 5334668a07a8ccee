"""Taking, freeing and counting seats. Whoever changes one holds the study's lock."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from sqlalchemy import ColumnElement, Text, cast, exists, func, select, true, update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.definition.arms import Arm
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.downtime import serving_until
from phasepanel.survey.models import Assignment, Participant, ParticipantStatus, Question, Response

IDLE_WITHOUT_ANSWER = timedelta(minutes=15)
IDLE_WITH_ANSWER = timedelta(hours=24)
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


class Readers(NamedTuple):
    """A count of readers: all of them, and those who are in a newcomer's own group."""

    total: int = 0
    peers: int = 0


class IdleSeat(NamedTuple):
    participant_id: int
    procedure_id: int
    active_at: datetime


def take(session: Session, *, participant: Participant, procedure_id: int) -> None:
    """Assign the procedure to a new participant. Only a live one gets a numbered seat."""
    seat = _first_free_seat(session, procedure_id) if participant.cohort == Cohort.LIVE else None
    session.add(Assignment(participant_id=participant.id, procedure_id=procedure_id, seat=seat))


def _first_free_seat(session: Session, procedure_id: int) -> int:
    held = select(Assignment.seat).filter_by(procedure_id=procedure_id, taken_back_at=None)
    numbers = set(session.scalars(held))
    return next(n for n in count(1) if n not in numbers)


def release(session: Session, *, participant: Participant) -> None:
    """Free the seat of someone who no longer counts."""
    held = update(Assignment).filter_by(participant_id=participant.id, taken_back_at=None)
    session.execute(held.values(taken_back_at=utcnow()))


def regain(session: Session, *, participant: Participant) -> None:
    """Seat someone who counts again. If their seat was refilled, they are a further reader."""
    assignment = session.get(Assignment, participant.id)
    counts = participant.status in (ParticipantStatus.STARTED, ParticipantStatus.FINISHED)
    if counts and assignment and assignment.taken_back_at:
        if assignment.seat:
            assignment.seat = _first_free_seat(session, assignment.procedure_id)
        assignment.taken_back_at = None
        if participant.status == ParticipantStatus.STARTED:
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


def count_free(study: Study, readers: Mapping[int, Readers], procedure_ids: Iterable[int]) -> int:
    """How many seats of these procedures nobody holds. `readers` comes from `reader_counts`."""
    wanted = study.definition.design.readers_per_procedure
    return sum(max(0, wanted - readers[each].total) for each in procedure_ids)


def arm_counts(
    session: Session, *, study: Study, cohort: Cohort, peers: ColumnElement[bool]
) -> dict[Arm, Readers]:
    """How many have finished or are at work in each arm. Someone who drifts off is not counted."""
    at_work = (Participant.status == ParticipantStatus.STARTED) & (
        (Participant.active_at > utcnow() - IDLE_WITHOUT_ANSWER) | ~_HAS_QUESTIONS_LEFT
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


def idle_seats(
    session: Session,
    *,
    study: Study,
    pool: Collection[int] | None,
    whose: ColumnElement[bool] = EVERYBODY,
) -> list[IdleSeat]:
    """The live seats that may be taken back, longest idle first. No `pool` means any procedure."""
    now = serving_until(session)
    answered = exists().where(
        Question.participant_id == Participant.id, Response.question_id == Question.id
    )
    idle = (
        select(Participant.id, Assignment.procedure_id, Participant.active_at)
        .join(Assignment)
        .join(Procedure)
        .where(Participant.study_id == study.id, Participant.cohort == Cohort.LIVE)
        .where(Assignment.taken_back_at.is_(None), ~Procedure.withdrawn, whose)
        .where(Participant.status == ParticipantStatus.STARTED, _HAS_QUESTIONS_LEFT)
        .where(Participant.active_at <= now - IDLE_WITHOUT_ANSWER)
        .where(~answered | (Participant.active_at <= now - IDLE_WITH_ANSWER))
        .order_by(Participant.active_at)
    )
    found = map(IdleSeat._make, session.execute(idle))
    return [seat for seat in found if pool is None or seat.procedure_id in pool]


def take_back(session: Session, *who: ColumnElement[bool]) -> bool:
    """End the assignments of those who are unfinished, and say if any were. Answers stay."""
    abandon = update(Participant).where(Participant.status == ParticipantStatus.STARTED, *who)
    ids = session.scalars(
        abandon.values(status=ParticipantStatus.ABANDONED).returning(Participant.id)
    ).all()
    held = update(Assignment).where(Assignment.participant_id.in_(ids))
    session.execute(held.values(taken_back_at=utcnow()))
    return bool(ids)


def take_back_first(session: Session, idle: Iterable[IdleSeat]) -> int | None:
    """Free the first of these seats that is still idle. Returns its procedure's id, if any."""
    for who, procedure_id, active_at in idle:
        # Answers are stored without the study's lock, so they may have come back this instant.
        if take_back(session, Participant.id == who, Participant.active_at <= active_at):
            return procedure_id
    return None
