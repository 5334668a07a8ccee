"""A running server's background tasks: the job sweeper, backups and the embedded runner."""

import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from sqlalchemy.exc import OperationalError

from phasepanel.backup.schedule import back_up_if_due
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.items.screening.requests import screen_carried_over
from phasepanel.jobs.attempts import SWEEP_EVERY_S, sweep
from phasepanel.logs import log_as_json
from phasepanel.restrictions.copies import complete_copies
from phasepanel.settings import Settings
from phasepanel.survey.downtime import note_serving
from phasepanel.survey.inbox import tidy, try_to_take_in
from phasepanel_spec.priority import run_in_background

_BACKUP_CHECK_S = 60

logger = logging.getLogger(__name__)


@contextmanager
def background_tasks(store: Store) -> Iterator[None]:
    """While the block lasts, repeat each task in a thread of its own."""
    stop = threading.Event()
    spawn = multiprocessing.get_context("spawn")
    # The runner waits for this pipe to close, which happens however this process ends.
    runners_end, servers_end = spawn.Pipe(duplex=False)
    runner: BaseProcess | None = None

    def start_runner_if_dead() -> None:
        nonlocal runner
        if store.settings.broker_url is None and not (runner and runner.is_alive()):
            runner = spawn.Process(target=_run_jobs, args=[store.settings, runners_end])
            runner.start()

    def note_server_alive() -> None:
        with store.write() as session:
            note_serving(session)

    def back_up() -> None:
        try_to_take_in(store)
        if path := back_up_if_due(store):
            logger.info("A backup was taken.", extra={"file": path.name})

    note_server_alive()
    complete_copies(store)
    with store.write() as session:
        screen_carried_over(session)
    start_runner_if_dead()
    for task in (
        ("Starting the job runner", SWEEP_EVERY_S, start_runner_if_dead),
        ("Noting that the server runs", SWEEP_EVERY_S, note_server_alive),
        ("Storing the inbox's answers", SWEEP_EVERY_S, lambda: tidy(store)),
        ("Sweeping jobs", SWEEP_EVERY_S, lambda: sweep(store)),
        ("The backup", _BACKUP_CHECK_S, back_up),
    ):
        threading.Thread(target=_repeat, args=[*task, stop], daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        servers_end.close()


def _repeat(what: str, every_s: float, task: Callable[[], None], stop: threading.Event) -> None:
    """Nobody watches a server for months, so no failure may end a task for good."""
    while not stop.wait(every_s):
        try:
            task()
        except OperationalError:
            logger.warning("%s failed: the database cannot be reached.", what)
        except (UserError, OSError) as error:
            logger.error("%s failed: %s", what, error)
        except Exception:
            logger.exception("%s failed.", what)


def _run_jobs(settings: Settings, pipe: Connection) -> None:
    from phasepanel.worker.embedded import running_jobs

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log_as_json()
    run_in_background()
    with running_jobs(Store(settings)), suppress(EOFError):
        pipe.recv()
