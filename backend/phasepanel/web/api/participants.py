"""Following recruitment, setting quotas, and excluding participants."""

from typing import Any

from fastapi import APIRouter

from phasepanel.actions.participants import exclude_participant, include_participant
from phasepanel.actions.studies import set_quotas
from phasepanel.analysis.participants import ParticipantRow, participant_rows
from phasepanel.analysis.recruitment import Recruitment, recruitment
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.targets import Targets, targets
from phasepanel.db.paging import Page, page_of
from phasepanel.studies.models import Cohort
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import Reason

router = APIRouter(prefix="/studies/{slug}", tags=["Participants"])


@router.get("/recruitment")
def get_recruitment(access: Viewer, cohort: Cohort = Cohort.LIVE) -> Recruitment:
    """The funnel, participants by group, where the unfinished stand, and seats left."""
    with access.store.read() as session:
        scope = Scope.of(session, access.study, cohort)
        return recruitment(scope, participant_rows(scope))


@router.get("/targets")
def get_targets(access: Viewer, cohort: Cohort = Cohort.LIVE) -> Targets:
    """Each group's quota, the precision reached, and how many more the plan needs."""
    with access.store.read() as session:
        scope = Scope.of(session, access.study, cohort)
        return targets(scope, participant_rows(scope))


@router.put("/quotas", status_code=204)
def replace_quotas(quotas: dict[str, Any], access: Editor) -> None:
    """The body gives a number under each group's name. A group that is left out has no quota."""
    set_quotas(access.caller, quotas)


@router.get("/participants")
def list_participants(
    access: Viewer, window: Paged, cohort: Cohort = Cohort.LIVE
) -> Page[ParticipantRow]:
    """The cohort's participants, newest first, each with their standing in the analysis."""
    with access.store.read() as session:
        return page_of(participant_rows(Scope.of(session, access.study, cohort))[::-1], window)


@router.put("/participants/{participant_id}/exclusion", status_code=204)
def exclude(participant_id: str, given: Reason, access: Editor) -> None:
    """Leave them out of the analysis, and free their seat. Their answers stay."""
    exclude_participant(access.caller, participant_id, reason=given.reason)


@router.delete("/participants/{participant_id}/exclusion", status_code=204)
def include_again(participant_id: str, access: Editor) -> None:
    include_participant(access.caller, participant_id)
