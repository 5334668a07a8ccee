"""What every page of a study has around it, and how its values are written."""

from datetime import datetime
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.accounts.models import Researcher, StudyRole
from phasepanel.analysis.next_step import STAGES, Step, next_step
from phasepanel.db.address import is_local
from phasepanel.items.listed import has_list
from phasepanel.items.screening.requests import ScreenJob
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.models import Job, JobStatus
from phasepanel.jobs.payloads import Payload
from phasepanel.jobs.service import is_kind, jobs_of
from phasepanel.runs.payloads import FoldJob
from phasepanel.studies.models import Cohort, Study, StudyStatus
from phasepanel.web.access import Access, Viewer
from phasepanel.web.advice import without_paths
from phasepanel.web.context import page, templates
from phasepanel.web.health import recent_problems


def _usual_cohort(study: Study) -> Cohort:
    return Cohort.PILOT if study.status == StudyStatus.PILOT else Cohort.LIVE


async def _shown_cohort(access: Viewer, cohort: Cohort | None = None) -> Cohort:
    return cohort or _usual_cohort(access.study)


ShownCohort = Annotated[Cohort, Depends(_shown_cohort)]
"""The cohort that was asked for, or else the one that the study's link admits."""


def admin_page(request: Request, me: Researcher, name: str, /, **values: Any) -> HTMLResponse:
    def link_with(**changes: object) -> str:
        """This page, with some of its query changed."""
        query = dict(request.query_params) | {"offset": None} | changes
        return "?" + urlencode({key: value for key, value in query.items() if value})

    around = {"me": me, "link_with": link_with, "problems": recent_problems(request)}
    return page(f"admin/{name}.html", around | values)


def study_page(
    request: Request, session: Session, access: Access, name: str, /, **values: Any
) -> HTMLResponse:
    study = access.study
    step = next_step(session, study=study)
    return admin_page(
        request,
        access.researcher,
        name,
        study=study,
        definition=study.definition,
        home=f"/admin/studies/{study.slug}",
        api=f"/api/v1/studies/{study.slug}",
        can_edit=access.role.includes(StudyRole.EDITOR),
        is_owner=access.role == StudyRole.OWNER,
        step=step,
        failure=_failure_behind(session, study, step),
        is_listed=has_list(session, study=study),
        stages=STAGES,
        usual_cohort=_usual_cohort(study),
        **values,
    )


def _failure_behind(session: Session, study: Study, step: Step) -> Job | None:
    """The failed job, if that is why the next step is one that was already taken."""
    kinds: dict[str, type[Payload]] = {"prepare": PrepareJob, "screen": ScreenJob, "train": FoldJob}
    kind = kinds.get(step.key)
    if kind is None:
        return None
    latest = select(func.max(Job.id)).where(Job.study_id == study.id, is_kind(kind))
    failed = jobs_of(study_id=study.id, status=JobStatus.FAILED)
    return session.scalar(failed.where(Job.id.in_(latest.group_by(Job.title))).limit(1))


def _percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.1%}"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _time(moment: datetime) -> Markup:
    """A time in UTC, which a script turns into the browser's own time zone."""
    return Markup('<time datetime="{}">{:%d %b %Y, %H:%M} UTC</time>').format(
        moment.isoformat(timespec="seconds"), moment
    )


templates.filters |= {
    "percent": _percent,
    "clock": _clock,
    "is_local": is_local,
    "time": _time,
    "without_paths": without_paths,
    "grouped": "{:,}".format,
    "segment": lambda text: quote(text, safe=""),
}
