"""Finding items, and the digests of what they were made from."""

from collections.abc import Iterable, Sequence
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from phasepanel.db.store import Store, after_commit
from phasepanel.hashing import digest, inputs_key
from phasepanel.items.models import Draw, Item, ItemStatus
from phasepanel.items.sampling import Pick
from phasepanel.jobs.models import Job, Queue
from phasepanel.jobs.payloads import Payload
from phasepanel.jobs.service import enqueue
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import recording_of, timeline_of
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Study

_FIRST_SETTINGS = {
    "items",
    "central_fraction",
    "sd_fraction",
    "spacing_s",
    "long_phase_s",
    "attempts",
}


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


def in_use(items: Iterable[Item]) -> dict[Pick, Item]:
    """The active ones among these items, keyed by their second and phase."""
    return {Pick(one.second, one.phase): one for one in items if one.status == ItemStatus.ACTIVE}


def draw_key(procedure: Procedure, definition: Definition, *, is_short: bool) -> str:
    """A digest of all that decides the procedure's items."""
    recording, timeline = recording_of(procedure, definition), timeline_of(procedure)
    if procedure.listed is not None:  # Its items stay as they are for as long as its video does.
        return inputs_key(1, "listed", [part.hash for part in recording.parts])
    lengths_s, sampling = definition.snippet_lengths_s, definition.sampling
    # A setting that a later release adds counts only where it is set, so that stored keys hold.
    settings = sampling.model_dump(include=_FIRST_SETTINGS) | sampling.model_dump(
        exclude_defaults=True
    )
    return inputs_key(
        1,
        [procedure.name, definition.seed, settings],
        [lengths_s[:1], lengths_s[-1:], [part.hash for part in recording.parts]],
        [
            sorted((float(span.start_s), float(span.end_s), span.label) for span in spans)
            for spans in (timeline.segments, timeline.excluded)
        ],
        # A wrong crop can be why it fell short, and only practice keeps a short one's items.
        is_short and [recording.key, definition.design.practice_items > 0],
    )


def cut_key(procedure: Procedure, definition: Definition, draw_key: str) -> str:
    """A digest of all that the procedure's stimuli are cut from."""
    return inputs_key(2, draw_key, recording_of(procedure, definition).key, definition.lengths_s)


class PrepareJob(Payload):
    """Sample one procedure's items and cut their stimuli."""

    kind = "prepare"
    queue = Queue.MEDIA

    procedure_id: int
    # A digest of the inputs, so that a request after a change never reuses an earlier job.
    key: str


def enqueue_preparation(session: Session, *, study: Study, procedure: Procedure) -> Job:
    """The job that draws and cuts what the procedure lacks now."""
    definition, draw = study.definition, session.get(Draw, procedure.id)
    inputs = cut_key(procedure, definition, draw_key(procedure, definition, is_short=True))
    # Tells this request from an earlier one, whose job may be all but finished.
    because = draw and [draw.folder, draw.rejected, *filter(None, [draw.list_key])]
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


def with_withdrawn_items(session: Session, *, study: Study) -> set[int]:
    """These procedures stay out of the pool: a withdrawn item is never replaced."""
    return set(
        session.scalars(
            select(Item.procedure_id)
            .join(Procedure)
            .where(Procedure.study_id == study.id, Item.status == ItemStatus.WITHDRAWN)
        )
    )
