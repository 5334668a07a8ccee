"""What storing an answer and storing feedback share: finding whose it is, and adding it once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Row, bindparam, exists, func, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session, aliased, defer

from phasepanel.db.base import utcnow
from phasepanel.errors import NotFoundError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.studies.service import lock_study
from phasepanel.survey.models import (
    Feedback,
    Participant,
    ParticipantStatus,
    Question,
    Response,
)

_UNKNOWN = "This question is not known. Its participant may have withdrawn."

# Parts of a study that are slow to load, and that no answer or stimulus needs.
LEAN = (defer(Study.wording), defer(Study.frozen_definition))

# Built once: these run for every answer.
_LATER = aliased(Question)
_TO_SKIP = (
    select(func.aggregate_strings(_LATER.public_id, " "))
    .join_from(_LATER, Stimulus)
    .join(Item)
    .where(_LATER.participant_id == Question.participant_id, _LATER.position > Question.position)
    .where(_LATER.condition == Question.condition)
    .where((Item.status != ItemStatus.ACTIVE) | exists().where(Response.question_id == _LATER.id))
)
_OWNER = (
    select(Question.id, Question.public_id, Question.condition, Question.role)
    .add_columns(_TO_SKIP.label("skip"), Participant, Study)
    .join_from(Question, Participant)
    .join(Study)
    .where(Question.public_id.in_(bindparam("ids")), Study.slug == bindparam("slug"))
    .order_by(Question.position)
    .options(*LEAN)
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


class Owner(NamedTuple):
    """Whose some questions are."""

    study: Study
    participant: Participant
    # For each question, in the order of asking: its `id`, `public_id`, `condition` and `role`, and
    # the later ones to `skip`.
    questions: Sequence[Row[Any]]

    @property
    def may_freeze(self) -> bool:
        """Whether theirs could be the first live answer, which freezes the study."""
        return self.participant.cohort == Cohort.LIVE and self.study.frozen_at is None


def find_owner(session: Session, slug: str, ids: set[str]) -> Owner:
    """Find the one participant whose questions these are, and lock nothing."""
    rows = (
        session.execute(_OWNER, {"ids": [*ids], "slug": slug}).all() if slug.isprintable() else []
    )
    if len(rows) != len(ids) or len({row.Participant for row in rows}) != 1:
        raise NotFoundError(_UNKNOWN)
    *_, participant, study = rows[0]
    return Owner(study, participant, rows)


def claim(session: Session, slug: str, ids: set[str]) -> Owner:
    """Find the participant whose questions these are, lock their row and note their activity."""
    owner = find_owner(session, slug, ids)
    participant = owner.participant
    if owner.may_freeze:
        # Before the participant's row, as allocation does it. That reads the study again.
        lock_study(session, study_id=owner.study.id)
    now = session.connection().execute(_TOUCH, {"who": participant.id, "now": utcnow()}).one()
    if (now.status, now.section) != (participant.status, participant.section):
        session.refresh(participant)
    if participant.status == ParticipantStatus.WITHDRAWN:
        raise NotFoundError(_UNKNOWN)
    return owner


def is_late(study: Study, participant: Participant) -> bool:
    closed = participant.cohort == Cohort.LIVE and study.status == StudyStatus.CLOSED
    return closed or participant.status == ParticipantStatus.ABANDONED


def insert_once(
    session: Session, table: type[Response | Feedback], rows: list[dict[str, Any]]
) -> set[int]:
    """Add the rows that are not there yet. Returns the first key of each that was added."""
    connection = session.connection()
    return set(connection.scalars(_INSERT_ONCE[connection.dialect.name, table], rows))
