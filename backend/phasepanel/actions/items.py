"""Redrawing, withdrawing and correcting single items."""

from collections.abc import Sequence
from typing import NamedTuple

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.errors import UserError
from phasepanel.items.models import Item, ItemStatus
from phasepanel.items.review import get_item
from phasepanel.items.service import enqueue_preparation, items_of, with_withdrawn_items
from phasepanel.items.updating import replacement_for
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure
from phasepanel.restrictions.kinds import RejectedSecond, WithdrawnItem


class Redrawn(NamedTuple):
    """An item, its replacement, and the job that cuts that. Until then the procedure is out."""

    old: Item
    new: Item
    job: Job


def redraw_items(caller: Caller, public_ids: Sequence[str]) -> list[Redrawn]:
    """Replace each item by another second of its phase. Its own second is never drawn again."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        return [_redraw(change, public_id) for public_id in dict.fromkeys(public_ids)]


def withdraw_item(caller: Caller, public_id: str, *, reason: str) -> None:
    """An amendment: it is served no more, and leaves the analysis for people and models alike."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        item, procedure = _in_use(change, public_id)
        change.restrict(change.study.key_of(procedure.name), WithdrawnItem(item.second))
        change.record(events.ItemWithdrawn(item=public_id, reason=reason))
        change.reconcile([procedure.name])


def correct_label(caller: Caller, public_id: str, *, phase: str, reason: str) -> None:
    """An amendment. The main analysis keeps the old label; a sensitivity analysis takes the new."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        item, procedure = _in_use(change, public_id)
        if phase not in change.study.definition.phase_names:
            raise UserError(f"The study has no phase {phase!r}.")
        if not procedure.shown and procedure.listed is not None:
            raise UserError(
                "No live participant has been given this item. Correct its reference in your "
                "table of items, and add that again."
            )
        if not procedure.shown:
            raise UserError(
                "No live participant has been given this item. Correct the annotation file and "
                "import it again, so that the models learn the right label too."
            )
        if phase == (item.corrected_phase or item.phase):
            raise UserError(f"The item's label is {phase} already. Choose another phase.")
        item.corrected_phase = None if phase == item.phase else phase
        change.record(events.LabelCorrected(item=public_id, phase=phase, reason=reason))


def _in_use(change: Change, public_id: str) -> tuple[Item, Procedure]:
    item = get_item(change.session, study=change.study, public_id=public_id)
    if item.status != ItemStatus.ACTIVE:
        raise UserError(f"The item {public_id} is {item.status} and no longer in use.")
    return item, change.session.get_one(Procedure, item.procedure_id)


def _redraw(change: Change, public_id: str) -> Redrawn:
    session, study = change.session, change.study
    item, procedure = _in_use(change, public_id)
    if procedure.shown or procedure.id in with_withdrawn_items(session, study=study):
        raise UserError(
            f"Items of {procedure.name} were shown to a live participant or withdrawn, so they "
            "cannot be redrawn. Withdraw the item if it must not be used."
        )
    if procedure.listed is not None:
        raise UserError(
            "This item is on the study's own list, so it is not redrawn. Take it off the list, "
            "and add another second if you like."
        )
    if replacement_for(session, study=study, procedure=procedure, item=item) is None:
        raise UserError(
            f"{item.phase} in {procedure.name} has no other eligible second at least "
            f"{study.definition.sampling.spacing_s} s from the other items. Keep the item, or "
            "leave the bad stretch out."
        )
    change.restrict(study.key_of(procedure.name), RejectedSecond(item.second))
    change.record(events.ItemRedrawn(item=public_id))
    change.reconcile([procedure.name])
    newest = max(items_of(session, procedure_id=procedure.id), key=lambda one: one.id)
    return Redrawn(item, newest, enqueue_preparation(session, study=study, procedure=procedure))
