"""Which runs a study's assisted conditions show, in words for its researchers."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from phasepanel.runs.labels import run_labels
from phasepanel.runs.outdated import outdated_runs
from phasepanel.studies.models import Study
from phasepanel.survey.suggestions import suggesting_runs


@dataclass(frozen=True, slots=True)
class ShownRun:
    condition: str
    id: str
    label: str
    # Why it no longer fits the study. Empty if it does.
    outdated: str


def shown_runs(session: Session, *, study: Study) -> list[ShownRun]:
    """One for each assisted condition that has a run."""
    if not (runs := suggesting_runs(session, study=study)):
        return []
    labels, outdated = run_labels(session, study_id=study.id), outdated_runs(session, study=study)
    reasons = {key: reason.sentence for key, reason in outdated.items()}
    return [
        ShownRun(condition, run.public_id, labels[run.id], reasons.get(run.id, ""))
        for condition, run in runs.items()
    ]
