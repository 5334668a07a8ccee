"""Taking answers at once, even while SQLite's one writer is busy with a long action.

What finds the database busy is checked against its last committed state, and then committed to the
inbox. It is stored as soon as the writer is free, as of its time of arrival. Whatever depends on
answers that were confirmed before it began calls `take_in` first, or writes `in_turn`.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import ClassVar, Generic, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from sqlalchemy import Row
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from phasepanel.db import inbox
from phasepanel.db.base import utcnow
from phasepanel.db.store import BusyError, Store
from phasepanel.errors import UserError
from phasepanel.survey.receiving import find_owner, is_late
from phasepanel.survey.responses import GivenResponse, Receipt, check_answer, store_answers
from phasepanel.survey.stimuli import note_served

Result = TypeVar("Result")

# Long enough for a few other answers' commits, and too short to be noticed.
_PATIENCE_S = 0.02
# Only a restore holds the inbox for longer.
_INBOX_PATIENCE_S = 1
_TAKING_IN = ThreadPoolExecutor(1, "inbox")

logger = logging.getLogger(__name__)


class Arrival(BaseModel, Generic[Result]):
    """Something that a participant's page sends all the time. Storing it twice does no harm."""

    # Its statements must be committed together.
    atomic: ClassVar[bool] = True

    at: datetime = Field(default_factory=utcnow)

    @property
    def question_id(self) -> str:
        raise NotImplementedError

    def store(self, session: Session) -> Result:
        raise NotImplementedError

    def check(self, session: Session) -> Result:
        """What `store` would give or raise, without writing. `BusyError` if only that can tell."""
        raise NotImplementedError


class Answered(Arrival[Receipt]):
    slug: str
    given: GivenResponse
    # Noted by `check`, since the action that it waits for may close the study.
    late: bool | None = None

    @property
    def question_id(self) -> str:
        return self.given.question

    def store(self, session: Session) -> Receipt:
        return store_answers(
            session, slug=self.slug, answers=[self.given], at=self.at, late=self.late
        )

    def check(self, session: Session) -> Receipt:
        owner = find_owner(session, self.slug, {self.question_id})
        if receipt := check_answer(session, owner=owner, given=self.given):
            self.late = is_late(owner.study, owner.participant)
            return receipt
        raise BusyError


class Served(Arrival[None]):
    """A question's stimulus was asked for by its holder."""

    atomic: ClassVar[bool] = False

    question: str

    @property
    def question_id(self) -> str:
        return self.question

    def store(self, session: Session) -> None:
        note_served(session, question_id=self.question, at=self.at)

    def check(self, session: Session) -> None:
        return None


_ENTRY: TypeAdapter[Answered | Served] = TypeAdapter(Answered | Served)


def receive(store: Store, arrival: Arrival[Result]) -> Result:
    """Commit it to the database or the inbox. On `BusyError`, use `in_turn` to store it."""
    # It must not overtake another that waits: of two answers to one question, the first stands.
    if not inbox.entries(store, containing=arrival.question_id):
        transaction = store.write(within_s=_PATIENCE_S, atomic=arrival.atomic)
        with suppress(BusyError), transaction as session:
            return arrival.store(session)
    with inbox.locked(store, within_s=_INBOX_PATIENCE_S) as waiting, store.glance() as session:
        result = arrival.check(session)
        inbox.add(waiting, arrival.model_dump_json())
    # A running server also does this every few seconds, and logs any failure then.
    _TAKING_IN.submit(take_in, store)
    return result


@contextmanager
def in_turn(store: Store) -> Iterator[Session]:
    """A transaction that sees every answer which was confirmed before it."""
    take_in(store)
    with store.write() as session:
        session.connection()  # More may have been confirmed while this waited for the writer.
        # The block may fail, so they stay in the inbox until the next `take_in`.
        _store_entries(session, inbox.entries(store))
        yield session


def take_in(store: Store) -> None:
    """Store what is in the inbox now. If there is something, this waits for the writer."""
    if not (entries := inbox.entries(store)):
        return
    with store.write() as session:
        kept = _store_entries(session, entries)
    inbox.remove(store, up_to=entries[-1].number, but=kept)


def tidy(store: Store) -> None:
    """Take in what was left behind, and wipe what was taken in. A server does this regularly."""
    take_in(store)
    inbox.empty_log(store)


def _store_entries(session: Session, entries: Sequence[Row[int, str]]) -> list[int]:
    """Store them in order. Gives the numbers of those that met a fault, and must be tried again."""
    kept = []
    for number, text in entries:
        try:
            with session.begin_nested():
                _ENTRY.validate_json(text).store(session)
        except (UserError, ValidationError) as error:
            # As after a withdrawal. Had it waited, its browser would have discarded it.
            logger.warning("An entry of the inbox was refused (%s).", type(error).__name__)
        except OperationalError:
            raise
        except Exception:
            # Its browser has no copy now, and every other answer and action comes after it.
            logger.exception("An entry of the inbox could not be stored, and is kept.")
            kept.append(number)
    session.expunge_all()  # The rows that were loaded are out of date.
    return kept


def try_to_take_in(store: Store) -> bool:
    """`take_in` before reading. False if the disk is full, or the inbox damaged.

    That is when data most needs to be taken out, so it must not keep anyone from reading.
    """
    try:
        take_in(store)
    except (OperationalError, inbox.DamagedInboxError):
        return False
    return True


@contextmanager
def shut(store: Store) -> Iterator[None]:
    """Let nothing into the inbox during the block, so that answers wait for the database itself."""
    if not store.is_sqlite:
        yield
        return
    while True:
        tried = set(inbox.entries(store))
        take_in(store)
        with inbox.locked(store):
            if tried.issuperset(inbox.entries(store)):
                yield
                return
