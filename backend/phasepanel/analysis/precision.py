"""What a study can expect to show, for the researcher who is about to open it."""

from sqlalchemy.orm import Session

from phasepanel.studies.models import Study
from phasepanel.survey.pool import load_pool


def expected_precision(session: Session, *, study: Study) -> str:
    """Some sentences on the intervals and the power if every seat is filled."""
    # Imported late, so that a server starts without SciPy.
    from phasepanel.analysis.planning import plan_for, what_to_expect

    seated = study.definition.design.capacity(len(load_pool(session, study=study).procedure_ids))
    return what_to_expect(plan_for(session, study=study), participants=seated)
