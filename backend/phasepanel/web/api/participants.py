from fastapi import APIRouter

from phasepanel.actions.participants import exclude_participant, include_participant
from phasepanel.analysis import monitoring
from phasepanel.db.paging import Page
from phasepanel.studies.models import Cohort
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import Reason

router = APIRouter(prefix="/studies/{slug}", tags=["Participants"])


@router.get("/recruitment")
def get_recruitment(access: Viewer, cohort: Cohort = Cohort.LIVE) -> monitoring.Recruitment:
    """By group, where the unfinished stand, seats left and technical failures."""
    with access.store.read() as session:
        return monitoring.recruitment(session, study=access.study, cohort=cohort)


@router.get("/participants")
def list_participants(
    access: Viewer, window: Paged, cohort: Cohort = Cohort.LIVE
) -> Page[monitoring.ParticipantRow]:
    with access.store.read() as session:
        return monitoring.participants(session, study=access.study, cohort=cohort, window=window)


@router.put("/participants/{participant_id}/exclusion", status_code=204)
def exclude(participant_id: str, given: Reason, access: Editor) -> None:
    """Leave them out of the analysis, and free their seat. Their answers stay."""
    exclude_participant(access.caller, participant_id, reason=given.reason)


@router.delete("/participants/{participant_id}/exclusion", status_code=204)
def include_again(participant_id: str, access: Editor) -> None:
    include_participant(access.caller, participant_id)
