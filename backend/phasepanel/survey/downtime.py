"""Keeping pauses and downtime out of participants' idle time, since nobody could answer then."""

from datetime import datetime, timedelta

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.db.models import Installation
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.survey.models import Participant, ParticipantStatus

# A server notes every few seconds that it runs. A longer silence than this was downtime.
SILENCE = timedelta(seconds=30)


def note_serving(session: Session) -> None:
    """Record that a server runs, and make up for any downtime. Call it every few seconds."""
    installation = session.scalars(select(Installation).with_for_update()).one()
    since, now = installation.served_at, utcnow()
    installation.served_at = now
    _bring_back(session, now, max((since or now) - now, timedelta()))
    if since is None or now - since < SILENCE:
        return
    # `note_resumed` gives back the time of a pause, so it is left out here.
    for study in session.scalars(select(Study)).all():
        if study.status == StudyStatus.OPEN:
            _give_back(session, study, max(since, study.status_changed_at), now)
        elif study.status == StudyStatus.PAUSED:
            _give_back(session, study, since, study.status_changed_at)


def note_resumed(session: Session, *, study: Study) -> None:
    """Make up for the time of a pause. Call it just before the study reopens."""
    _give_back(session, study, min(study.status_changed_at, serving_until(session)), utcnow())


def serving_until(session: Session) -> datetime:
    """The time up to which idleness counts: now, or the start of downtime not yet made up for."""
    since, now = session.scalars(select(Installation.served_at)).one(), utcnow()
    return now if since is None or now - since < SILENCE else since


def idle_since(study: Study, active_at: datetime, section_ended_at: datetime | None) -> datetime:
    """When a participant's idle time began: at their last request, or at the end of a washout."""
    washout = timedelta(days=study.definition.design.washout_days)
    return max(active_at, section_ended_at + washout) if washout and section_ended_at else active_at


def is_serving(session: Session) -> bool:
    """Whether a server of this installation runs now."""
    since = session.scalars(select(Installation.served_at)).one()
    return since is not None and utcnow() - since < SILENCE


def _bring_back(session: Session, now: datetime, step: timedelta) -> None:
    """Move times that lie in the future back by the step that the clock took, and at least to now.

    A clock that jumps ahead looks like downtime, which moves everyone's last activity ahead too.
    """
    for table, column, *which in (
        (Study, Study.status_changed_at),
        (Participant, Participant.active_at, Participant.status == ParticipantStatus.STARTED),
    ):
        ahead = select(table.id, column).where(column > now + SILENCE, *which).order_by(table.id)
        for id_, time in session.execute(ahead).all():
            unchanged = update(table).where(table.id == id_, column == time)
            session.execute(unchanged.values({column: min(time - step, now)}))


def _give_back(session: Session, study: Study, start: datetime, end: datetime) -> None:
    """Move each unfinished participant's last activity on by their idle time in this span."""
    idle = select(Participant.id, Participant.active_at, Participant.section_ended_at).where(
        Participant.study_id == study.id,
        Participant.status == ParticipantStatus.STARTED,
        Participant.active_at < end,
    )
    moves = []
    for who, active_at, ended_at in session.execute(idle.order_by(Participant.id)):
        if (since := idle_since(study, active_at, ended_at)) < end:
            moves.append({"who": who, "moved": since + (end - max(start, since))})
    if moves and start < end:
        move = update(Participant).where(
            Participant.id == bindparam("who"), Participant.active_at < bindparam("moved")
        )
        session.connection().execute(move.values(active_at=bindparam("moved")), moves)
