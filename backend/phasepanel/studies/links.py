"""The links that many people share, and researchers' previews."""

import secrets
from datetime import timedelta

from sqlalchemy import ColumnElement, update
from sqlalchemy.orm import Session

from phasepanel.db.address import base_url
from phasepanel.db.base import utcnow
from phasepanel.errors import UserError
from phasepanel.settings import Settings
from phasepanel.studies.models import Cohort, Link, Study, StudyStatus

PREVIEW_LIFETIME = timedelta(days=1)


def shared_links(study: Study) -> dict[Cohort, Link]:
    """The links that admit people now: one for the live cohort, and one for the pilot."""
    return {link.cohort: link for link in study.links if link.code and not link.revoked_at}


def add_missing_links(study: Study) -> None:
    """Give each cohort that has no shared link a new one."""
    study.links += [
        Link(cohort=cohort, code=secrets.token_hex(8))
        for cohort in (Cohort.LIVE, Cohort.PILOT)
        if cohort not in shared_links(study)
    ]


def survey_link(session: Session, *, study: Study, settings: Settings) -> str:
    return base_url(session, settings) + survey_path(study)


def has_shared_link(study: Study) -> bool:
    """Whether there is one link to hand out now. A pilot always has one."""
    return study.status == StudyStatus.PILOT or study.definition.access.link != "personal"


def survey_path(study: Study) -> str:
    """The link to hand out now. The pilot has its own, so that it never admits a live reader."""
    if not has_shared_link(study):
        raise UserError("This study has no shared link, since it admits by personal links only.")
    cohort = Cohort.PILOT if study.status == StudyStatus.PILOT else Cohort.LIVE
    if cohort == Cohort.LIVE and study.definition.access.link == "open":
        return f"/s/{study.slug}"
    return coded_path(study, str(shared_links(study)[cohort].code))


def coded_path(study: Study, code: str) -> str:
    return f"/s/{study.slug}?code={code}"


def has_ended(preview: Link) -> bool:
    return preview.revoked_at is not None or utcnow() - preview.created_at > PREVIEW_LIFETIME


def end_previews(session: Session, *which: ColumnElement[bool]) -> None:
    """Revoke the previews among these links. They show no further picture."""
    previews = update(Link).where(Link.code.is_(None), Link.revoked_at.is_(None), *which)
    session.execute(previews.values(revoked_at=utcnow()))
