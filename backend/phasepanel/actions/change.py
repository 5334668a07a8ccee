"""What every action does: lock the study, record an event, and bring what is derived into line."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.accounts import audit
from phasepanel.accounts.events import Event
from phasepanel.accounts.models import Researcher
from phasepanel.actions.reconciling import reconcile
from phasepanel.db.store import Store
from phasepanel.errors import Code, ConflictError
from phasepanel.items.models import Item, ItemStatus
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure
from phasepanel.reports.stored import delete_reports
from phasepanel.restrictions import record
from phasepanel.restrictions.kinds import Hidden
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study
from phasepanel.survey.inbox import in_turn

NO_PROCEDURE: Collection[str] = ()


@dataclass(frozen=True)
class Caller:
    """Who asks for a change, and to which study. Without a researcher, it is the command line."""

    store: Store
    study_id: int
    researcher: Researcher | None = None
    # Refuse a change that would discard prepared items, so that a person can be asked first.
    keeps_items: bool = False

    @property
    def name(self) -> str:
        return self.researcher.name if self.researcher else audit.COMMAND_LINE

    @property
    def owns_installation(self) -> bool:
        return self.researcher is None or self.researcher.is_owner

    def note(self, event: Event) -> None:
        """Audit something that changes no record, such as a download."""
        with self.store.write() as session:
            audit.record(session, event, actor=self.name, study_id=self.study_id)


@dataclass
class Change:
    """One transaction on a locked study. Once it ends, `jobs` are those that it set off."""

    caller: Caller
    session: Session
    study: Study
    jobs: list[Job] = field(default_factory=list)

    def record(self, event: Event) -> None:
        audit.record(self.session, event, actor=self.caller.name, study_id=self.study.id)

    def restrict(self, subject: str, *hidden: Hidden) -> None:
        """Put these on record. They take effect as the change ends."""
        record.restrict(self.session, self.study.key, subject, *hidden)

    def reconcile(self, procedures: Collection[str] | None = None) -> None:
        """This happens as the change ends. Call it only to see its effects before that."""
        self.jobs += reconcile(self.session, study=self.study, procedures=procedures)


@contextmanager
def changing(caller: Caller, *, procedures: Collection[str] | None = None) -> Iterator[Change]:
    """Whatever the block changes, restrictions hold and nothing is stale once it has ended.

    Naming the only `procedures` that can be affected just saves the time of checking the others.
    """
    with in_turn(caller.store) as session:
        change = Change(caller, session, lock_study(session, study_id=caller.study_id))
        before = record.last_change(session, change.study.key)
        discarded = _discarded_items(change)
        yield change
        change.reconcile(procedures)
        if (count := _discarded_items(change) - discarded) > 0:
            raise ConflictError(
                f"This discards {count:,} of the prepared items, with their stills and snippets. "
                "New ones must then be prepared and looked over.",
                Code.DISCARDS_ITEMS,
                items=count,
            )
        # Other changes only make a report out of date. This one may forbid what it quotes.
        if record.last_change(session, change.study.key) != before:
            delete_reports(session, study_id=caller.study_id)


def _discarded_items(change: Change) -> int:
    """How many of the study's items were ever discarded. Counted only for a caller who minds."""
    if not change.caller.keeps_items:
        return 0
    outdated = select(func.count()).select_from(Item).join(Procedure)
    return change.session.scalars(
        outdated.where(Procedure.study_id == change.study.id, Item.status == ItemStatus.OUTDATED)
    ).one()
