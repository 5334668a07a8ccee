"""Which function does each kind of job."""

from collections.abc import Callable

from phasepanel.actions.import_jobs import run_import
from phasepanel.actions.reporting import ReportJob, make_report
from phasepanel.items import jobs as item_jobs
from phasepanel.items.screening.jobs import screen
from phasepanel.items.screening.requests import ScreenJob
from phasepanel.items.service import PrepareJob
from phasepanel.jobs.attempts import Attempt
from phasepanel.jobs.payloads import PayloadT
from phasepanel.procedures.import_request import ImportRequest
from phasepanel.runs import payloads
from phasepanel.runs.activation import draw_map
from phasepanel.runs.asking.job import AskJob, ask_named_receiver
from phasepanel.runs.estimates import estimate
from phasepanel.runs.folds import train_fold
from phasepanel.runs.jobs import cache_features, cache_frames
from phasepanel.runs.predictions import refresh_predictions

Handler = Callable[[Attempt], None]


def _handles(
    kind: type[PayloadT], work: Callable[[Attempt, PayloadT], None]
) -> tuple[str, Handler]:
    """An entry of `HANDLERS`, which reads the stored payload as `kind` and passes it to `work`."""
    return kind.kind, lambda attempt: work(attempt, kind.model_validate(attempt.stored_payload))


def _prepare(attempt: Attempt, job: PrepareJob) -> None:
    item_jobs.prepare(attempt, job)
    with attempt.write() as session:
        refresh_predictions(
            session, procedure_id=job.procedure_id, media_dir=attempt.store.media_dir
        )


HANDLERS = dict(
    [
        _handles(ImportRequest, run_import),
        _handles(PrepareJob, _prepare),
        _handles(ScreenJob, screen),
        _handles(ReportJob, make_report),
        _handles(AskJob, ask_named_receiver),
        _handles(payloads.FramesJob, cache_frames),
        _handles(payloads.AllFramesJob, lambda attempt, job: None),
        _handles(payloads.FeaturesJob, cache_features),
        _handles(payloads.FoldJob, train_fold),
        _handles(payloads.ActivationJob, draw_map),
        _handles(payloads.EstimateJob, estimate),
    ]
)
