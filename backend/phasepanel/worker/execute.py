"""The one function through which both runners do a job."""

import logging
import threading
import traceback
from contextlib import suppress

from sqlalchemy.exc import OperationalError, SQLAlchemyError

from phasepanel.disk import disk_advice
from phasepanel.errors import UserError
from phasepanel.jobs.attempts import HEARTBEAT_S, Attempt, SupersededError
from phasepanel.worker.handlers import HANDLERS, Handler

logger = logging.getLogger(__name__)


def execute(attempt: Attempt, handler: Handler | None = None) -> None:
    """Run a claimed job to its end. If the database is lost meanwhile, the sweeper takes over.

    A command that does its own job gives a `handler`, in place of the one for the job's kind.
    """
    threading.Thread(target=_send_heartbeats, args=[attempt], daemon=True).start()
    about = {"job": attempt.job_id, "kind": attempt.kind, "attempt": attempt.number}
    logger.info("A job began.", extra=about)
    try:
        failure = _call_handler(attempt, handler)
        attempt.finish(failure=failure and failure + disk_advice(attempt.store.media_dir))
        logger.info("A job is done." if failure is None else "A job failed.", extra=about)
    except SupersededError:
        logger.info("A job was cancelled or taken over.", extra=about)
    except SQLAlchemyError as error:
        logger.warning("A job lost the database (%s).", type(error).__name__, extra=about)
    finally:
        attempt.stopped.set()


def _call_handler(attempt: Attempt, handler: Handler | None) -> str | None:
    """Call the job's handler. Return why it failed, or None if it succeeded."""
    try:
        (handler or HANDLERS[attempt.kind])(attempt)
    except (SupersededError, OperationalError):
        raise
    except (UserError, OSError) as error:
        return str(error)
    except Exception as error:
        attempt.log(traceback.format_exc())
        return f"{type(error).__name__}: {error}"
    return None


def _send_heartbeats(attempt: Attempt) -> None:
    while not attempt.stopped.wait(HEARTBEAT_S):
        with suppress(SupersededError, SQLAlchemyError), attempt.write():
            pass
