"""The steps after consent. One address shows whichever is due, so Back and reload do no harm."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from phasepanel.survey import steps
from phasepanel.survey.access import Reason, next_section_opens_at
from phasepanel.survey.inbox import in_turn
from phasepanel.survey.models import Participant, ParticipantStatus
from phasepanel.survey.scores import load_results
from phasepanel.survey.stimuli import stimulus_versions
from phasepanel.web.context import StoreDep
from phasepanel.web.survey.common import PREFIX, Visit
from phasepanel.web.survey.plan import section_plan
from phasepanel.web.survey.washout import waiting_page

router = APIRouter(prefix=PREFIX)


@router.get("/go")
def step(request: Request, store: StoreDep, slug: str) -> Response:
    with in_turn(store) as session:
        visit = Visit(request, session, slug)
        study, participant = visit.study, visit.participant
        if participant is None:
            return visit.welcome_again(session)
        sections = steps.visit(session, study=study, participant=participant)
        reason = steps.obstacle_to_next_step(study, participant, sections)
    if reason == Reason.WITHDRAWN:
        return visit.refusal(reason)
    if reason == Reason.WASHOUT:
        opens_at = next_section_opens_at(study, participant)
        return waiting_page(visit, opens_at) if opens_at else visit.go()
    if reason:
        return visit.own_page("refused", reason=reason)
    if not participant.section and participant.status == ParticipantStatus.STARTED:
        return visit.own_page("phases")
    with store.read() as session:
        return _due_page(session, visit, participant, sections)


def _due_page(
    session: Session, visit: Visit, participant: Participant, sections: list[steps.Section]
) -> Response:
    """The questions of the section that they have reached, its feedback form, or the last page."""
    study = visit.study
    if participant.status == ParticipantStatus.FINISHED:
        return visit.own_page(
            "thanks",
            results=load_results(session, study=study, participant=participant, sections=sections),
            may_review=steps.may_review(study, participant),
            review_waits=steps.review_waits(study),
        )
    section = sections[participant.section - 1]
    if not section.pending:
        return visit.own_page("feedback", section=section, section_count=len(sections))
    return visit.own_page(
        "section",
        section=section,
        section_count=len(sections),
        versions=stimulus_versions(session, study=study, participant=participant),
        plan=section_plan(session, study=study, participant=participant, sections=sections),
    )


@router.post("/begin")
def begin(request: Request, store: StoreDep, slug: str) -> Response:
    with store.write() as session:
        visit = Visit(request, session, slug)
        if participant := visit.participant:
            steps.visit(session, study=visit.study, participant=participant, has_read_phases=True)
    return visit.go()


@router.get("/review")
def review(request: Request, store: StoreDep, slug: str) -> Response:
    with store.read() as session:
        visit = Visit(request, session, slug)
        if not (visit.participant and steps.may_review(visit.study, visit.participant)):
            return visit.go()
        study, participant = visit.study, visit.participant
        sections = steps.load_sections(session, study=study, participant=participant)
        results = load_results(session, study=study, participant=participant, sections=sections)
        versions = stimulus_versions(session, study=study, participant=participant)
    return visit.own_page("review", results=results, versions=versions)


@router.post("/review")
def end_review(request: Request, store: StoreDep, slug: str) -> Response:
    with store.write() as session:
        visit = Visit(request, session, slug)
        if visit.participant:
            steps.end_review(study=visit.study, participant=visit.participant)
    return visit.go()
