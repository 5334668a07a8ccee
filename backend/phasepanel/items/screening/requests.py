"""Asking for the job that screens a study."""

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Item, Screening
from phasepanel.items.screening.gate import AWAITS_SCREENING, items_in_use
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.models import UNFINISHED, Job, Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.jobs.service import enqueue, is_kind, jobs_of
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study, StudyStatus
from phasepanel.studies.service import list_studies, lock_study


class ScreenJob(Payload):
    """Screen every item of the study that is cut and not screened."""

    kind = "screen"
    # It needs no GPU, and readers who wait for it must not wait for days of training as well.
    queue = Queue.MEDIA

    # The ids of the jobs that were cutting stimuli when it was asked for.
    after: tuple[int, ...] = ()


def enqueue_screening(session: Session, *, study: Study) -> list[Job]:
    """The job that screens what is cut or being cut. The list is empty if nothing needs it."""
    cutting, earlier = (_unfinished(session, study, kind) for kind in (PrepareJob, ScreenJob))
    if not cutting and not session.scalar(items_in_use(study).where(AWAITS_SCREENING).limit(1)):
        return []
    job = ScreenJob(after=tuple(one.id for one in cutting))
    # One at a time, or two would judge the same stimuli.
    needs = [*cutting, *earlier]
    return [enqueue(session, job, study_id=study.id, title="Screen the stimuli", needs=needs)]


def uses_detectors(session: Session, *, study: Study) -> bool:
    """Whether what is cut again should be screened unasked. Not so where all goes by eye."""
    ours = exists().where(Screening.procedure_id == Procedure.id, Procedure.study_id == study.id)
    return bool(session.scalar(select(ours)) or _unfinished(session, study, ScreenJob))


def jobs_at_work(session: Session, *, study: Study) -> list[Job]:
    """The unfinished jobs that cut or screen stimuli. While there are any, more flags may come."""
    return [*_unfinished(session, study, PrepareJob), *_unfinished(session, study, ScreenJob)]


def screen_carried_over(session: Session) -> None:
    """Start on the open and paused studies whose stimuli were cut before screening came in."""
    for study in list_studies(session):
        carried_over = items_in_use(study).where(Item.carried_over, AWAITS_SCREENING)
        if study.status != StudyStatus.CLOSED and session.scalar(carried_over.limit(1)):
            enqueue_screening(session, study=lock_study(session, study_id=study.id))


def _unfinished(session: Session, study: Study, kind: type[Payload]) -> list[Job]:
    jobs = jobs_of(study_id=study.id).where(is_kind(kind), Job.status.in_(UNFINISHED))
    return list(session.scalars(jobs))
