"""Telling Celery workers about jobs. A task carries a job's id and nothing else."""

import logging
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, and_, exists, or_, select, update
from sqlalchemy.orm import aliased

from phasepanel.db.store import Store, database_now
from phasepanel.jobs.models import Dependency, Job, JobStatus

if TYPE_CHECKING:
    from celery import Celery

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
    """Send ready jobs that were never sent, or that nobody has claimed for a while."""
    if store.settings.broker_url is None:
        return
    from kombu.exceptions import OperationalError

    with store.write() as session:
        now = database_now(session)
        oldest = (
            select(Job.id, Job.queue, Job.sent_at)
            .where(is_ready())
            .order_by(Job.id)
            .limit(_MOST_SENT_AT_ONCE)
            .subquery()
        )
        unheard = or_(oldest.c.sent_at.is_(None), oldest.c.sent_at < now - RESEND_AFTER)
        due = session.execute(select(oldest.c.id, oldest.c.queue).where(unheard)).all()
        if not due:
            return
        session.execute(update(Job).where(Job.id.in_([j.id for j in due])).values(sent_at=now))
    app = celery_app(store.settings.broker_url)
    bounded = {"socket_timeout": _TIMEOUT_S, "socket_connect_timeout": _TIMEOUT_S, "max_retries": 0}
    try:
        with app.connection_for_write(transport_options=bounded) as connection:
            for job in due:
                app.send_task(
                    TASK_NAME, args=[job.id], queue=job.queue.value, connection=connection
                )
    except OperationalError as error:
        logger.warning("The broker cannot be reached (%s). Jobs are kept and sent later.", error)
