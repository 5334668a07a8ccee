"""When a participant may be sent a model's answers. No other code reads them for a browser."""

from collections import defaultdict
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from phasepanel.errors import NotFoundError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.studies.models import Study
from phasepanel.survey.access import obstacle
from phasepanel.survey.codes import code_hash
from phasepanel.survey.models import (
    Answer,
    Outcome,
    Participant,
    ParticipantStatus,
    Question,
    Response,
    Round,
    Suggestion,
)
from phasepanel.survey.steps import Section, has_two_rounds

Suggested = dict[str, dict[str, str | int]]
"""Under each prompt's key, the model's `value`, and its `percent` if the condition shows that."""


def suggested_prompts(session: Session, *, participant: Participant, section: Section) -> list[str]:
    """The keys of the prompts that the model answers in a section. Every item has the same."""
    keys = select(Suggestion.prompt).join(Question).where(*_within(participant, section))
    return sorted(session.scalars(keys.distinct())) if section.assist else []


def shown_from_the_start(
    session: Session, *, study: Study, participant: Participant, section: Section
) -> dict[str, Suggested]:
    """By question's id, the suggestions of a section that shows them with the picture."""
    if section.assist != "with":
        return {}
    return _suggestions(session, study, section.condition, *_within(participant, section))


def second_round(session: Session, *, slug: str, code: str, question_id: str) -> dict[str, Any]:
    """A question's stored `first` answer and the `suggestion`, while its second round is due.

    They go only to the holder of the private code. Call it in a transaction that stores nothing, so
    that the first answer which it finds is a committed one.
    """
    due = (
        select(Question, Participant, Study)
        .join_from(Question, Participant)
        .join(Study)
        .join_from(Question, Response)
        .join_from(Question, Stimulus)
        .join(Item)
        .where(Question.public_id == question_id, Item.status == ItemStatus.ACTIVE)
        .where(Participant.code_hash == code_hash(code, slug=slug))
        .where(Participant.status == ParticipantStatus.STARTED)
        .where(Response.outcome != Outcome.FAILED, Response.second_outcome.is_(None))
    )
    refusal = NotFoundError("This question has no second round just now.")
    row = session.execute(due).first() if question_id.isalnum() else None
    if row is None:
        raise refusal
    question, participant, study = row
    assist = study.definition.assist_of(question.condition)
    if obstacle(study, participant) or not has_two_rounds(assist, question.role):
        raise refusal
    first = select(Answer.prompt, Answer.value).filter_by(
        question_id=question.id, round=Round.ALONE
    )
    found = _suggestions(session, study, question.condition, Question.id == question.id)
    return {"first": dict(session.execute(first).all()), "suggestion": found[question_id]}


def shows_probability(study: Study, condition: str) -> bool:
    return any(c.show_probability for c in study.definition.conditions if c.name == condition)


def _within(participant: Participant, section: Section) -> tuple[ColumnElement[bool], ...]:
    return Question.participant_id == participant.id, Question.condition == section.condition


def _suggestions(
    session: Session, study: Study, condition: str, *where: ColumnElement[bool]
) -> dict[str, Suggested]:
    rows = select(Question.public_id, Suggestion.prompt, Suggestion.value, Suggestion.probability)
    has_percent, found = shows_probability(study, condition), defaultdict[str, Suggested](dict)
    for id_, key, value, probability in session.execute(rows.join(Suggestion).where(*where)):
        found[id_][key] = {"value": value}
        if has_percent and probability is not None:
            found[id_][key]["percent"] = round(100 * probability)
    return found
