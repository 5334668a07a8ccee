"""What goes on beside a running server: the sweeper, backups, and the embedded runner's process."""

import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from sqlalchemy.exc import OperationalError

from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.jobs.attempts import SWEEP_EVERY_S, sweep
from phasepanel.logs import log_as_json
from phasepanel.settings import Settings
from phasepanel.survey.downtime import note_serving
from phasepanel.workflows.backup_access import note_changes
from phasepanel.workflows.backup_schedule import back_up_if_due

_BACKUP_CHECK_S = 60

logger = logging.getLogger(__name__)


@contextmanager
def keeping(store: Store) -> Iterator[None]:
    stop = threading.Event()
    spawn = multiprocessing.get_context("spawn")
    # The runner waits for this pipe to close, which happens however this process ends.
    lifeline, held_end = spawn.Pipe(duplex=False)
    runner: BaseProcess | None = None

    def keep_runner() -> None:
        nonlocal runner
        if store.settings.broker_url is None and not (runner and runner.is_alive()):
            runner = spawn.Process(target=_run_jobs, args=[store.settings, lifeline])
            runner.start()

    def show_life() -> None:
        with store.write() as session:
            note_serving(session)

    def back_up() -> None:
        if path := back_up_if_due(store):
            logger.info("A backup was taken.", extra={"file": path.name})

    show_life()
    keep_runner()
    for chore in (
        ("Starting the job runner", SWEEP_EVERY_S, keep_runner),
        ("Noting that the server runs", SWEEP_EVERY_S, show_life),
        ("Sweeping jobs", SWEEP_EVERY_S, lambda: sweep(store)),
        ("Noting masks and tokens", SWEEP_EVERY_S, lambda: note_changes(store)),
        ("The backup", _BACKUP_CHECK_S, back_up),
    ):
        threading.Thread(target=_repeat, args=[*chore, stop], daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        held_end.close()


def _repeat(what: str, every_s: float, chore: Callable[[], None], stop: threading.Event) -> None:
    """Nobody watches a server for months, so no failure may end a chore for good."""
    while not stop.wait(every_s):
        try:
            chore()
        except OperationalError:
            logger.warning("%s failed: the database cannot be reached.", what)
        except (UserError, OSError) as error:
            logger.error("%s failed: %s", what, error)
        except Exception:
            logger.exception("%s failed.", what)


def _run_jobs(settings: Settings, lifeline: Connection) -> None:
    from phasepanel.worker.embedded import running_jobs

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log_as_json()
    with running_jobs(Store(settings)), suppress(EOFError):
        lifeline.recv()
