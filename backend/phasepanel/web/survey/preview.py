"""A researcher's way into the survey. The dashboard's routes check their role."""

from collections.abc import Mapping
from urllib.parse import urlencode

from fastapi import Request, Response

from phasepanel.actions import participants
from phasepanel.actions.change import Caller
from phasepanel.studies.models import Cohort
from phasepanel.survey.forms import FormError, clean_answers
from phasepanel.web.survey.common import Visit
from phasepanel.web.survey.entry import consent_page
from phasepanel.web.survey.language import LANGUAGE_COOKIE


def consent(request: Request, caller: Caller, *, slug: str, procedure: str) -> Response:
    """The consent page as participants meet it. Showing it starts nothing."""
    return _consent_page(caller, _visit(request, caller, slug), {}, None, procedure)


def start(
    request: Request, caller: Caller, form: Mapping[str, str], *, slug: str, procedure: str
) -> Response:
    """Start the preview. Without a consent form, its profile stays empty."""
    visit = _visit(request, caller, slug)
    visit.read_in(form.get("language", ""))
    questions = visit.study.definition.profile if form else ()
    try:
        profile = clean_answers(questions, {q.key: form.get(f"own.{q.key}", "") for q in questions})
    except FormError as error:
        return _consent_page(caller, visit, form, visit.explain(error), procedure)
    code = participants.start_preview(
        caller,
        ticket=form.get("ticket", ""),
        profile=profile,
        procedure=procedure,
        language=visit.reading.language,
    )
    response = visit.remember(visit.go(), LANGUAGE_COOKIE, visit.reading.language)
    return visit.sign_in(response, code)


def _visit(request: Request, caller: Caller, slug: str) -> Visit:
    with caller.store.read() as session:
        visit = Visit(request, session, slug)
    visit.cohort = Cohort.PILOT
    return visit


def _consent_page(
    caller: Caller, visit: Visit, form: Mapping[str, str], error: str | None, procedure: str
) -> Response:
    action = f"{visit.request.url.path}?{urlencode({'procedure': procedure})}"
    with caller.store.read() as session:
        return consent_page(session, visit, form, error, action=action)
