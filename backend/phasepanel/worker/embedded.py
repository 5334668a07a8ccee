"""The runner that needs no broker: threads that claim rows of the job table."""

import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import OperationalError

from phasepanel.db.store import Store
from phasepanel.jobs.attempts import Attempt, SupersededError, claim
from phasepanel.jobs.models import Queue
from phasepanel.worker.execute import execute

# How many jobs of each queue run at once.
# Media jobs spend their time in ffmpeg. One model job uses the GPU, or every core, by itself.
LANES = {Queue.MEDIA: min(os.cpu_count() or 1, 4), Queue.ML: 1}
_POLL_S = 0.2
_GRACE_S = 5


@contextmanager
def running_jobs(store: Store, *, among: Collection[int] | None = None) -> Iterator[None]:
    """Work on all jobs, or on those given, while the block lasts. Unfinished ones are requeued."""
    stop = threading.Event()
    held: dict[int, Attempt] = {}

    def lane(queue: Queue) -> None:
        while not stop.is_set():
            attempt = None
            with suppress(OperationalError):  # The database will be back.
                attempt = claim(store, queue=queue, among=among)
            if attempt is None:
                stop.wait(_POLL_S)
                continue
            held[attempt.job_id] = attempt
            execute(attempt)
            held.pop(attempt.job_id, None)

    queues = [queue for queue, count in LANES.items() for _ in range(count)]
    threads = [threading.Thread(target=lane, args=[queue], daemon=True) for queue in queues]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for attempt in list(held.values()):
            with suppress(SupersededError, OperationalError):
                attempt.give_back()
        for thread in threads:
            thread.join(_GRACE_S)
