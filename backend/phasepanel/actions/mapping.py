"""Asking for all the activation maps that a report sets beside readers' points."""

from sqlalchemy.orm import Session

from phasepanel.analysis.maps import maps_for_points
from phasepanel.analysis.scope import Scope
from phasepanel.db.store import media_dir_of
from phasepanel.errors import UserError
from phasepanel.jobs.models import Job
from phasepanel.jobs.service import enqueue
from phasepanel.runs.activation import request_map
from phasepanel.runs.payloads import ActivationJob
from phasepanel.stats.grouping import grouped
from phasepanel.studies.models import Cohort, Study
from phasepanel_spec.models import SINGLE_FRAME


def request_maps(session: Session, *, study: Study, cohort: Cohort) -> list[Job]:
    """A job for each item that the cohort has pointed at, and whose map is not drawn yet."""
    scope = Scope.of(session, study, cohort)
    if not scope.pointed:
        raise UserError("The study asks for no points, so its report needs no maps.")
    if (maps := maps_for_points(scope)) is None:
        raise UserError(f"Maps need a complete {SINGLE_FRAME.name} run. Train one first.")
    jobs, media_dir = [], media_dir_of(session)
    for item, *others in grouped(maps.lacking, lambda item: item.procedure_id).values():
        # The first checks the procedure and asks for its frames. The others wait for it.
        first = request_map(session, study=study, run=maps.run, item=item, media_dir=media_dir)
        jobs.append(first)
        for other in others:
            payload = ActivationJob.model_validate(first.payload | {"second": other.second})
            title = first.title.removesuffix(f"{item.second} s") + f"{other.second} s"
            jobs.append(enqueue(session, payload, study_id=study.id, title=title, needs=[first]))
    return jobs
