"""Bringing a study into line with its restrictions and its inputs, after any change."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from phasepanel.actions import enforcing
from phasepanel.items.screening.requests import enqueue_screening, uses_detectors
from phasepanel.items.screening.states import update_states
from phasepanel.items.updating import update_items
from phasepanel.jobs.models import Job
from phasepanel.procedures.service import list_procedures
from phasepanel.runs.outdated import mark_outdated_and_drop_stale
from phasepanel.studies.models import Study


def reconcile(
    session: Session, *, study: Study, procedures: Collection[str] | None = None
) -> list[Job]:
    """Returns the jobs that cut and screen stimuli again. The caller holds the study's lock.

    It looks at every procedure, or just at those named. Doing it twice changes nothing more.
    """
    session.flush()
    enforcing.enforce_on_people(session, study=study)
    if procedures is not None and not procedures:
        return []
    enforcing.remove_procedures(session, study=study)
    found = list_procedures(session, study=study, names=procedures)
    enforcing.enforce_on_pictures(session, study=study, procedures=found)
    jobs = update_items(session, study=study, procedures=found)
    update_states(session, study=study, procedures=found)
    if jobs and uses_detectors(session, study=study):
        jobs += enqueue_screening(session, study=study)
    mark_outdated_and_drop_stale(session, study=study)
    return jobs
