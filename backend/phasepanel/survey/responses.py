"""Storing answers and feedback. Sending either again changes nothing.

A question's random id reaches nobody but its participant, so it is all the proof that an answer
needs. An answer queued on a shared computer thus finds its owner after they have signed out, and
their private code need not stay behind with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, StrictFloat, StrictInt, StringConstraints, model_validator
from sqlalchemy import Row, bindparam, exists, insert, select, update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.errors import UserError
from phasepanel.studies.definition.base import Key, Name
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.prompts import MOST_PROMPTS
from phasepanel.studies.models import Study
from phasepanel.studies.prompts import CONFIDENCE, PHASE, as_text
from phasepanel.studies.service import freeze, get_study
from phasepanel.studies.wording import WORDS
from phasepanel.survey import steps
from phasepanel.survey.access import next_section_opens_at, obstacle
from phasepanel.survey.forms import clean_answers, clean_text, missing
from phasepanel.survey.models import (
    Answer,
    Feedback,
    Outcome,
    Participant,
    ParticipantStatus,
    Response,
    Role,
    Round,
)
from phasepanel.survey.receiving import Owner, claim, insert_once, is_late

QuestionId = Annotated[str, StringConstraints(pattern=r"^\w{1,40}$")]
Rating = Annotated[int, Field(ge=1, le=5)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
_Point = Annotated[list[StrictFloat], Field(max_length=2)]
Value = StrictInt | Name | Annotated[list[_Point], Field(max_length=10)]


class GivenResponse(BaseModel):
    """One round of a response, as the browser sends it."""

    question: QuestionId
    outcome: Outcome = Outcome.ANSWERED
    # The answer to each prompt, under its key: an option, a number, or a list of points.
    values: Annotated[dict[Key, Value], Field(max_length=MOST_PROMPTS + 2)] = {}
    # The phase and the confidence may come under these names, as earlier releases queued them.
    answer: Name | None = None
    confidence: Rating | None = None
    # It is the second round, given after the model's answer was shown.
    second: bool = False
    response_ms: Count | None = None
    replays: Count = 0

    @model_validator(mode="after")
    def _fits_its_outcome(self) -> Self:
        given = bool(self.by_prompt), self.response_ms is not None
        if given != (self.outcome == Outcome.ANSWERED, self.outcome != Outcome.FAILED):
            raise ValueError(
                "an answer has values and a time, `cannot_tell` only a time, and a failure neither"
            )
        return self

    @property
    def by_prompt(self) -> dict[str, object]:
        named = {PHASE: self.answer, CONFIDENCE: self.confidence}
        return {**{key: value for key, value in named.items() if value is not None}, **self.values}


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
    # Later questions of the section to pass over: answered on another device, or withdrawn.
    skip: Sequence[str] = ()


_END_SECOND_ROUND = (
    update(Response)
    .where(Response.question_id == bindparam("question"), Response.outcome != Outcome.FAILED)
    .where(Response.second_outcome.is_(None))
    .values(second_outcome=bindparam("ended"), second_response_ms=bindparam("ms"))
)
# With `returning`, all rows go in one statement.
_INSERT_ANSWERS = insert(Answer).returning(Answer.question_id)


def store_answers(
    session: Session,
    *,
    slug: str,
    answers: Sequence[GivenResponse],
    at: datetime | None = None,
    late: bool | None = None,
) -> Receipt:
    """Store answers of one participant. In each round of a question, the first answer stands.

    If they were not received just now, `at` is when that was, and `late` whether they were then.
    """
    owner = claim(session, slug, {each.question for each in answers})
    study, questions = owner.study, {row.public_id: row for row in owner.questions}
    all_texts = [_texts(owner, questions[each.question], each) for each in answers]
    firsts = {questions[each.question].id: each for each in reversed(answers) if not each.second}
    columns = {"outcome", "response_ms", "replays"}
    late = is_late(study, owner.participant) if late is None else late
    shared = {"late": late, "received_at": at or utcnow()}
    ended = [
        each.model_dump(include=columns) | shared | {"question_id": id_}
        for id_, each in firsts.items()
    ]
    new, values = insert_once(session, Response, ended) if ended else set(), []
    for each, texts in zip(answers, all_texts, strict=True):
        question = questions[each.question]
        assist = study.definition.assist_of(question.condition)
        if each.second:
            is_new = _end_second_round(session, question.id, each)
        else:
            is_new = question.id in new and firsts[question.id] is each
        is_assisted = each.second or (assist == "with" and question.role != Role.PRACTICE)
        row = {"question_id": question.id, "round": Round.ASSISTED if is_assisted else Round.ALONE}
        values += [row | {"prompt": key, "value": text} for key, text in texts.items() if is_new]
    if owner.may_freeze and _met_this_protocol(owner):
        freeze(session, study=study)
    if values:
        session.connection().execute(_INSERT_ANSWERS, values)
    return _receipt(owner)


def check_answer(session: Session, *, owner: Owner, given: GivenResponse) -> Receipt | None:
    """What `store_answers` would give or raise, found without writing.

    None if only storing can tell: the answer may freeze the study, or it is a second answer whose
    first may still be on its way.
    """
    (question,) = owner.questions
    _texts(owner, question, given)
    if owner.may_freeze or (given.second and not _has_response(session, question.id)):
        return None
    return _receipt(owner)


def _receipt(owner: Owner) -> Receipt:
    skip = (owner.questions[-1].skip or "").split()
    return Receipt(may_go_on=obstacle(owner.study, owner.participant) is None, skip=skip)


def _met_this_protocol(owner: Owner) -> bool:
    """Whoever met an older protocol had other prompts, and must not freeze this one."""
    return owner.participant.status != ParticipantStatus.ABANDONED or (
        owner.participant.protocol_hash == owner.study.protocol_hash
    )


def _texts(owner: Owner, question: Row[Any], given: GivenResponse) -> dict[str, str]:
    """The text to store for each prompt. Raises unless they may give this response now."""
    study, participant, _ = owner
    if next_section_opens_at(study, participant) and (
        question.condition == participant.arm[participant.section - 1]
    ):
        raise UserError("This part of the study has not opened yet.")
    if not _met_this_protocol(owner):
        return {key: as_text(value) for key, value in given.by_prompt.items()}
    assist = study.definition.assist_of(question.condition)
    if given.second and not steps.has_two_rounds(assist, question.role):
        raise UserError("This question has no second round.")
    return _checked(study.definition, given)


def _checked(definition: Definition, given: GivenResponse) -> dict[str, str]:
    """The text to store for each prompt. Raises unless the study allows just this response."""
    if given.outcome == Outcome.CANNOT_TELL and not definition.design.cannot_tell:
        raise UserError("This study does not offer `cannot_tell`.")
    prompts, values = definition.asked, given.by_prompt
    if values and values.keys() != prompts.keys():
        raise UserError(f"An answer needs a value for each of these only: {', '.join(prompts)}.")
    return {key: prompts[key].stored(value) for key, value in values.items()}


def _end_second_round(session: Session, question_id: int, given: GivenResponse) -> bool:
    """Note how a question's second round ended. False if it had ended before, or has none.

    It never makes the response late, which would cost a reader the first answer that came in time.
    Its suggestion was shown in time too, since none is sent after the close.
    """
    ended = {"question": question_id, "ended": given.outcome, "ms": given.response_ms}
    if session.connection().execute(_END_SECOND_ROUND, ended).rowcount:
        return True
    if not _has_response(session, question_id):
        raise UserError("The second answer to a question comes after the first.")
    return False


def _has_response(session: Session, question_id: int) -> bool:
    return session.scalars(select(exists().where(Response.question_id == question_id))).one()


def store_feedback(session: Session, *, slug: str, feedback: SectionFeedback) -> Receipt:
    """Store a section's feedback, which ends that section."""
    study, participant, _ = claim(session, slug, {feedback.question})
    sections = steps.load_sections(session, study=study, participant=participant)
    section = next(s for s in sections if any(q.id == feedback.question for q in s.questions))
    if section.number >= participant.section and participant.finished_at is None:
        if section.number > participant.section or section.pending:
            raise UserError("Feedback comes after the last question of its section.")
        row = _feedback_row(study, section, feedback) | {"participant_id": participant.id}
        insert_once(session, Feedback, [row])
        may_go_on = steps.obstacle_to_next_step(study, participant, sections) is None
        if may_go_on or not is_late(study, participant):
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
