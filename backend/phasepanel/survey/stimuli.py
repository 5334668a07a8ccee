"""Who may see which stimulus. They are patient video."""

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.errors import NotFoundError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.studies.models import Study
from phasepanel.survey.access import obstacle
from phasepanel.survey.codes import code_hash
from phasepanel.survey.models import Participant, ParticipantStatus, Question
from phasepanel.survey.steps import may_review

_HELD = (
    select(Question.id, Participant, Study, Question.condition, Stimulus.path)
    .join_from(Question, Participant)
    .join(Study)
    .join_from(Question, Stimulus)
    .join(Item)
    .where(Question.public_id == bindparam("question"), Participant.code_hash == bindparam("hash"))
    .where(Item.status == ItemStatus.ACTIVE)
)
_FIRST_SERVED = (
    update(Question)
    .where(Question.id == bindparam("question"), Question.served_at.is_(None))
    .values(served_at=bindparam("now"))
)


def serve_stimulus(session: Session, *, slug: str, code: str, question_id: str) -> str | None:
    """The file's path in the media folder, or None while it is being cut again."""
    refusal = NotFoundError("This picture is not yours to see just now.")
    held = {"question": question_id, "hash": code_hash(code, slug=slug)}
    row = session.execute(_HELD, held).first() if question_id.isalnum() else None
    if row is None:
        raise refusal
    question, participant, study, condition, path = row
    if participant.status == ParticipantStatus.STARTED:
        reached = participant.arm[: participant.section]
        if condition not in reached or obstacle(study, participant):
            raise refusal
        participant.active_at = utcnow()
        # Their row before the question's, as a withdrawal locks them.
        session.flush()
        served = {"question": question, "now": participant.active_at}
        session.connection().execute(_FIRST_SERVED, served)
    elif not may_review(study, participant):
        raise refusal
    return path
