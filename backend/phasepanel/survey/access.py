"""Who may start, and who may go on."""

import secrets
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.db.base import utcnow
from phasepanel.errors import UserError
from phasepanel.restrictions.kinds import RevokedLink, SpentLink
from phasepanel.studies.links import has_ended, shared_links
from phasepanel.studies.models import Cohort, PersonalLink, Study, StudyStatus
from phasepanel.studies.personal_links import find_link, restrictions_on
from phasepanel.studies.wording import WORDS
from phasepanel.survey.models import Participant, ParticipantStatus


class Reason(StrEnum):
    """Why someone cannot start or go on. `wording.toml` has a title and a text for each."""

    LINK = auto()
    USED_LINK = auto()
    NOT_OPEN = auto()
    PILOT_OVER = auto()
    PAUSED = auto()
    PAUSED_FOR_NEWCOMER = auto()
    CLOSED = auto()
    PREPARING = auto()
    FULL = auto()
    GROUP_FULL = auto()
    BUSY = auto()
    TAKEN_BACK = auto()
    CHANGED = auto()
    INELIGIBLE = auto()
    EXCLUDED = auto()
    WITHDRAWN = auto()
    PREVIEW_OVER = auto()
    SIGNED_OUT = auto()
    WASHOUT = auto()


class RefusedError(UserError):
    """A visitor cannot start. The pages show the reason in the participants' wording."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(" ".join(WORDS[reason].values()))
        self.reason = reason


_NOT_OPEN = {
    StudyStatus.DRAFT: Reason.NOT_OPEN,
    StudyStatus.PILOT: Reason.NOT_OPEN,
    StudyStatus.PAUSED: Reason.PAUSED,
    StudyStatus.CLOSED: Reason.CLOSED,
}


def tidy_link_code(link_code: str) -> str:
    """The code without the punctuation that mail and chat programs take for part of a link."""
    return link_code.strip(" .,;:!)>").lower()


class Admission(NamedTuple):
    cohort: Cohort
    # The personal link that consenting would spend.
    link: PersonalLink | None = None


def admit(session: Session, *, study: Study, link_code: str) -> Admission:
    """What a link with this code admits to. Refuses if it admits nobody just now."""
    code, kind = tidy_link_code(link_code), study.definition.access.link

    def is_code_of(cohort: Cohort) -> bool:
        shared = str(shared_links(study)[cohort].code)
        return secrets.compare_digest(code.encode(errors="replace"), shared.encode())

    if is_code_of(Cohort.PILOT):
        if study.status != StudyStatus.PILOT:
            raise RefusedError(Reason.PILOT_OVER)
        return Admission(Cohort.PILOT)
    # Even an open study refuses a code that it does not know: it may be a replaced pilot code.
    is_shared = kind != "personal" and (is_code_of(Cohort.LIVE) or (kind == "open" and not code))
    link = None if is_shared else find_link(session, study=study, code=code)
    restrictions = restrictions_on(session, study=study, link=link) if link else set()
    if not (is_shared or link) or RevokedLink in restrictions:
        raise RefusedError(Reason.LINK)
    if study.status == StudyStatus.PAUSED:
        raise RefusedError(Reason.PAUSED_FOR_NEWCOMER)
    if study.status != StudyStatus.OPEN:
        raise RefusedError(_NOT_OPEN[study.status])
    # A replacement is not spent, but its holder may since have finished by the earlier link.
    if SpentLink in restrictions or (link and link.finished):
        raise RefusedError(Reason.USED_LINK)
    return Admission(Cohort.LIVE, link)


def check_rate(session: Session, *, study: Study, cohort: Cohort) -> None:
    """Refuse a start if too many began in the last hour.

    Starts are counted per study, since counting them per address would mean keeping addresses.
    """
    now, hour = utcnow(), timedelta(hours=1)
    recent = select(func.count()).where(
        Participant.study_id == study.id,
        Participant.cohort == cohort,
        # A start that a wrong clock dated next year must not count until then.
        Participant.started_at.between(now - hour, now + hour),
    )
    if session.scalars(recent).one() >= study.definition.access.starts_per_hour:
        raise RefusedError(Reason.BUSY)


def obstacle(study: Study, participant: Participant) -> Reason | None:
    """What keeps a participant from going on, or from seeing pictures. None if nothing does."""
    match participant.status, participant.cohort:
        case ParticipantStatus.WITHDRAWN, _:
            return Reason.WITHDRAWN
        case _ if participant.preview and has_ended(participant.preview):
            return Reason.PREVIEW_OVER
        case ParticipantStatus.INELIGIBLE, _:
            return Reason.INELIGIBLE
        case _ if participant.excluded_reason is not None:
            return Reason.EXCLUDED
        case ParticipantStatus.ABANDONED, _:
            same = participant.protocol_hash == study.protocol_hash
            return Reason.TAKEN_BACK if same else Reason.CHANGED
        case ParticipantStatus.STARTED, Cohort.LIVE if study.status in _NOT_OPEN:
            return _NOT_OPEN[study.status]
        case ParticipantStatus.STARTED, Cohort.PILOT if study.status != StudyStatus.PILOT:
            return None if participant.preview else Reason.PILOT_OVER
    return Reason.WASHOUT if next_section_opens_at(study, participant) else None


def next_section_opens_at(study: Study, participant: Participant) -> datetime | None:
    """When the section that a participant has reached opens. None if they need not wait.

    The washout runs from when they went on to it, by sending the last section's feedback. Until
    then, `obstacle` is `Reason.WASHOUT`, and no stimulus or answer of that section may pass.
    Previews and simulated participants never wait.
    """
    days, ended_at = study.definition.design.washout_days, participant.section_ended_at
    waits = participant.cohort != Cohort.SIMULATED and participant.preview_id is None
    if not (days and ended_at and waits and participant.status == ParticipantStatus.STARTED):
        return None
    opens_at = ended_at + timedelta(days=days)
    return opens_at if opens_at > utcnow() else None
