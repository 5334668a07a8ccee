"""The runner for any number of machines: Celery workers on Redis."""

import logging
import socket
from collections.abc import Sequence

from celery.signals import setup_logging
from sqlalchemy.exc import OperationalError

from phasepanel.db.base import random_id
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.jobs.attempts import claim
from phasepanel.jobs.broker import TASK_NAME, celery_app
from phasepanel.jobs.models import Queue
from phasepanel.jobs.presence import showing_presence
from phasepanel.logs import log_as_json
from phasepanel.worker.embedded import LANES
from phasepanel.worker.execute import execute
from phasepanel_spec.priority import run_in_background

logger = logging.getLogger(__name__)


def work(store: Store, *, queues: Sequence[Queue]) -> None:
    if store.settings.broker_url is None:
        raise UserError(
            "A worker needs PHASEPANEL_BROKER_URL, such as redis://localhost:6379/0. "
            "Without it, `phasepanel serve` and each command run their jobs themselves."
        )
    run_in_background()
    app = celery_app(store.settings.broker_url)

    def run_job(job_id: int) -> None:
        try:
            # A task that arrives twice, or for a cancelled job, finds nothing to claim.
            if attempt := claim(store, among=[job_id]):
                execute(attempt)
        except OperationalError:
            logger.warning("The database is away. The job is sent again.", extra={"job": job_id})

    app.task(name=TASK_NAME)(run_job)
    setup_logging.connect(lambda **_: log_as_json(), weak=False)
    # Threads suffice, as the work is done by ffmpeg and by the training subprocess.
    worker = app.Worker(
        hostname=f"{random_id()}@{socket.gethostname()}",
        queues=[queue.value for queue in queues],
        pool="threads",
        concurrency=min(LANES[queue] for queue in queues),
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    with showing_presence(store, queues=queues):
        worker.start()
