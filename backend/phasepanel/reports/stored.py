"""The reports that are kept for the dashboard, since drawing one takes seconds."""

import shutil
from pathlib import Path

from sqlalchemy.orm import Session

from phasepanel.db.store import Store, after_commit
from phasepanel.studies.folders import study_folder
from phasepanel.studies.models import Cohort

PAGE = "report.html"


def report_file(media_dir: Path, *, study_id: int, cohort: Cohort) -> Path:
    """A ZIP of the page, figures and tables."""
    return study_folder(media_dir, study_id) / "reports" / f"{cohort}.zip"


def delete_reports(session: Session, *, study_id: int) -> None:
    """Delete the study's reports once the transaction has committed."""

    def delete(store: Store) -> None:
        shutil.rmtree(study_folder(store.media_dir, study_id) / "reports", ignore_errors=True)

    after_commit(session, delete)
