"""The steps after consent. One address shows whichever is due, so Back and reload do no harm."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request, Response

from phasepanel.studies.definition.document import Definition
from phasepanel.survey import steps
from phasepanel.survey.access import Reason
from phasepanel.survey.models import ParticipantStatus, Role
from phasepanel.survey.stimuli import stimulus_versions
from phasepanel.web.context import StoreDep
from phasepanel.web.survey.common import PREFIX, Visit

router = APIRouter(prefix=PREFIX)


@router.get("/go")
def step(request: Request, store: StoreDep, slug: str) -> Response:
    with store.write() as session:
        visit = Visit(request, session, slug)
        study, participant = visit.study, visit.participant
        if participant is None:
            return visit.welcome_again(session)
        sections = steps.visit(session, study=study, participant=participant)
        reason = steps.obstacle_to_next_step(study, participant, sections)
        versions = stimulus_versions(session, study=study, participant=participant)
    if reason:
        is_gone = reason == Reason.WITHDRAWN
        return visit.refusal(reason) if is_gone else visit.own_page("refused", reason=reason)
    if participant.status == ParticipantStatus.FINISHED:
        return visit.own_page(
            "thanks",
            sections=[section for section in sections if section.counted],
            may_review=steps.may_review(study, participant),
            review_waits=steps.review_waits(study),
        )
    if not participant.section:
        return visit.own_page("phases")
    section = sections[participant.section - 1]
    if not section.pending:
        return visit.own_page("feedback", section=section, section_count=len(sections))
    return visit.own_page(
        "section",
        section=section,
        section_count=len(sections),
        versions=versions,
        plan=_plan(study.definition, section, sections)
        | {"mustPlayToEnd": bool(section.length_s) and steps.snippets_play_to_end(study)},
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
        sections = steps.load_sections(session, study=visit.study, participant=visit.participant)
        versions = stimulus_versions(session, study=visit.study, participant=visit.participant)
    counted = [section for section in sections if section.counted]
    return visit.own_page("review", sections=counted, versions=versions)


@router.post("/review")
def end_review(request: Request, store: StoreDep, slug: str) -> Response:
    with store.write() as session:
        visit = Visit(request, session, slug)
        if visit.participant:
            steps.end_review(study=visit.study, participant=visit.participant)
    return visit.go()


def _plan(
    definition: Definition, section: steps.Section, sections: Sequence[steps.Section]
) -> dict[str, Any]:
    """What the page's script needs to ask a section. Only practice questions carry their phase."""
    practice = [each for each in section.questions if each.role == Role.PRACTICE and each.is_active]
    everything = [each for part in sections for each in part.questions]
    return {
        "isVideo": bool(section.length_s),
        "questions": [
            {"id": each.id, "number": number, "count": len(group)}
            | ({"practice": each.phase} if group is practice else {})
            for group in (practice, section.counted)
            for number, each in enumerate(group, 1)
            if each.outcome is None
        ],
        "isBegun": any(each.outcome for each in section.questions),
        "followsPractice": bool(practice) and not any(each.outcome for each in section.counted),
        "laterQuestions": sum(len(part.pending) for part in sections[section.number :]),
        "expectedMs": round(definition.texts.minutes * 60_000 / len(everything)),
        "spentMs": [each.response_ms for each in everything if each.response_ms is not None],
    }
