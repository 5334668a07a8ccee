"""A researcher's own try at the survey."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.errors import NotFoundError
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort, Link, Study
from phasepanel.survey.pool import load_pool
from phasepanel.survey.service import start


def previewable(session: Session, *, study: Study) -> dict[str, int]:
    """The ids of the procedures that a preview can show, keyed and sorted by their names."""
    pool = set(load_pool(session, study=study).procedure_ids)
    named = select(Procedure.name, Procedure.id).filter_by(study_id=study.id)
    return {name: id_ for name, id_ in sorted(session.execute(named)) if id_ in pool}


def start_preview(
    session: Session,
    *,
    study: Study,
    researcher_id: int,
    code: str,
    profile: Mapping[str, str],
    procedure: str,
    language: str,
) -> None:
    """Start this researcher as a pilot participant, whatever the study's status.

    Without a procedure's name they get theirs as anyone would. The caller holds the study's lock.
    """
    chosen = previewable(session, study=study).get(procedure) if procedure else None
    if procedure and chosen is None:
        raise NotFoundError(f"No procedure {procedure} is ready for readers. Choose another.")
    link = Link(study_id=study.id, cohort=Cohort.PILOT, researcher_id=researcher_id)
    start(
        session,
        study=study,
        cohort=Cohort.PILOT,
        profile=profile,
        code=code,
        preview=link,
        procedure_id=chosen,
        language=language or study.definition.languages[0],
    )
