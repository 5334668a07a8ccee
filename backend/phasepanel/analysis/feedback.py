"""What participants wrote and rated after each section."""

from typing import NamedTuple

from sqlalchemy import select

from phasepanel.analysis.scope import Scope
from phasepanel.stats.landmarks import Lexicon
from phasepanel.studies.definition.document import Definition
from phasepanel.survey.models import Feedback, Participant


class FeedbackRow(NamedTuple):
    participant_id: str
    condition: str
    difficulty: int
    landmarks: str
    length_sufficient: bool | None
    comment: str | None
    # Answers to the study's own feedback questions, under each question's key.
    answers: dict[str, str]


def feedback_rows(scope: Scope) -> list[FeedbackRow]:
    """The feedback of everyone in the cohort, whether or not they are analysed."""
    columns = (getattr(Feedback, name) for name in FeedbackRow._fields[1:])
    query = select(Participant.public_id, *columns).join_from(Participant, Feedback)
    query = query.where(scope.has_participant).order_by(Participant.id, Feedback.condition)
    return [*map(FeedbackRow._make, scope.session.execute(query))]


def study_lexicon(definition: Definition) -> Lexicon:
    """The terms by which the plan finds landmarks in free text."""
    categories = definition.analysis.landmarks.values()
    return Lexicon({name: terms for category in categories for name, terms in category.items()})
