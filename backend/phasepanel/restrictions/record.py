"""Adding restrictions, lifting them, and finding those in force.

This only keeps the record. `actions.enforcing` makes a study obey it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, aliased

from phasepanel.db.base import random_id, utcnow
from phasepanel.db.store import after_commit
from phasepanel.restrictions.copies import Entry, add_to_copies
from phasepanel.restrictions.kinds import KINDS, Hidden
from phasepanel.restrictions.models import Restriction

Kind = TypeVar("Kind", bound=Hidden)

NO_STUDY = ""


def hidden_by(restriction: Restriction) -> Hidden:
    return KINDS[restriction.kind](**restriction.details)


def in_force(study: str, *kinds: type[Hidden]) -> Select[Restriction]:
    """The restrictions that nobody has lifted, oldest first. `study` is a `Study.key`."""
    lifting = aliased(Restriction)
    lifted = select(lifting).where(lifting.lifts == Restriction.public_id).exists()
    found = select(Restriction).where(Restriction.study == study, Restriction.lifts.is_(None))
    if kinds:
        found = found.where(Restriction.kind.in_([kind.kind for kind in kinds]))
    return found.where(~lifted).order_by(Restriction.at, Restriction.id)


def subjects(study: str, *kinds: type[Hidden]) -> Select[str]:
    """A query for what restrictions of these kinds are in force about."""
    return in_force(study, *kinds).with_only_columns(Restriction.subject).order_by(None)


def by_subject(
    session: Session, study: str, kind: type[Kind], *, lifted: bool = False
) -> dict[str, list[Kind]]:
    """What is in force of one kind, oldest first; or with `lifted`, what was lifted at some time.

    A subject without any has an empty list.
    """
    liftings = select(Restriction).filter_by(study=study, kind=kind.kind)
    rows = liftings.where(Restriction.lifts.is_not(None)) if lifted else in_force(study, kind)
    found = defaultdict(list)
    columns = rows.with_only_columns(Restriction.subject, Restriction.details)
    for subject, details in session.execute(columns):
        found[subject].append(kind(**details))
    return found


def last_change(session: Session, study: str) -> int | None:
    """A number that changes whenever a restriction of the study is added or lifted."""
    return session.scalar(select(func.max(Restriction.id)).where(Restriction.study == study))


def about(
    session: Session, study: str, subject: str, *kinds: type[Hidden]
) -> Sequence[Restriction]:
    """The restrictions in force on one subject, oldest first."""
    return session.scalars(in_force(study, *kinds).where(Restriction.subject == subject)).all()


def restrict(session: Session, study: str, subject: str, *hidden: Hidden) -> None:
    """Put these on record, unless they are in force already."""
    known = set(map(hidden_by, about(session, study, subject))) if hidden else ()
    fresh = (one for one in dict.fromkeys(hidden) if one not in known)
    _append(
        session,
        [
            Restriction(study=study, subject=subject, kind=one.kind, details=vars(one))
            for one in fresh
        ],
    )


def lift(session: Session, restrictions: Iterable[Restriction]) -> None:
    _append(
        session,
        [
            Restriction(
                study=r.study, subject=r.subject, kind=r.kind, details=r.details, lifts=r.public_id
            )
            for r in restrictions
        ],
    )


def _append(session: Session, rows: list[Restriction]) -> None:
    if not rows:
        return
    for row in rows:
        row.public_id, row.at = random_id(), utcnow()
    session.add_all(rows)
    # One write to the copies serves the whole transaction.
    if not (entries := session.info.setdefault("restrictions", [])):
        after_commit(session, partial(add_to_copies, entries=entries))
    entries += map(Entry.of, rows)
