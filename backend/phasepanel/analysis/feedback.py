"""What participants wrote and rated after each section."""

from typing import NamedTuple

from sqlalchemy import select

from phasepanel.analysis.scope import Scope
from phasepanel.survey.models import Feedback, Participant


class FeedbackRow(NamedTuple):
    participant_id: str
    language: str
    condition: str
    difficulty: int
    landmarks: str
    length_sufficient: bool | None
    comment: str | None
    # Answers to the study's own feedback questions, under each question's key.
    answers: dict[str, str]


def feedback_rows(scope: Scope) -> list[FeedbackRow]:
    """The feedback of everyone in the cohort, whether or not they are analysed."""
    columns = (getattr(Feedback, name) for name in FeedbackRow._fields[2:])
    query = select(Participant.public_id, Participant.language, *columns)
    query = query.join_from(Participant, Feedback).where(scope.has_participant)
    query = query.order_by(Participant.id, Feedback.condition)
    return [*map(FeedbackRow._make, scope.session.execute(query))]
