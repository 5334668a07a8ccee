"""Telling Celery workers about jobs. A task carries a job's id and nothing else."""

import json
import logging
from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, and_, exists, or_, select, update
from sqlalchemy.orm import aliased

from phasepanel.db.store import Store, database_now
from phasepanel.jobs.models import Dependency, Job, JobStatus, Queue

if TYPE_CHECKING:
    from celery import Celery
    from kombu.connection import Connection

TASK_NAME = "phasepanel.run_job"
RESEND_AFTER = timedelta(seconds=60)
_TIMEOUT_S = 3
_MOST_SENT_AT_ONCE = 200

logger = logging.getLogger(__name__)


def is_ready() -> ColumnElement[bool]:
    """The condition that a job is queued and every job that it waits for is done."""
    needed = aliased(Job)
    waiting = exists().where(
        Dependency.job_id == Job.id,
        Dependency.needs_id == needed.id,
        needed.status != JobStatus.DONE,
    )
    return and_(Job.status == JobStatus.QUEUED, ~waiting)


@cache
def celery_app(broker_url: str) -> "Celery":
    from celery import Celery

    app = Celery("phasepanel", broker=broker_url, set_as_current=False)
    # Tasks are acknowledged on receipt, so the visibility timeout never runs a long job twice.
    # A task lost that way is sent again from the job table.
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        broker_connection_timeout=_TIMEOUT_S,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
    )
    return app


def send_ready(store: Store) -> None:
    """Send ready jobs that were never sent, and again those whose message has been lost.

    A job that nobody claims for a while is looked for in its queue. If it is still there, the
    workers are only busy, and another copy would be one more message for them to discard.
    """
    if store.settings.broker_url is None:
        return
    from kombu.exceptions import OperationalError
    from redis import RedisError

    with store.write() as session:
        now = database_now(session)
        due = session.execute(
            select(Job.id, Job.queue, Job.sent_at)
            .where(is_ready(), or_(Job.sent_at.is_(None), Job.sent_at < now - RESEND_AFTER))
            .order_by(Job.sent_at.is_not(None), Job.id)
            .limit(_MOST_SENT_AT_ONCE)
            .with_for_update(skip_locked=True, of=Job)
        ).all()
        if not due:
            return
        session.execute(update(Job).where(Job.id.in_([j.id for j in due])).values(sent_at=now))
    app = celery_app(store.settings.broker_url)
    bounded = {"socket_timeout": _TIMEOUT_S, "socket_connect_timeout": _TIMEOUT_S, "max_retries": 0}
    try:
        with app.connection_for_write(transport_options=bounded) as connection:
            waiting = _waiting_arguments(connection, {job.queue for job in due if job.sent_at})
            for job in due:
                if repr([job.id]) not in waiting:
                    app.send_task(
                        TASK_NAME, args=[job.id], queue=job.queue.value, connection=connection
                    )
    except (OperationalError, RedisError) as error:
        logger.warning("The broker cannot be reached (%s). Jobs are kept and sent later.", error)


def _waiting_arguments(connection: "Connection", queues: Iterable[Queue]) -> set[str]:
    """The arguments of each task that waits in these queues, as Celery prints them: "[7]".

    Kombu keeps a queue as a Redis list of that name, with one JSON message for each task.
    """
    channel: Any = connection.default_channel
    return {
        json.loads(message)["headers"]["argsrepr"]
        for queue in queues
        for message in channel.client.lrange(queue.value, 0, -1)
    }
