"""Reports made by a job and kept for the dashboard, since drawing them takes seconds."""

import shutil
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from phasepanel.accounts.events import StillsRequested
from phasepanel.actions.change import Caller
from phasepanel.analysis.inputs import inputs_of
from phasepanel.analysis.scope import Scope
from phasepanel.files import written_aside
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.models import Job, Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.jobs.service import enqueue
from phasepanel.reports.stored import note_inputs, report_file
from phasepanel.restrictions.record import last_change
from phasepanel.studies.models import Cohort, Study
from phasepanel.studies.service import lock_study
from phasepanel_spec.message import Later

# Matplotlib's settings are global, and media jobs share a process.
_drawing = threading.Lock()


class ReportJob(Payload):
    """Make the report on one cohort, and keep it for the dashboard."""

    kind = "report"
    queue = Queue.MEDIA

    cohort: Cohort
    stills: Later[bool] = False


def request_report(caller: Caller, *, cohort: Cohort, stills: bool = False) -> Job:
    """Queue the report. Asking for `stills` is audited, since they are patients' pictures."""
    if stills:
        caller.note(StillsRequested(cohort=cohort))
    job = ReportJob(cohort=cohort, stills=stills)
    title = f"Report on the {cohort} cohort" + ", with stills" * stills
    with caller.store.write() as session:
        return enqueue(session, job, study_id=caller.study_id, title=title)


def make_report(attempt: Attempt, job: ReportJob) -> None:
    while not _make_and_store(attempt, job):
        attempt.log("The study changed meanwhile, so the report is made again.")


def _make_and_store(attempt: Attempt, job: ReportJob) -> bool:
    """Returns False, and stores nothing, if a restriction made meanwhile may forbid its content."""
    from phasepanel.reports.service import write_report

    store, cohort = attempt.store, job.cohort
    with TemporaryDirectory() as scratch:
        with _drawing, store.read() as session:
            study = session.get_one(Study, attempt.study_id)
            restrictions = last_change(session, study.key)
            inputs = inputs_of(Scope.of(session, study, cohort))
            out = Path(scratch, "report")
            write_report(session, study=study, cohort=cohort, out=out, stills=job.stills)
        packed = shutil.make_archive(f"{scratch}/packed", "zip", out)
        note_inputs(Path(packed), inputs)
        with attempt.write() as session:
            if last_change(session, lock_study(session, study_id=study.id).key) != restrictions:
                return False
            with written_aside(
                report_file(store.media_dir, study_id=study.id, cohort=cohort)
            ) as to:
                shutil.copyfile(packed, to)
    return True
