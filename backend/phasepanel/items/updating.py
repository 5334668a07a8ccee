"""Keeping items and stimuli in step with their inputs and with the restrictions on them."""

from collections.abc import Collection, Sequence
from functools import partial

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from phasepanel.db.base import random_id
from phasepanel.db.store import after_commit
from phasepanel.hashing import digest
from phasepanel.items.folders import sweep
from phasepanel.items.following import follow_list, list_key
from phasepanel.items.listed import ListReader
from phasepanel.items.models import Draw, Item, ItemStatus, Stimulus
from phasepanel.items.rejections import pick_showing, replacement
from phasepanel.items.sampling import Pick, shows
from phasepanel.items.service import (
    cut_key,
    draw_key,
    draws_by_procedure,
    enqueue_preparation,
    in_use,
    items_of,
    retire,
    with_withdrawn_items,
)
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import recording_of, timeline_of
from phasepanel.procedures.timelines import stretches
from phasepanel.restrictions.kinds import (
    RejectedSecond,
    RemovedProcedure,
    WithdrawnItem,
    WithdrawnProcedure,
)
from phasepanel.restrictions.record import by_subject, subjects
from phasepanel.studies.models import Study
from phasepanel.timeline import Span


def update_items(session: Session, *, study: Study, procedures: Sequence[Procedure]) -> list[Job]:
    """Retire items whose inputs changed or that are restricted, and delete outdated stimuli.

    Items stay, and only their stimuli go, once one was shown live or withdrawn. Returns the jobs
    that cut again what was cut before. A whole new draw waits for `prepare`.
    """
    after_commit(session, partial(sweep, study_id=study.id))
    to_cut = _obey_restrictions(session, study, procedures)
    draws, withdrawn = (
        draws_by_procedure(session, study=study),
        with_withdrawn_items(session, study=study),
    )
    outdated, stale = [], []
    # Asking the system for random bytes in a tight loop would starve the threads that take answers.
    salt = random_id()
    for procedure in procedures:
        if (draw := draws.get(procedure.id)) is None or procedure.withdrawn:
            continue
        key = draw_key(procedure, study.definition, is_short=draw.shortfall is not None)
        is_fixed = procedure.shown or (procedure.id in withdrawn and procedure.listed is None)
        if key != draw.key and is_fixed:
            _withdraw_excluded(session, study, procedure, draw)
            if not procedure.shown:
                _follow_labels(session, study, procedure)
        if key != draw.key and not is_fixed:
            outdated.append(procedure.id)
        elif (key := cut_key(procedure, study.definition, draw.key)) != draw.cut_key:
            stale.append(procedure.id)
            draw.cut_key, draw.folder, draw.ready = key, digest(salt, procedure.id), False
    _forget_stimuli(session, stale)
    forget_draws(session, outdated)
    _follow_lists(session, study, procedures)
    to_cut = (to_cut | set(stale)) - set(outdated)
    return [
        enqueue_preparation(session, study=study, procedure=procedure)
        for procedure in procedures
        if procedure.id in to_cut
    ]


def replacement_for(
    session: Session, *, study: Study, procedure: Procedure, item: Item
) -> Pick | None:
    """The second that would take the item's place, or None if its phase has no room."""
    items = items_of(session, procedure_id=procedure.id)
    return replacement(
        Pick(item.second, item.phase),
        list(in_use(items)),
        avoid={
            *session.get_one(Draw, procedure.id).rejected,
            *(one.second for one in items if one.status != ItemStatus.ACTIVE),
        },
        timeline=timeline_of(procedure),
        name=procedure.name,
        seconds=recording_of(procedure, study.definition).seconds,
        definition=study.definition,
    )


def _follow_lists(session: Session, study: Study, procedures: Sequence[Procedure]) -> None:
    """Give listed procedures their items at once. Cutting those waits for `prepare`."""
    if not (listed := [one for one in procedures if one.listed is not None and not one.withdrawn]):
        return
    reader, draws = ListReader(session, study), draws_by_procedure(session, study=study)
    withdrawn = by_subject(session, study.key, WithdrawnItem)
    for procedure in listed:
        if (draw := draws.get(procedure.id)) is None:
            key = draw_key(procedure, study.definition, is_short=False)
            draw = Draw(procedure_id=procedure.id, key=key)
            draw.cut_key = cut_key(procedure, study.definition, key)
            draw.rejected = [one.second for one in withdrawn[study.key_of(procedure.name)]]
            session.add(draw)
        entries = list(reader.entries(procedure))
        if draw.list_key != list_key(entries) and procedure.shown:
            _withdraw_excluded(session, study, procedure, draw)
        elif draw.list_key != list_key(entries):
            follow_list(session, draw=draw, entries=entries)


def _obey_restrictions(session: Session, study: Study, procedures: Sequence[Procedure]) -> set[int]:
    """Withdraw and redraw what the record says. Returns the procedures with a new item to cut."""
    rejected = by_subject(session, study.key, RejectedSecond)
    withdrawn = by_subject(session, study.key, WithdrawnItem)
    gone = set(session.scalars(subjects(study.key, WithdrawnProcedure, RemovedProcedure)))
    draws, to_cut = draws_by_procedure(session, study=study), set()
    for procedure in procedures:
        key, draw = study.key_of(procedure.name), draws.get(procedure.id)
        was_withdrawn, procedure.withdrawn = procedure.withdrawn, key in gone
        if draw is None:
            continue
        # A listed item is never redrawn: the list holds a rejected second back.
        redrawn = rejected[key] if draw.list_key is None else []
        hidden: list[RejectedSecond | WithdrawnItem] = [*redrawn, *withdrawn[key]]
        is_lifted = bool(set(draw.rejected) - {one.second for one in hidden})
        if procedure.withdrawn:
            if not was_withdrawn:
                _withdraw(session, draw, _active(session, procedure).values())
        elif (is_lifted or was_withdrawn) and not procedure.shown:
            forget_draws(session, [procedure.id])
        elif _obey(session, study, procedure, draw, hidden):
            to_cut.add(procedure.id)
    return to_cut


def _obey(
    session: Session,
    study: Study,
    procedure: Procedure,
    draw: Draw,
    hidden: Sequence[RejectedSecond | WithdrawnItem],
) -> bool:
    """Apply the restrictions that the draw has not met yet. True if it gained an item."""
    has_gained = False
    for one in hidden:
        if one.second in draw.rejected:
            continue
        draw.rejected, items = [*draw.rejected, one.second], _active(session, procedure)
        if (pick := pick_showing(one.second, items, study.definition)) is None:
            continue
        if draw.list_key and pick.second != one.second:
            continue
        item = items[pick]
        if isinstance(one, WithdrawnItem) or procedure.shown:
            _withdraw(session, draw, [item])
            continue
        new = replacement_for(session, study=study, procedure=procedure, item=item)
        if new is None:  # `prepare` then fills the gap from another phase.
            forget_draws(session, [procedure.id])
            return False
        retire(session, item=item, status=ItemStatus.REDRAWN)
        session.add(Item(procedure_id=procedure.id, second=new.second, phase=new.phase))
        draw.ready = False
        has_gained = True
    return has_gained


def _active(session: Session, procedure: Procedure) -> dict[Pick, Item]:
    return in_use(items_of(session, procedure_id=procedure.id))


def _withdraw(session: Session, draw: Draw, items: Collection[Item]) -> None:
    """The procedure leaves the pool, since a new reader would get fewer items than the others."""
    draw.ready = False
    for item in items:
        retire(session, item=item, status=ItemStatus.WITHDRAWN)


def _withdraw_excluded(session: Session, study: Study, procedure: Procedure, draw: Draw) -> None:
    """Withdraw the items that show an excluded stretch, where no new draw can replace them."""
    excluded = [Span(**vars(one)) for one in stretches(timeline_of(procedure))]
    showing = [
        item
        for item in _active(session, procedure).values()
        if any(shows(item.second, span, study.definition) for span in excluded)
    ]
    if showing:
        _withdraw(session, draw, showing)


def _follow_labels(session: Session, study: Study, procedure: Procedure) -> None:
    """Items that stay beside a withdrawn one still score models, so they take the new labels."""
    seconds = recording_of(procedure, study.definition).seconds
    phases = dict(enumerate(timeline_of(procedure).phases_by_second(seconds)))
    for item in _active(session, procedure).values():
        if (phase := phases.get(item.second)) is None:
            retire(session, item=item, status=ItemStatus.OUTDATED)
        elif phase != item.phase:
            item.phase = phase


def _forget_stimuli(session: Session, procedure_ids: Collection[int]) -> None:
    """They are served no more, and the sweep after the commit deletes their files."""
    if procedure_ids:
        items = select(Item.id).where(Item.procedure_id.in_(procedure_ids))
        session.execute(update(Stimulus).where(Stimulus.item_id.in_(items)).values(path=None))


def forget_draws(session: Session, procedure_ids: Collection[int]) -> None:
    """Retire all items of these procedures, so that they are drawn or listed anew."""
    if procedure_ids:
        _forget_stimuli(session, procedure_ids)
        items = update(Item).where(Item.procedure_id.in_(procedure_ids))
        session.execute(items.values(status=ItemStatus.OUTDATED))
        session.execute(delete(Draw).where(Draw.procedure_id.in_(procedure_ids)))
