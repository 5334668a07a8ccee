"""Cropping and masking. Old stimuli go at once, and the jobs that are returned cut new ones."""

from collections.abc import Sequence
from dataclasses import asdict, astuple

from phasepanel.accounts import events
from phasepanel.actions.change import Caller, Change, changing
from phasepanel.actions.restrictions import lift_in
from phasepanel.errors import UserError
from phasepanel.items.screening.states import end_carrying_over
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import get_procedure, recording_of, require_unshown, was_shown
from phasepanel.restrictions.kinds import Masked
from phasepanel.restrictions.record import about
from phasepanel.video.recording import WHOLE, Rect


def set_crop(caller: Caller, name: str, crop: Rect | None) -> list[Job]:
    with changing(caller, procedures=[name]) as change:
        _crop(change, get_procedure(change.session, study=change.study, name=name), crop)
    return change.jobs


def add_masks(
    caller: Caller,
    name: str,
    masks: Sequence[Rect],
    *,
    all_procedures: bool = False,
    reason: str | None = None,
) -> list[Job]:
    """Mask this procedure, or all. With a `reason` it is an amendment, which a shown one needs."""
    with changing(caller, procedures=None if all_procedures else [name]) as change:
        procedure = get_procedure(change.session, study=change.study, name=name)
        mask_in(change, None if all_procedures else procedure, masks, reason)
    return change.jobs


def lift_own_masks(caller: Caller, name: str) -> list[Job]:
    """Take off all of the procedure's own masks. The study's stay."""
    with changing(caller, procedures=[name]) as change:
        session, study = change.session, change.study
        require_unshown(get_procedure(session, study=study, name=name), "masks")
        lift_in(
            change, [one.public_id for one in about(session, study.key, study.key_of(name), Masked)]
        )
    return change.jobs


def set_picture(
    caller: Caller,
    name: str,
    *,
    crop: Rect | None,
    masks: Sequence[Rect],
    lift: Sequence[str],
    all_procedures: bool,
) -> list[Job]:
    """Set the crop, add masks and lift the restrictions named, all at once. Other masks stay."""
    with changing(caller, procedures=None if all_procedures or lift else [name]) as change:
        procedure = get_procedure(change.session, study=change.study, name=name)
        _crop(change, procedure, crop)
        lift_in(change, lift)
        mask_in(change, None if all_procedures else procedure, masks, reason=None)
    return change.jobs


def _crop(change: Change, procedure: Procedure, crop: Rect | None) -> None:
    require_unshown(procedure, "crop")
    definition = change.study.definition
    before = recording_of(procedure, definition).crop
    if (crop or WHOLE) == (before or WHOLE):
        crop = before
    else:
        end_carrying_over(change.session, [procedure.id])
        change.record(events.CropSet(procedure=procedure.name))
    procedure.crop = list(astuple(crop)) if crop else None
    procedure.crop_eye = definition.picture.eye


def mask_in(
    change: Change, procedure: Procedure | None, masks: Sequence[Rect], reason: str | None
) -> None:
    """Put masks on record for one procedure, or with None for all, and audit it."""
    if not masks:
        return
    study, where = change.study, procedure.name if procedure else "all procedures"
    if reason is not None:
        change.record(events.MasksAmended(where=where, reason=reason))
    elif procedure is None and was_shown(change.session, study=study):
        raise UserError(
            "Live participants have seen some procedures, so a mask on all is an amendment and "
            "needs a reason. Add it on the page of one that was shown."
        )
    else:
        if procedure:
            require_unshown(procedure, "masks")
        change.record(events.MasksAdded(where=where))
    subject = study.key_of(procedure.name if procedure else None)
    change.restrict(subject, *(Masked(**asdict(mask)) for mask in masks))
