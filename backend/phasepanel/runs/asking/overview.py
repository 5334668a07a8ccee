"""How far an asked run has got, for its page."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy.orm import Session

from phasepanel.jobs.models import Job
from phasepanel.runs.asking.needs import Needs, needs_of
from phasepanel.runs.asking.replies import served_models, verdicts
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.models import Run, Verdict
from phasepanel.studies.models import Study


@dataclass(frozen=True)
class AskedRun:
    asking: Asking
    job: Job | None
    needs: Needs
    verdicts: Counter[Verdict]
    served_by: list[str]


def asked_run(session: Session, *, study: Study, run: Run) -> AskedRun | None:
    """None for a run that was trained or imported."""
    if (length_s := run.asked_length_s) is None:
        return None
    asking = Asking.of(run)
    return AskedRun(
        asking,
        session.get(Job, run.job_id) if run.job_id else None,
        needs_of(session, study=study, length_s=length_s, asking=asking, run_id=run.id),
        verdicts(session, run=run),
        served_models(session, run=run),
    )
