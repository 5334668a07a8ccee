"""Coming and going: consent, resuming, handing the device on, and withdrawing."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from phasepanel.actions import participants
from phasepanel.actions.change import Caller
from phasepanel.studies.models import Cohort
from phasepanel.studies.wording import WORDS
from phasepanel.survey import service
from phasepanel.survey.access import Reason, RefusedError, admit, tidy_link_code
from phasepanel.survey.codes import code_from, is_ticket, new_ticket
from phasepanel.survey.forms import FormError
from phasepanel.survey.models import ParticipantStatus
from phasepanel.web.context import StoreDep
from phasepanel.web.survey.common import LINK_COOKIE, PREFIX, PRIVATE_COOKIE, FormDep, Visit

router = APIRouter(prefix=PREFIX)


@router.get("")
def welcome(request: Request, store: StoreDep, slug: str, code: str = "") -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug)
        try:
            cohort = admit(visit.study, link_code=code)
        except RefusedError as refused:
            return _returning(visit) if _is_held(visit) else visit.refusal(refused.reason)
        if _is_held(visit) and visit.cohort == cohort:
            response = _returning(visit)
        else:
            visit.cohort = cohort
            is_full = cohort == Cohort.LIVE and service.is_full(session, study=visit.study)
            response = visit.refusal(Reason.FULL) if is_full else _consent(visit, {"code": code})
    return visit.remember(response, LINK_COOKIE, tidy_link_code(code))


@router.post("/start")
def start(request: Request, store: StoreDep, slug: str, form: FormDep) -> Response:
    link_code, ticket = form.get("code", ""), form.get("ticket", "")
    with store.read() as session:
        visit = Visit(request, session, slug)
    try:
        cohort = admit(visit.study, link_code=link_code)
        if _is_held(visit) and visit.cohort == cohort and visit.code != code_from(ticket):
            # A form left open in another tab must not take a second procedure.
            return visit.go_to_link()
        visit.cohort = cohort
        if not (form.get("consent") and is_ticket(ticket)):
            raise FormError(WORDS["forms"]["no_consent"])
        with store.write() as session:
            code = service.consent(
                session,
                study_id=visit.study.id,
                link_code=link_code,
                ticket=ticket,
                protocol_hash=form.get("protocol", ""),
                profile={
                    q.key: form.get(f"own.{q.key}", "") for q in visit.study.definition.profile
                },
            )
    except RefusedError as refused:
        return visit.refusal(refused.reason)
    except FormError as error:
        return _consent(visit, form, error=str(error))
    return visit.remember(visit.go(), PRIVATE_COOKIE, code)


def preview(request: Request, caller: Caller, *, slug: str) -> Response:
    """Take a researcher into the survey as a pilot participant. The route checks their role."""
    code = participants.start_preview(caller)
    with caller.store.read() as session:
        visit = Visit(request, session, slug)
    return visit.remember(visit.go(), PRIVATE_COOKIE, code)


@router.get("/resume")
def resume_form(request: Request, store: StoreDep, slug: str) -> Response:
    with store.read() as session:
        return Visit(request, session, slug).page("resume", typed="")


@router.post("/resume")
def resume(request: Request, store: StoreDep, slug: str, form: FormDep) -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug, form.get("private_code", ""))
    if visit.participant is None:
        return visit.page("resume", typed=visit.code, error=WORDS["resume"]["unknown"], status=400)
    return visit.remember(visit.go(), PRIVATE_COOKIE, visit.code)


@router.post("/leave")
def leave(request: Request, store: StoreDep, slug: str) -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug)
    return visit.remember(visit.go_to_link(), PRIVATE_COOKIE, "")


@router.get("/withdraw")
def withdraw_form(request: Request, store: StoreDep, slug: str) -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug)
    return visit.own_page("withdraw") if _is_held(visit) else visit.go("/resume")


@router.post("/withdraw")
def withdraw(request: Request, store: StoreDep, slug: str, form: FormDep) -> Response:
    # By the code in the form: the cookie may be someone else's by the time that it is sent.
    with store.read() as session:
        visit = Visit(request, session, slug, form.get("private_code", ""))
    if visit.participant is None:
        return visit.go("/resume")
    participants.withdraw_participant(store, visit.participant)
    visit.participant = None
    response = visit.refusal(Reason.WITHDRAWN)
    is_theirs = request.cookies.get(PRIVATE_COOKIE) == visit.code
    return visit.remember(response, PRIVATE_COOKIE, "") if is_theirs else response


def _is_held(visit: Visit) -> bool:
    return visit.participant is not None and visit.participant.status != ParticipantStatus.WITHDRAWN


def _returning(visit: Visit) -> Response:
    return visit.page("returning", finished=visit.participant and visit.participant.finished_at)


def _consent(visit: Visit, form: Mapping[str, str], error: str | None = None) -> Response:
    definition, ticket = visit.study.definition, form.get("ticket", "")
    items = definition.sampling.items + definition.design.anchor_items
    return visit.page(
        "consent",
        form=form,
        ticket=ticket if is_ticket(ticket) else new_ticket(),
        question_count=items * definition.section_count,
        error=error,
        status=400 if error else 200,
    )
