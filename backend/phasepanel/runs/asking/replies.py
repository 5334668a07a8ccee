"""Reading the replies of asked runs, for pages, exports and the report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Item, ItemStatus
from phasepanel.procedures.models import Procedure
from phasepanel.runs.asking.needs import pictures_keys
from phasepanel.runs.models import Prediction, Reply, Run, Verdict
from phasepanel.studies.models import Study


@dataclass(frozen=True, slots=True)
class ReplyRow:
    """A model's reply to one prompt about an item that is in use."""

    run_id: str
    model: str
    length_s: int
    item_id: str
    procedure: str
    prompt: str
    verdict: Verdict
    answer: str | None
    # None once the item's picture has changed: the reply may quote what a new mask hides.
    text: str | None
    served_by: str | None
    received_at: datetime


def reply_rows(session: Session, *where: ColumnElement[bool], study: Study) -> Iterator[ReplyRow]:
    """The study's replies that meet these conditions, by run, procedure and second."""
    its_prediction = (
        (Prediction.run_id == Reply.run_id)
        & (Prediction.item_id == Reply.item_id)
        & (Prediction.prompt == Reply.prompt)
    )
    rows = session.execute(
        select(Run.public_id, Run.model, Run.asked_length_s, Item.public_id, Procedure.name)
        .add_columns(Reply.prompt, Reply.verdict, Prediction.answer)
        .add_columns(Reply.text, Reply.served_by, Reply.received_at)
        .add_columns(Reply.pictures_key, Procedure.id)
        .select_from(Reply)
        .join(Run, Run.id == Reply.run_id)
        .join(Prediction, its_prediction)
        .join(Item, Item.id == Reply.item_id)
        .join(Procedure)
        .where(Run.study_id == study.id, Item.status == ItemStatus.ACTIVE, *where)
        .order_by(Run.id, Procedure.name, Item.second, Reply.prompt)
    ).all()
    now = pictures_keys(session, study=study) if rows else {}
    for *head, text, served_by, received_at, key, procedure_id in rows:
        shown = text if now.get(procedure_id) == key else None
        yield ReplyRow(*head, text=shown, served_by=served_by, received_at=received_at)  # type: ignore[misc]


def verdicts(session: Session, *, run: Run) -> Counter[Verdict]:
    """How many of the run's replies about items in use were answers, and how many were not."""
    in_use = select(Reply.verdict).join(Item).where(Item.status == ItemStatus.ACTIVE)
    return Counter(session.scalars(in_use.where(Reply.run_id == run.id)))


def served_models(session: Session, *, run: Run) -> list[str]:
    """What the server called the model in the run's replies. Several names mean that it changed."""
    names = session.scalars(select(Reply.served_by).where(Reply.run_id == run.id).distinct())
    return sorted(filter(None, names))
