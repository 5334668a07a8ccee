"""Which stimuli a participant may see now. They are patient video."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Text, bindparam, case, cast, func, select, update
from sqlalchemy.orm import Session

from phasepanel.errors import NotFoundError
from phasepanel.hashing import digest
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.items.screening.gate import MAY_BE_SENT
from phasepanel.studies.models import Study
from phasepanel.survey.access import obstacle
from phasepanel.survey.codes import code_hash
from phasepanel.survey.models import Participant, ParticipantStatus, Question
from phasepanel.survey.receiving import LEAN
from phasepanel.survey.steps import may_review

# None while a stimulus is cut or screened again. A preview's researcher may see it in any case.
_PATH = case((MAY_BE_SENT | Participant.preview_id.is_not(None), Stimulus.path))
_HELD = (
    select(Participant, Study, Question.condition, _PATH)
    .join_from(Question, Participant)
    .join(Study)
    .join_from(Question, Stimulus)
    .join(Item)
    .where(Question.public_id == bindparam("question"), Participant.code_hash == bindparam("hash"))
    .where(Item.status == ItemStatus.ACTIVE)
    .options(*LEAN)
)
_NAMES = cast(Question.position, Text) + "\t" + Question.public_id + "\t" + Question.condition
_LINE = _NAMES + "\t" + func.coalesce(_PATH, "")
# A line for each of a participant's questions, as one text, so that one statement can fetch all.
# With a filter on the items' status, PostgreSQL would start from all items until it has statistics.
_LINES = (
    select(func.aggregate_strings(case((Item.status == ItemStatus.ACTIVE, _LINE)), "\n"))
    .join_from(Question, Stimulus)
    .join(Item)
    .where(Question.participant_id == Participant.id)
    .scalar_subquery()
)
_THEIRS = select(_LINES).select_from(Participant).where(Participant.id == bindparam("who"))
_HOLDER = (
    select(Study, Participant, _LINES)
    .join_from(Participant, Study)
    .where(Participant.code_hash == bindparam("hash"))
    .options(*LEAN)
)
_IS_ASKED_FOR = Question.public_id == bindparam("question")
_ACTIVE = (
    update(Participant)
    .where(Participant.id == select(Question.participant_id).where(_IS_ASKED_FOR).scalar_subquery())
    .where(Participant.active_at < bindparam("at"))
    .values(active_at=bindparam("at"))
)
_FIRST_SERVED = (
    update(Question)
    .where(_IS_ASKED_FOR, Question.served_at.is_(None))
    .values(served_at=bindparam("at"))
)

Paths = dict[str, str | None]
"""The path of each question's stimulus, by the question's id. None while it is prepared."""
Versions = dict[str, str | None]
"""The same with a version in place of each path."""


class Held(NamedTuple):
    """A stimulus that its holder may see."""

    # In the media folder. None while it is prepared again.
    path: str | None
    # They are answering and not reviewing, so `note_served` is due.
    is_answering: bool


def find_stimulus(session: Session, *, slug: str, code: str, question_id: str) -> Held:
    """A question's stimulus. It is refused to all but the holder of the private code."""
    refusal = NotFoundError("This picture is not yours to see just now.")
    held = {"question": question_id, "hash": code_hash(code, slug=slug)}
    row = session.execute(_HELD, held).first() if question_id.isalnum() else None
    if row is None:
        raise refusal
    participant, study, condition, path = row
    if condition not in _open_conditions(study, participant):
        raise refusal
    return Held(path, is_answering=participant.status == ParticipantStatus.STARTED)


def note_served(session: Session, *, question_id: str, at: datetime) -> None:
    """Note when a question's stimulus was first asked for. Asking counts as activity."""
    # Their row before the question's, as a withdrawal locks them.
    for statement in (_ACTIVE, _FIRST_SERVED):
        session.connection().execute(statement, {"question": question_id, "at": at})


def paths_for_code(session: Session, *, slug: str, code: str) -> Paths:
    """The stimuli that whoever has this private code may see now. Asking is no activity."""
    row = session.execute(_HOLDER, {"hash": code_hash(code, slug=slug)}).first()
    return _paths(*row) if row else {}


def stimulus_versions(session: Session, *, study: Study, participant: Participant) -> Versions:
    """The versions of all that the participant may see now, for a page to check what it holds."""
    return versions_of(_paths(study, participant, session.scalar(_THEIRS, {"who": participant.id})))


def versions_of(paths: Paths) -> Versions:
    """What a page may know of these paths.

    Every new cut lies in a folder with a random name. So a digest of the path and the question's id
    changes with the stimulus, cannot be traced back, and differs between any two questions.
    """
    return {id_: path and digest(id_, path) for id_, path in paths.items()}


def _paths(study: Study, participant: Participant, lines: str | None) -> Paths:
    conditions = _open_conditions(study, participant)
    rows = [line.split("\t") for line in (lines or "").splitlines()]
    rows.sort(key=lambda row: int(row[0]))  # The database's own order could tell that in time.
    return {id_: path or None for _, id_, name, path in rows if name in conditions}


def _open_conditions(study: Study, participant: Participant) -> Sequence[str]:
    """The conditions whose stimuli they may see: those reached so far, or all in the review."""
    if participant.status == ParticipantStatus.STARTED and obstacle(study, participant) is None:
        return participant.arm[: participant.section]
    return participant.arm if may_review(study, participant) else ()
