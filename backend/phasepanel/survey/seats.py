"""Giving out the seats of procedures, and taking idle ones back. Callers hold the study's lock."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import count
from random import Random

from sqlalchemy import ColumnElement, Text, cast, exists, func, select, update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.studies.definition.arms import Arm
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.access import Reason, RefusedError
from phasepanel.survey.downtime import serving_until
from phasepanel.survey.models import Assignment, Participant, ParticipantStatus, Question, Response

IDLE_WITHOUT_ANSWER = timedelta(minutes=15)
IDLE_WITH_ANSWER = timedelta(hours=24)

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


def allocate(
    session: Session, *, study: Study, cohort: Cohort, pool: Sequence[int], rng: Random
) -> Assignment:
    """A seat in one of the pool's procedures, for a participant yet to be named."""
    design = study.definition.design
    readers = reader_counts(session, study=study, cohort=cohort)
    free = [each for each in pool if readers[each] < design.readers_per_procedure]
    if free:
        # The fullest first: spreading out would leave a small study without any agreement.
        most = max(readers[each] for each in free)
        procedure_id = rng.choice([each for each in free if readers[each] == most])
    elif cohort == Cohort.LIVE and (freed := _take_back_idlest(session, study, pool)):
        procedure_id = freed
    elif pool and (design.further_readers or cohort != Cohort.LIVE):
        fewest = min(readers[each] for each in pool)
        procedure_id = rng.choice([each for each in pool if readers[each] == fewest])
    else:
        raise RefusedError(Reason.FULL)
    if cohort != Cohort.LIVE:
        return Assignment(procedure_id=procedure_id)
    return Assignment(procedure_id=procedure_id, seat=_first_free_seat(session, procedure_id))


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


def reader_counts(session: Session, *, study: Study, cohort: Cohort) -> dict[int, int]:
    """By procedure id, with 0 for one that nobody holds."""
    held = (
        select(Assignment.procedure_id, func.count())
        .join(Participant)
        .where(Participant.study_id == study.id, Participant.cohort == cohort)
        .where(Assignment.taken_back_at.is_(None))
        .group_by(Assignment.procedure_id)
    )
    return defaultdict(int, session.execute(held).all())


def arm_counts(session: Session, *, study: Study, cohort: Cohort) -> dict[Arm, int]:
    """Finishers and those at work now. Someone who drifts off is thus replaced in their arm."""
    at_work = (Participant.status == ParticipantStatus.STARTED) & (
        (Participant.active_at > utcnow() - IDLE_WITHOUT_ANSWER) | ~_HAS_QUESTIONS_LEFT
    )
    arm = cast(Participant.arm, Text)
    counts = (
        select(arm, func.count())
        .where(Participant.study_id == study.id, Participant.cohort == cohort)
        .where(Participant.excluded_reason.is_(None))
        .where(at_work | (Participant.status == ParticipantStatus.FINISHED))
        .group_by(arm)
    )
    return {tuple(json.loads(names)): number for names, number in session.execute(counts)}


def idle_seats(
    session: Session, *, study: Study, pool: Sequence[int]
) -> list[tuple[int, int, datetime]]:
    """The participant, procedure and last activity of each that may go back, longest idle first."""
    now, wanted = serving_until(session), set(pool)
    answered = exists().where(
        Question.participant_id == Participant.id, Response.question_id == Question.id
    )
    idle = (
        select(Participant.id, Assignment.procedure_id, Participant.active_at)
        .join(Assignment)
        .where(Participant.study_id == study.id, Participant.cohort == Cohort.LIVE)
        .where(Participant.status == ParticipantStatus.STARTED, _HAS_QUESTIONS_LEFT)
        .where(Participant.active_at <= now - IDLE_WITHOUT_ANSWER)
        .where(~answered | (Participant.active_at <= now - IDLE_WITH_ANSWER))
        .order_by(Participant.active_at)
    )
    return [(who, held, at) for who, held, at in session.execute(idle) if held in wanted]


def take_back(session: Session, *who: ColumnElement[bool]) -> bool:
    """End the assignments of these participants, if unfinished. Their answers stay."""
    abandon = update(Participant).where(Participant.status == ParticipantStatus.STARTED, *who)
    ids = session.scalars(
        abandon.values(status=ParticipantStatus.ABANDONED).returning(Participant.id)
    ).all()
    held = update(Assignment).where(Assignment.participant_id.in_(ids))
    session.execute(held.values(taken_back_at=utcnow()))
    return bool(ids)


def _take_back_idlest(session: Session, study: Study, pool: Sequence[int]) -> int | None:
    for who, procedure_id, active_at in idle_seats(session, study=study, pool=pool):
        # Answers are stored without the study's lock, so they may have come back this instant.
        if take_back(session, Participant.id == who, Participant.active_at <= active_at):
            return procedure_id
    return None
