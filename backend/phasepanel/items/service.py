"""The pool, and keeping items and stimuli in step with what they were made from."""

from collections.abc import Collection, Sequence
from functools import partial

from sqlalchemy import select, update
from sqlalchemy.orm import Session, selectinload

from phasepanel.db.store import Store, after_commit
from phasepanel.hashing import digest
from phasepanel.items.folders import sweep
from phasepanel.items.models import Draw, Item, ItemStatus, Stimulus
from phasepanel.jobs.models import Job, Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.jobs.service import enqueue
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import list_procedures, recording_of, timeline_of
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Study


def pool_ids(session: Session, *, study: Study) -> list[int]:
    """The procedures that have all their items and stimuli."""
    ready = select(Procedure.id).join(Draw).where(Procedure.study_id == study.id, Draw.ready)
    return list(session.scalars(ready.order_by(Procedure.id)))


def draws_by_procedure(session: Session, *, study: Study) -> dict[int, Draw]:
    draws = session.scalars(select(Draw).join(Procedure).where(Procedure.study_id == study.id))
    return {draw.procedure_id: draw for draw in draws}


def items_of(session: Session, *, procedure_id: int) -> Sequence[Item]:
    """The present draw's items in order of time, with those that were redrawn or withdrawn."""
    return session.scalars(
        select(Item)
        .where(Item.procedure_id == procedure_id, Item.status != ItemStatus.OUTDATED)
        .options(selectinload(Item.stimuli))
        .order_by(Item.second, Item.id)
    ).all()


def draw_key(procedure: Procedure, definition: Definition, *, is_short: bool) -> str:
    recording, timeline = recording_of(procedure, definition), timeline_of(procedure)
    lengths_s = definition.snippet_lengths_s
    return digest(
        [procedure.name, definition.seed, definition.sampling.model_dump()],
        [lengths_s[:1], lengths_s[-1:], [part.hash for part in recording.parts]],
        [
            sorted((float(span.start_s), float(span.end_s), span.label) for span in spans)
            for spans in (timeline.segments, timeline.excluded)
        ],
        # A wrong crop can be why it fell short, and only practice keeps a short one's items.
        is_short and [recording.key, definition.design.practice_items > 0],
    )


def cut_key(procedure: Procedure, definition: Definition, draw_key: str) -> str:
    conditions = sorted((c.name, c.length_s) for c in definition.conditions)
    return digest(procedure.id, draw_key, recording_of(procedure, definition).key, conditions)


class PrepareJob(Payload):
    """Sample one procedure's items and cut their stimuli."""

    kind = "prepare"
    queue = Queue.MEDIA

    procedure_id: int
    # A digest of the inputs, so that a request after a change never reuses an earlier job.
    key: str


def enqueue_preparation(
    session: Session, *, study: Study, procedure: Procedure, because: object = None
) -> Job:
    """`because` tells this request from an earlier one whose job may be all but finished."""
    definition = study.definition
    inputs = cut_key(procedure, definition, draw_key(procedure, definition, is_short=True))
    job = PrepareJob(procedure_id=procedure.id, key=digest(inputs, because))
    return enqueue(session, job, study_id=study.id, title=f"Prepare {procedure.name}")


def retire(session: Session, *, item: Item, status: ItemStatus) -> None:
    item.status = status
    discard_files(session, item=item)


def discard_files(session: Session, *, item: Item) -> None:
    def delete(store: Store, path: str) -> None:
        (store.media_dir / path).unlink(missing_ok=True)

    for stimulus in item.stimuli:
        if stimulus.path:
            after_commit(session, partial(delete, path=stimulus.path))
            stimulus.path = None


def discard_stale(session: Session, *, study: Study) -> None:
    """Retire items whose inputs changed, and delete stimuli whose picture did.

    Items stay, and only their stimuli go, once one was shown live or withdrawn.
    """
    after_commit(session, partial(sweep, study_id=study.id))
    draws = draws_by_procedure(session, study=study)
    if not draws:
        return
    withdrawn = with_withdrawn_items(session, study=study)
    outdated, stale = [], []
    for procedure in list_procedures(session, study=study):
        if (draw := draws.get(procedure.id)) is None:
            continue
        key = draw_key(procedure, study.definition, is_short=draw.shortfall is not None)
        if key != draw.key and not procedure.shown and procedure.id not in withdrawn:
            outdated.append(procedure.id)
            session.delete(draw)
        elif (key := cut_key(procedure, study.definition, draw.key)) != draw.cut_key:
            stale.append(procedure.id)
            draw.cut_key, draw.ready = key, False
    _clear(session, outdated=outdated, stale=stale)


def with_withdrawn_items(session: Session, *, study: Study) -> set[int]:
    """These procedures stay out of the pool: a withdrawn item is never replaced."""
    return set(
        session.scalars(
            select(Item.procedure_id)
            .join(Procedure)
            .where(Procedure.study_id == study.id, Item.status == ItemStatus.WITHDRAWN)
        )
    )


def _clear(session: Session, *, outdated: Collection[int], stale: Collection[int]) -> None:
    if outdated or stale:
        items = select(Item.id).where(Item.procedure_id.in_([*outdated, *stale]))
        session.execute(update(Stimulus).where(Stimulus.item_id.in_(items)).values(path=None))
        retiring = update(Item).where(Item.procedure_id.in_(outdated))
        session.execute(retiring.values(status=ItemStatus.OUTDATED))
