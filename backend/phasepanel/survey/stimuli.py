"""Which stimuli a participant may see now. They are patient video."""

from collections.abc import Sequence
from typing import cast

from sqlalchemy import bindparam, case, select, update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.errors import NotFoundError
from phasepanel.hashing import digest
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.items.screening.gate import MAY_BE_SENT
from phasepanel.studies.models import Study
from phasepanel.survey.access import obstacle
from phasepanel.survey.codes import code_hash
from phasepanel.survey.models import Participant, ParticipantStatus, Question
from phasepanel.survey.steps import may_review

# None while a stimulus is cut or screened again. A preview's researcher may see it in any case.
_PATH = case((MAY_BE_SENT | Participant.preview_id.is_not(None), Stimulus.path))
_HELD = (
    select(Question.id, Participant, Study, Question.condition, _PATH)
    .join_from(Question, Participant)
    .join(Study)
    .join_from(Question, Stimulus)
    .join(Item)
    .where(Question.public_id == bindparam("question"), Participant.code_hash == bindparam("hash"))
    .where(Item.status == ItemStatus.ACTIVE)
)
_HOLDER = select(Participant, Study).join(Study).where(Participant.code_hash == bindparam("hash"))
_IN_USE = (
    select(Question.public_id, Question.condition, _PATH)
    .join_from(Question, Participant)
    .join_from(Question, Stimulus)
    .join(Item)
    .where(Question.participant_id == bindparam("who"), Item.status == ItemStatus.ACTIVE)
    .order_by(Question.position)
)
_FIRST_SERVED = (
    update(Question)
    .where(Question.id == bindparam("question"), Question.served_at.is_(None))
    .values(served_at=bindparam("now"))
)

Versions = dict[str, str | None]
"""The version of each question's stimulus, by the question's id. None while it is prepared."""


def serve_stimulus(session: Session, *, slug: str, code: str, question_id: str) -> str | None:
    """The path of a question's stimulus in the media folder, or None while it is prepared again.

    It is refused to all but the holder of the private code. Asking counts as their activity.
    """
    refusal = NotFoundError("This picture is not yours to see just now.")
    held = {"question": question_id, "hash": code_hash(code, slug=slug)}
    row = session.execute(_HELD, held).first() if question_id.isalnum() else None
    if row is None:
        raise refusal
    question, participant, study, condition, path = row
    if condition not in _open_conditions(study, participant):
        raise refusal
    if participant.status == ParticipantStatus.STARTED:
        participant.active_at = utcnow()
        # Their row before the question's, as a withdrawal locks them.
        session.flush()
        served = {"question": question, "now": participant.active_at}
        session.connection().execute(_FIRST_SERVED, served)
    return cast(str | None, path)


def versions_for_code(session: Session, *, slug: str, code: str) -> Versions:
    """`stimulus_versions` for whoever has this private code. Asking does not count as activity."""
    row = session.execute(_HOLDER, {"hash": code_hash(code, slug=slug)}).first()
    return stimulus_versions(session, study=row.Study, participant=row.Participant) if row else {}


def stimulus_versions(session: Session, *, study: Study, participant: Participant) -> Versions:
    """The versions of all that the participant may see now, for a page to check what it holds.

    Every new cut lies in a folder with a random name. So a digest of the path and the question's id
    changes with the stimulus, cannot be traced back, and differs between any two questions.
    """
    conditions = _open_conditions(study, participant)
    rows = session.connection().execute(_IN_USE, {"who": participant.id})
    return {id_: path and digest(id_, path) for id_, name, path in rows if name in conditions}


def _open_conditions(study: Study, participant: Participant) -> Sequence[str]:
    """The conditions whose stimuli they may see: those reached so far, or all in the review."""
    if participant.status == ParticipantStatus.STARTED and obstacle(study, participant) is None:
        return participant.arm[: participant.section]
    return participant.arm if may_review(study, participant) else ()
