"""Coming and going: consent, resuming, handing the device on, and withdrawing."""

from collections.abc import Mapping
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from phasepanel.actions import participants
from phasepanel.actions.personal_links import note_opened
from phasepanel.db.store import Store
from phasepanel.studies.models import Cohort
from phasepanel.studies.personal_links import find_link
from phasepanel.studies.wording import WORDS
from phasepanel.survey import service
from phasepanel.survey.access import Reason, RefusedError, tidy_link_code
from phasepanel.survey.codes import code_from, is_ticket, new_ticket
from phasepanel.survey.forms import FormError
from phasepanel.survey.inbox import in_turn
from phasepanel.survey.workload import expected_workload
from phasepanel.web.context import StoreDep
from phasepanel.web.survey.common import (
    LINK_COOKIE,
    PREFIX,
    PRIVATE_COOKIE,
    TICKETS_COOKIE,
    WITHDRAWN_COOKIE,
    FormDep,
    Visit,
)

router = APIRouter(prefix=PREFIX)


@router.get("")
def welcome(request: Request, store: StoreDep, slug: str, code: str = "") -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug)
        visit.recover(session)
        try:
            cohort = visit.admit(session, code)
        except RefusedError as refused:
            return _returning(visit) if visit.has_participant else visit.refusal(refused.reason)
        if _has_started(visit, cohort):
            response = _returning(visit)
        else:
            visit.cohort = cohort
            try:
                service.check_room(
                    session, study=visit.study, cohort=cohort, withdrawn_id=visit.withdrawn_id
                )
                response = consent_page(session, visit, {"code": code})
            except RefusedError as refused:
                response = visit.refusal(refused.reason)
    return visit.remember(response, LINK_COOKIE, tidy_link_code(code))


@router.post("/start")
def start(request: Request, store: StoreDep, slug: str, form: FormDep) -> Response:
    link_code, ticket = form.get("code", ""), form.get("ticket", "")
    with store.read() as session:
        visit = Visit(request, session, slug)
        visit.recover(session)
    language = form.get("language", visit.reading.language)
    is_offered = visit.read_in(language)
    if visit.has_participant and visit.code == code_from(ticket):
        return visit.sign_in(visit.go(), visit.code)  # The same form, sent again.
    try:
        with store.read() as session:
            cohort = visit.admit(session, link_code)
        if _has_started(visit, cohort):
            # A form left open in another tab must not take a second procedure.
            return visit.go_to_link()
        visit.cohort = cohort
        if not (form.get("consent") and is_ticket(ticket)):
            raise FormError(WORDS["forms"]["no_consent"])
        if not is_offered:
            raise FormError(WORDS["forms"]["changed"])
        with in_turn(store) as session:
            code = service.consent(
                session,
                study_id=visit.study.id,
                link_code=link_code,
                ticket=ticket,
                protocol_hash=form.get("protocol", ""),
                profile={
                    q.key: form.get(f"own.{q.key}", "") for q in visit.study.definition.profile
                },
                withdrawn_id=visit.withdrawn_id,
                language=language,
            )
    except RefusedError as refused:
        if refused.reason == Reason.USED_LINK:
            return _after_spending(store, visit, ticket)
        return visit.refusal(refused.reason)
    except FormError as error:
        with store.read() as session:
            return consent_page(session, visit, form, error=visit.explain(error))
    return visit.remember(visit.sign_in(visit.go(), code), WITHDRAWN_COOKIE, visit.withdrawn_id)


@router.post("/opened", status_code=204)
def opened(request: Request, store: StoreDep, slug: str, form: FormDep) -> None:
    """The consent page reports a first touch or key. Mail scanners fetch links, and do neither."""
    with store.read() as session:
        study = Visit(request, session, slug).study
        link = find_link(session, study=study, code=tidy_link_code(form.get("code", "")))
    if link:
        note_opened(store, link)


@router.get("/start")
@router.get("/begin")
@router.get("/leave")
@router.get("/answers")
@router.get("/feedback")
def reopen(request: Request, store: StoreDep, slug: str, code: str = "") -> Response:
    """A form's address stays in the address bar after a refusal or an outage, so it must open."""
    with store.read() as session:
        visit = Visit(request, session, slug)
    return visit.go(f"?{urlencode({'code': code})}") if code else visit.go()


@router.get("/resume")
def resume_form(request: Request, store: StoreDep, slug: str) -> Response:
    with store.read() as session:
        return Visit(request, session, slug).page("resume", typed="")


@router.post("/resume")
def resume(request: Request, store: StoreDep, slug: str, form: FormDep) -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug, form.get("private_code", ""))
    if visit.participant is None:
        unknown = visit.reading.words["resume"]["unknown"]
        return visit.page("resume", typed=visit.code, error=unknown, status=400)
    return visit.sign_in(visit.go(), visit.code)


@router.post("/leave")
def leave(request: Request, store: StoreDep, slug: str) -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug)
    response = visit.sign_in(visit.go(), "")
    # The next person starts afresh, once the last one has taken up the withdrawn procedure.
    return visit.remember(response, WITHDRAWN_COOKIE, "") if visit.has_participant else response


@router.get("/withdraw")
def withdraw_form(request: Request, store: StoreDep, slug: str, done: bool = False) -> Response:
    """`done` stands in the address after a withdrawal, so that its page can change language."""
    with store.read() as session:
        visit = Visit(request, session, slug)
    if visit.has_participant:
        return visit.own_page("withdraw")
    return visit.refusal(Reason.WITHDRAWN) if done and visit.withdrawn_id else visit.go("/resume")


@router.post("/withdraw")
def withdraw(request: Request, store: StoreDep, slug: str, form: FormDep) -> Response:
    # By the code in the form: the cookie may be someone else's by the time that it is sent.
    with store.read() as session:
        visit = Visit(request, session, slug, form.get("private_code", ""))
    if visit.participant is None:
        return visit.go("/resume")
    participants.withdraw_participant(store, visit.participant)
    visit.read_in(form.get("language", visit.participant.language))
    gone, visit.participant = visit.participant, None
    response = visit.refusal(Reason.WITHDRAWN)
    if gone.arm:  # Someone ineligible had no procedure to come back to.
        visit.remember(response, WITHDRAWN_COOKIE, gone.public_id)
    is_theirs = request.cookies.get(PRIVATE_COOKIE) == visit.code
    return visit.sign_in(response, "") if is_theirs else response


def _has_started(visit: Visit, cohort: Cohort) -> bool:
    """Whether the browser has a participant of this cohort. A researcher's preview is none."""
    participant = visit.participant if visit.has_participant else None
    return participant is not None and participant.cohort == cohort and not participant.preview_id


def _after_spending(store: Store, visit: Visit, ticket: str) -> Response:
    """Answer a consent whose personal link is spent, perhaps by this form or in another tab."""
    with store.read() as session:
        visit.recover(session)
        if service.find_participant(session, study=visit.study, code=code_from(ticket)):
            return visit.sign_in(visit.go(), code_from(ticket))
    return _returning(visit) if visit.has_participant else visit.refusal(Reason.USED_LINK)


def _returning(visit: Visit) -> Response:
    """The page that asks whether the visitor is the participant who started in this browser."""
    page = visit.page("returning", finished=visit.participant and visit.participant.finished_at)
    return visit.sign_in(page, visit.code)


def consent_page(
    session: Session,
    visit: Visit,
    form: Mapping[str, str],
    error: str | None = None,
    *,
    action: str = "",
) -> Response:
    """The consent page, with whatever was filled in already. The browser keeps its ticket.

    A preview gives the `action` that its form is sent to.
    """
    ticket = form["ticket"] if is_ticket(form.get("ticket", "")) else new_ticket()
    page = visit.page(
        "consent",
        form=form,
        ticket=ticket,
        is_invited=visit.is_invited,
        action=action or f"{visit.root}/start?{urlencode({'code': form.get('code', '')})}",
        workload=expected_workload(session, study=visit.study),
        error=error,
        status=400 if error else 200,
    )
    return visit.remember(page, TICKETS_COOKIE, ".".join(dict.fromkeys([ticket, *visit.tickets])))
