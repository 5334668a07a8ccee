"""Reports made by a job and kept for the dashboard, since drawing them takes seconds."""

import shutil
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import update
from sqlalchemy.orm import Session

from phasepanel.db.store import Store, after_commit
from phasepanel.files import written_aside
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Job, Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.jobs.service import enqueue
from phasepanel.studies.folders import study_folder
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study
from phasepanel.survey.models import Cohort

PAGE = "report.html"

# Matplotlib's settings are global, and media jobs share a process.
_drawing = threading.Lock()


class ReportJob(Payload):
    """Make the report on one cohort, and keep it for the dashboard."""

    kind = "report"
    queue = Queue.MEDIA

    cohort: Cohort


def report_file(media_dir: Path, *, study_id: int, cohort: Cohort) -> Path:
    """A ZIP of the page, figures and tables. It exists from its job's end until it is stale."""
    return study_folder(media_dir, study_id) / "reports" / f"{cohort}.zip"


def request_report(session: Session, *, study: Study, cohort: Cohort) -> Job:
    title = f"Report on the {cohort} cohort"
    return enqueue(session, ReportJob(cohort=cohort), study_id=study.id, title=title)


def discard_reports(session: Session, *, study_id: int) -> None:
    """Call it when something leaves the analysis or changes in it. New answers need not."""
    session.execute(update(Study).where(Study.id == study_id).values(revision=Study.revision + 1))

    def discard(store: Store) -> None:
        shutil.rmtree(study_folder(store.media_dir, study_id) / "reports", ignore_errors=True)

    after_commit(session, discard)


def make_report(attempt: Attempt, job: ReportJob) -> None:
    while not _made_from_current_data(attempt, job.cohort):
        attempt.log("The study changed meanwhile, so the report is made again.")


def _made_from_current_data(attempt: Attempt, cohort: Cohort) -> bool:
    from phasepanel.reports.service import write_report

    store = attempt.store
    with TemporaryDirectory() as scratch:
        with _drawing, store.read() as session:
            study = session.get_one(Study, attempt.study_id)
            write_report(session, study=study, cohort=cohort, out=Path(scratch, "report"))
        packed = shutil.make_archive(f"{scratch}/packed", "zip", Path(scratch, "report"))
        with attempt.write() as session:
            if lock_study(session, study_id=study.id).revision != study.revision:
                return False
            with written_aside(
                report_file(store.media_dir, study_id=study.id, cohort=cohort)
            ) as to:
                shutil.copyfile(packed, to)
    return True
