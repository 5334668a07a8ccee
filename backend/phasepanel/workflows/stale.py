"""Nothing derived from a procedure outlives what it was derived from."""

from sqlalchemy.orm import Session

from phasepanel.items import service as items
from phasepanel.runs.outdated import (
    mark_outdated_and_drop_stale,
)
from phasepanel.studies.models import Study
from phasepanel.workflows.reporting import discard_reports


def discard_stale(session: Session, *, study: Study) -> None:
    """Call it under the study's lock, after a procedure or the study file has changed."""
    session.flush()
    items.discard_stale(session, study=study)
    mark_outdated_and_drop_stale(session, study=study)
    discard_reports(session, study_id=study.id)
