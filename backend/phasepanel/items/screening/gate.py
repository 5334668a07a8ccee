"""The gate: what may go to participants, and what must be done before a study shows more."""

from dataclasses import dataclass

from sqlalchemy import Select, case, exists, func, select
from sqlalchemy.orm import Session

from phasepanel.errors import Code, UserError
from phasepanel.items.models import (
    CLEARED,
    Clearance,
    Flag,
    FlagState,
    Item,
    ItemStatus,
    Screening,
    Stimulus,
)
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study

_IS_CLEARED = Item.clearance.in_(CLEARED)
_AWAITS_FIRST_SCREENING = ~exists().where(Screening.procedure_id == Item.procedure_id)
# Conditions on an item: that a new reader may be given it, and that its holder may be sent it.
# A study that was live before screening came in goes on recruiting until something is found.
MAY_BE_GIVEN = _IS_CLEARED | (Item.carried_over & _AWAITS_FIRST_SCREENING)
MAY_BE_SENT = _IS_CLEARED | Item.carried_over

IS_CUT = exists().where(Stimulus.item_id == Item.id, Stimulus.path.is_not(None))
AWAITS_SCREENING = (Item.clearance == Clearance.UNSCREENED) & IS_CUT


@dataclass(frozen=True)
class Waiting:
    """A procedure that is not cleared, with its unscreened items and its open flags."""

    procedure: str
    unscreened: int
    flags: int


def items_in_use(study: Study) -> Select[Item]:
    ours = select(Item).join(Procedure).where(Procedure.study_id == study.id)
    return ours.where(Item.status == ItemStatus.ACTIVE)


def waiting(session: Session, *, study: Study, with_carried_over: bool = True) -> list[Waiting]:
    """The procedures that are not cleared, by name. Items that are not cut do not count."""
    open_flags = select(func.count()).where(
        Flag.procedure_id == Item.procedure_id,
        Flag.second == Item.second,
        Flag.state == FlagState.OPEN,
    )
    held_back = items_in_use(study).where(~(_IS_CLEARED if with_carried_over else MAY_BE_SENT))
    counts = held_back.with_only_columns(
        Procedure.name,
        func.count(case((AWAITS_SCREENING, 1))),
        func.sum(open_flags.scalar_subquery()),
        maintain_column_froms=True,
    )
    rows = session.execute(counts.group_by(Procedure.name).order_by(Procedure.name))
    return [Waiting(name, items, int(flags)) for name, items, flags in rows if items or flags]


def what_waits(procedures: list[Waiting]) -> str:
    """Such as "3 items are not screened, and 1 flag is open"."""
    items, flags = sum(one.unscreened for one in procedures), sum(one.flags for one in procedures)
    parts = [
        f"{items:,} {'item is' if items == 1 else 'items are'} not screened" * bool(items),
        f"{flags:,} {'flag is' if flags == 1 else 'flags are'} open" * bool(flags),
    ]
    return ", and ".join(filter(None, parts))


def require_cleared(session: Session, *, study: Study) -> None:
    """Refuse to pilot or open the study while screening holds back any of its stimuli.

    A study that was live before screening came in can reopen, so that its readers can finish.
    """
    if procedures := waiting(session, study=study, with_carried_over=False):
        raise UserError(
            f"The pictures are not cleared for participants: {what_waits(procedures)}.",
            Code.NOT_SCREENED,
            slug=study.slug,
        )
