"""Which queues have a worker, on whatever machine."""

import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy import delete, or_, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from phasepanel.db.base import random_id
from phasepanel.db.store import Store, database_now
from phasepanel.jobs.models import Queue, Worker

_EVERY_S = 15
GONE_AFTER = timedelta(seconds=60)


@contextmanager
def showing_presence(store: Store, *, queues: Collection[Queue]) -> Iterator[None]:
    """While the block lasts, keep noting in the database that these queues have a worker."""
    name, host, stop = random_id(), socket.gethostname(), threading.Event()

    def show(served: Collection[Queue]) -> None:
        with suppress(SQLAlchemyError), store.write() as session:  # The database will be back.
            now = database_now(session)
            outdated = or_(Worker.name == name, Worker.seen_at < now - GONE_AFTER)
            session.execute(delete(Worker).where(outdated))
            session.add_all(Worker(name=name, host=host, queue=q, seen_at=now) for q in served)

    def keep_showing() -> None:
        show(queues)
        while not stop.wait(_EVERY_S):
            show(queues)
        show(())

    thread = threading.Thread(target=keep_showing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_EVERY_S)


def served_queues(session: Session, *, host: str | None = None) -> set[Queue]:
    alive = select(Worker.queue).where(Worker.seen_at >= database_now(session) - GONE_AFTER)
    return set(session.scalars(alive if host is None else alive.where(Worker.host == host)))
