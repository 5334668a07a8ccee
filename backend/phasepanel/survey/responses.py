"""Storing answers and feedback. Sending either again changes nothing.

A question's random id reaches nobody but its participant, so it is all the proof that an answer
needs. An answer queued on a shared computer thus finds its owner after they have signed out, and
their private code need not stay behind with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator
from sqlalchemy import bindparam, exists, func, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session, aliased

from phasepanel.db.base import utcnow
from phasepanel.errors import NotFoundError, UserError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.studies.definition.base import Name
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.studies.prompts import CONFIDENCE, PHASE
from phasepanel.studies.service import freeze, get_study, lock_study
from phasepanel.studies.wording import WORDS
from phasepanel.survey import steps
from phasepanel.survey.access import obstacle
from phasepanel.survey.forms import clean_answers, clean_text, missing
from phasepanel.survey.models import (
    Answer,
    Feedback,
    Outcome,
    Participant,
    ParticipantStatus,
    Question,
    Response,
    Round,
)

QuestionId = Annotated[str, StringConstraints(pattern=r"^\w{1,40}$")]
Rating = Annotated[int, Field(ge=1, le=5)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class GivenResponse(BaseModel):
    """A response as the browser sends it. `answer` is the phase."""

    question: QuestionId
    outcome: Outcome = Outcome.ANSWERED
    answer: Name | None = None
    confidence: Rating | None = None
    response_ms: Count | None = None
    replays: Count = 0

    @model_validator(mode="after")
    def _fits_its_outcome(self) -> Self:
        given = [value is not None for value in (self.answer, self.confidence, self.response_ms)]
        answered, shown = self.outcome == Outcome.ANSWERED, self.outcome != Outcome.FAILED
        if given != [answered, answered, shown]:
            raise ValueError(
                "an answer has a phase, a confidence and a time, `cannot_tell` only a time, "
                "and a failure none of them"
            )
        return self

    @property
    def by_prompt(self) -> dict[str, object]:
        given: dict[str, object] = {PHASE: self.answer, CONFIDENCE: self.confidence}
        return given if self.outcome == Outcome.ANSWERED else {}


class SectionFeedback(BaseModel):
    """The form after a section, as the browser sends it."""

    # The id of any question of the section, which tells whose feedback it is and on what.
    question: QuestionId
    difficulty: Rating
    landmarks: str = ""
    length_sufficient: bool | None = None
    comment: str = ""
    answers: dict[str, str] = {}


@dataclass(frozen=True)
class Receipt:
    """What the browser is told once its answer or feedback is stored."""

    may_go_on: bool
    # Later questions to pass over: answered on another device, or withdrawn.
    skip: Sequence[str] = ()


# Built once: these run for every answer.
_LATER = aliased(Question)
_TO_SKIP = (
    select(func.aggregate_strings(_LATER.public_id, " "))
    .join_from(_LATER, Stimulus)
    .join(Item)
    .where(_LATER.participant_id == Question.participant_id, _LATER.position > Question.position)
    .where((Item.status != ItemStatus.ACTIVE) | exists().where(Response.question_id == _LATER.id))
)
_OWNER = (
    select(Question.id, Question.public_id, _TO_SKIP.label("skip"), Participant, Study)
    .join_from(Question, Participant)
    .join(Study)
    .where(Question.public_id.in_(bindparam("ids")), Study.slug == bindparam("slug"))
    .order_by(Question.position)
)
_TOUCH = (
    update(Participant)
    .where(Participant.id == bindparam("who"))
    .values(active_at=bindparam("now"))
    .returning(Participant.status, Participant.section)
)
_INSERT_ONCE = {
    (dialect, table): module.insert(table).on_conflict_do_nothing().returning(key)
    for dialect, module in (("sqlite", sqlite), ("postgresql", postgresql))
    for table, key in ((Response, Response.question_id), (Feedback, Feedback.participant_id))
}
_INSERT_ANSWERS = insert(Answer)


def store_answers(session: Session, *, slug: str, answers: Sequence[GivenResponse]) -> Receipt:
    """Store answers of one participant. The first answer to a question stands."""
    study, participant, ids, skip = _claim(session, slug, [each.question for each in answers])
    definition, prompts = study.definition, study.definition.asked
    # Whoever met an older protocol chose among other phases, and must not freeze this one.
    is_current = participant.status != ParticipantStatus.ABANDONED or (
        participant.protocol_hash == study.protocol_hash
    )
    if is_current:
        for each in answers:
            for key, value in each.by_prompt.items():
                prompts[key].stored(value)
            if each.outcome == Outcome.CANNOT_TELL and not definition.design.cannot_tell:
                raise UserError("This study does not offer `cannot_tell`.")
        if participant.cohort == Cohort.LIVE:
            freeze(session, study=study)
    late = _is_late(study, participant)
    rows = [
        each.model_dump(include={"outcome", "response_ms", "replays"})
        | {"question_id": ids[each.question], "late": late}
        for each in answers
    ]
    new = _insert_once(session, Response, rows)
    values = [
        {
            "question_id": ids[each.question],
            "prompt": key,
            "round": Round.ALONE,
            "value": str(value),
        }
        for each in answers
        if ids[each.question] in new
        for key, value in each.by_prompt.items()
    ]
    if values:
        session.connection().execute(_INSERT_ANSWERS, values)
    return Receipt(may_go_on=obstacle(study, participant) is None, skip=skip)


def store_feedback(session: Session, *, slug: str, feedback: SectionFeedback) -> Receipt:
    """Store a section's feedback, which ends that section."""
    study, participant, *_ = _claim(session, slug, [feedback.question])
    sections = steps.load_sections(session, participant=participant)
    section = next(s for s in sections if any(q.id == feedback.question for q in s.questions))
    if section.number >= participant.section and participant.finished_at is None:
        if section.number > participant.section or section.pending:
            raise UserError("Feedback comes after the last question of its section.")
        row = _feedback_row(study, section, feedback) | {"participant_id": participant.id}
        _insert_once(session, Feedback, [row])
        may_go_on = steps.obstacle_to_next_step(study, participant, sections) is None
        if may_go_on or not _is_late(study, participant):
            steps.advance(participant, sections)
    return Receipt(may_go_on=obstacle(study, participant) is None)


def knows_participant(session: Session, *, slug: str, public_id: str) -> bool:
    """Whether this study has that participant, even withdrawn. Raises if there is no such study.

    Only then is a refusal final: otherwise the server may be running on the wrong folder.
    """
    theirs = exists().where(
        Participant.study_id == get_study(session, slug=slug).id, Participant.public_id == public_id
    )
    return session.scalars(select(theirs)).one()


def _feedback_row(study: Study, section: steps.Section, given: SectionFeedback) -> dict[str, Any]:
    words = WORDS["feedback"]
    if section.length_s and given.length_sufficient is None:
        raise missing(words["length"])
    return {
        "condition": section.condition,
        "difficulty": given.difficulty,
        "landmarks": clean_text(given.landmarks, label=words["landmarks"]),
        "length_sufficient": given.length_sufficient if section.length_s else None,
        "comment": clean_text(given.comment, label=words["comment"]) or None,
        "answers": clean_answers(section.own_feedback(study.definition), given.answers),
    }


def _claim(
    session: Session, slug: str, ids: list[str]
) -> tuple[Study, Participant, dict[str, int], list[str]]:
    """Find the participant whose questions these are, lock their row and note their activity.

    Returns the study, the participant, the row id for each public id, and the questions to skip.
    """
    unknown = NotFoundError("This question is not known. Its participant may have withdrawn.")
    rows = session.execute(_OWNER, {"ids": ids, "slug": slug}).all() if slug.isprintable() else []
    if len(rows) != len(ids) or len({row.Participant for row in rows}) != 1:
        raise unknown
    *_, participant, study = rows[0]
    if participant.cohort == Cohort.LIVE and study.frozen_definition is None:
        # Only until the first answer, and before the participant's row, as allocation does it.
        study = lock_study(session, study_id=study.id)
    now = session.connection().execute(_TOUCH, {"who": participant.id, "now": utcnow()}).one()
    if (now.status, now.section) != (participant.status, participant.section):
        session.refresh(participant)
    if participant.status == ParticipantStatus.WITHDRAWN:
        raise unknown
    return (
        study,
        participant,
        {row.public_id: row.id for row in rows},
        (rows[-1].skip or "").split(),
    )


def _is_late(study: Study, participant: Participant) -> bool:
    closed = participant.cohort == Cohort.LIVE and study.status == StudyStatus.CLOSED
    return closed or participant.status == ParticipantStatus.ABANDONED


def _insert_once(
    session: Session, table: type[Response | Feedback], rows: list[dict[str, Any]]
) -> set[int]:
    """Add the rows that are not there yet. Returns the first key of each that was added."""
    connection = session.connection()
    return set(connection.scalars(_INSERT_ONCE[connection.dialect.name, table], rows))
