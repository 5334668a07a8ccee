"""Recruitment and the pool as they stand. The number of queries does not grow with the study."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ScalarSelect, func, select
from sqlalchemy.orm import Session

from phasepanel.db.paging import Page, Window, paginate
from phasepanel.items.models import Draw, Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure, RecordingPart
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import (
    Assignment,
    Outcome,
    Participant,
    ParticipantStatus,
    Question,
    Response,
)
from phasepanel.survey.pool import load_pool
from phasepanel.survey.service import free_seats


@dataclass(frozen=True)
class Recruitment:
    by_status: dict[ParticipantStatus, int]
    by_group: dict[str, dict[ParticipantStatus, int]]
    # Where those who have not finished stand, in the survey's order.
    by_step: dict[str, int]
    pool: int
    free_seats: int
    failures: int


@dataclass(frozen=True)
class ParticipantRow:
    id: str
    status: ParticipantStatus
    group: str | None
    procedure: str | None
    answered: int
    failures: int
    questions: int
    started_at: datetime
    excluded_reason: str | None


@dataclass(frozen=True)
class ProcedureRow:
    name: str
    duration_s: float
    items: int
    in_pool: bool
    shortfall: str | None
    withdrawn_items: int
    shown: bool
    attributes: dict[str, str]


def recruitment(session: Session, *, study: Study, cohort: Cohort) -> Recruitment:
    ours = (Participant.study_id == study.id, Participant.cohort == cohort)
    definition = study.definition
    by_group = {
        group: dict.fromkeys(ParticipantStatus, 0)
        for group in definition.analysis.group_names(definition.profile)
    }
    by_status = dict.fromkeys(ParticipantStatus, 0)
    for status, profile in session.execute(
        select(Participant.status, Participant.profile).where(*ours)
    ):
        by_status[status] += 1
        if group := definition.group_of(profile):
            by_group[group][status] += 1
    failed = select(func.count()).select_from(Response).join(Question).join(Participant)
    return Recruitment(
        by_status=by_status,
        by_group=by_group,
        by_step=_by_step(session, study, cohort),
        pool=len(load_pool(session, study=study).procedure_ids),
        free_seats=free_seats(session, study=study),
        failures=session.scalars(failed.where(*ours, Response.outcome == Outcome.FAILED)).one(),
    )


def participants(
    session: Session, *, study: Study, cohort: Cohort, window: Window
) -> Page[ParticipantRow]:
    """Newest first."""
    theirs = select(func.count()).where(Question.participant_id == Participant.id)
    responses = theirs.join_from(Question, Response)
    held = select(Procedure.name).join(Assignment)
    query = select(
        Participant,
        held.where(Assignment.participant_id == Participant.id).scalar_subquery(),
        responses.scalar_subquery(),
        responses.where(Response.outcome == Outcome.FAILED).scalar_subquery(),
        theirs.scalar_subquery(),
    ).where(Participant.study_id == study.id, Participant.cohort == cohort)

    def row(who: Participant, procedure: str | None, *counts: int) -> ParticipantRow:
        answered, failures, questions = counts
        return ParticipantRow(
            id=who.public_id,
            status=who.status,
            group=study.definition.group_of(who.profile),
            procedure=procedure,
            answered=answered,
            failures=failures,
            questions=questions,
            started_at=who.started_at,
            excluded_reason=who.excluded_reason,
        )

    return paginate(session, query.order_by(Participant.id.desc()), window, row)


def procedures(session: Session, *, study: Study, window: Window) -> Page[ProcedureRow]:
    def items(status: ItemStatus) -> ScalarSelect[int]:
        own = select(func.count()).where(Item.procedure_id == Procedure.id, Item.status == status)
        return own.scalar_subquery()

    duration_s = select(func.sum(RecordingPart.duration_s))
    query = (
        select(
            Procedure.name,
            duration_s.where(RecordingPart.procedure_id == Procedure.id).scalar_subquery(),
            items(ItemStatus.ACTIVE),
            func.coalesce(Draw.ready, False),
            Draw.shortfall,
            items(ItemStatus.WITHDRAWN),
            Procedure.shown,
            Procedure.attributes,
        )
        .outerjoin_from(Procedure, Draw)
        .where(Procedure.study_id == study.id)
    )
    return paginate(session, query.order_by(Procedure.name), window, ProcedureRow)


def _by_step(session: Session, study: Study, cohort: Cohort) -> dict[str, int]:
    unfinished = (
        Participant.study_id == study.id,
        Participant.cohort == cohort,
        Participant.status.in_((ParticipantStatus.STARTED, ParticipantStatus.ABANDONED)),
    )
    unanswered = set(
        session.execute(
            select(Participant.id, Question.condition)
            .join_from(Participant, Question)
            .join(Stimulus)
            .join(Item)
            .outerjoin(Response)
            .where(*unfinished, Response.question_id.is_(None), Item.status == ItemStatus.ACTIVE)
            .distinct()
        )
    )
    steps = Counter({"Reading the phases": 0})
    for condition in study.definition.conditions:
        steps.update({f"Questions: {condition.name}": 0, f"Feedback: {condition.name}": 0})
    places = select(Participant.id, Participant.arm, Participant.section).where(*unfinished)
    for id_, conditions, section in session.execute(places):
        if section == 0:
            steps["Reading the phases"] += 1
        else:
            name = conditions[section - 1]
            steps[f"{'Questions' if (id_, name) in unanswered else 'Feedback'}: {name}"] += 1
    return dict(steps)
