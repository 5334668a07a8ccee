"""Deciding on the flags that screening raised: fine, mask or leave out, and taking that back."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.actions.pictures import mask_in
from phasepanel.actions.restrictions import lift_in
from phasepanel.actions.stretches import leave_out_in, reconcile_and_prepare
from phasepanel.errors import Code, ConflictError, UserError
from phasepanel.items.models import Flag, FlagState
from phasepanel.items.screening.flags import flags_of, get_flags, proposed_stretch
from phasepanel.items.screening.pictures import Picture, covers, shared
from phasepanel.items.screening.requests import enqueue_screening
from phasepanel.items.screening.states import screen_again, update_states
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import was_shown
from phasepanel.restrictions.kinds import Hidden, Masked
from phasepanel.restrictions.models import Restriction
from phasepanel.restrictions.record import about, hidden_by, in_force
from phasepanel.video.recording import Rect


def accept(caller: Caller, public_ids: Sequence[str], *, picture: str | None = None) -> int:
    """Find these flags fine: all of them, or none. Returns how many were open.

    With `picture`, the one that their list named, they are refused if it has changed since.
    """
    with changing(caller, procedures=NO_PROCEDURE) as change:
        return _accept(change, _undecided(change, public_ids), picture=picture, in_bulk=False)


def accept_all(caller: Caller) -> int:
    """Find every open flag fine. The audit log and the report say that they went all at once."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        flags = change.session.scalars(flags_of(change.study).order_by(Flag.id)).all()
        return _accept(change, flags, picture=None, in_bulk=True)


def mask(
    caller: Caller,
    public_ids: Sequence[str],
    *,
    rectangle: Rect | None = None,
    all_procedures: bool = False,
    reason: str | None = None,
) -> list[Job]:
    """Put a mask on the flags' procedure, or on all. It settles every flag whose text it covers.

    Without `rectangle`, each flag gets the one that it proposes. The jobs cut and screen again.
    """
    with changing(caller, procedures=NO_PROCEDURE) as change:
        for flag in _undecided(change, public_ids):
            # An earlier flag's mask may have settled it.
            if flag.state != FlagState.MASKED:
                _mask(change, flag, rectangle, all_procedures=all_procedures, reason=reason)
        if not change.jobs:  # The mask was there already, so nothing is cut.
            change.jobs += enqueue_screening(change.session, study=change.study)
    return change.jobs


def leave_out(
    caller: Caller,
    public_ids: Sequence[str],
    *,
    stretch_s: tuple[float, float] | None = None,
    reason: str | None = None,
) -> list[Job]:
    """Leave out the stretch that each flag proposes, or the given one, which must meet theirs."""
    # Replacing items is what was asked for, so nobody need be asked again.
    with changing(replace(caller, keeps_items=False), procedures=NO_PROCEDURE) as change:
        for flag in _undecided(change, public_ids):
            procedure = change.session.get_one(Procedure, flag.procedure_id)
            proposed = proposed_stretch(flag, Picture.of(procedure, change.study.definition))
            start_s, end_s = stretch_s or proposed
            if end_s <= flag.start_s or flag.end_s < start_s:
                raise UserError(
                    f"That stretch misses the flag, which is from {flag.start_s:.1f} to "
                    f"{flag.end_s:.1f} s."
                )
            stretch = leave_out_in(change, procedure, start_s, end_s, reason)
            flag.restriction = _id_of(change, procedure.name, stretch)
            change.record(events.FlagLeftOut(flag=flag.public_id, procedure=procedure.name))
    return change.jobs


def reopen(caller: Caller, public_ids: Sequence[str], *, only_fine: bool = False) -> list[Job]:
    """Take back what was decided on these flags. That lifts the mask or stretch made for them.

    With `only_fine`, it is refused if someone has masked one or left it out meanwhile.
    """
    with changing(replace(caller, keeps_items=False), procedures=NO_PROCEDURE) as change:
        session, study = change.session, change.study
        if only_fine:
            _undecided(change, public_ids)
        flags = get_flags(session, study=study, public_ids=public_ids)
        standing = in_force(study.key).with_only_columns(Restriction.public_id)
        theirs = Restriction.public_id.in_([flag.restriction for flag in flags])
        lifted = session.scalars(standing.where(theirs)).all()
        lift_in(change, lifted)
        for flag in flags:
            flag.fine_with, flag.in_bulk, flag.restriction = None, False, None
        for procedure, own in _by_procedure(change, flags).items():
            change.record(events.FlagsReopened(procedure=procedure.name, flags=_ids(own)))
            reconcile_and_prepare(change, procedure)
        if lifted:  # A mask may have been on all procedures.
            change.reconcile()
        if all(flag.state in (FlagState.MASKED, FlagState.LEFT_OUT) for flag in flags):
            raise UserError(
                "A mask or a stretch that was made for something else hides this. Lift that "
                "restriction to bring it back."
            )
    return change.jobs


def _undecided(change: Change, public_ids: Sequence[str]) -> list[Flag]:
    """These flags, which must be open or at most found fine: hiding goes before showing."""
    flags = get_flags(change.session, study=change.study, public_ids=public_ids)
    for flag in flags:
        if flag.state not in (FlagState.OPEN, FlagState.FINE):
            since = {FlagState.MASKED: "been masked", FlagState.LEFT_OUT: "been left out"}
            raise ConflictError(
                f"The flag {flag.public_id} has {since.get(flag.state, 'lost its picture')} "
                "meanwhile. Nothing was changed."
            )
    return flags


def _accept(change: Change, flags: Sequence[Flag], *, picture: str | None, in_bulk: bool) -> int:
    waiting = [flag for flag in flags if flag.state == FlagState.OPEN]
    by_procedure = _by_procedure(change, waiting)
    for procedure, own in by_procedure.items():
        now = Picture.of(procedure, change.study.definition)
        if picture not in (None, now.key):
            raise ConflictError(
                f"The picture of {procedure.name} has changed since it was shown. Look again."
            )
        for flag in own:
            flag.fine_with, flag.in_bulk = now.masks, in_bulk
        event = events.AllFlagsAccepted if in_bulk else events.FlagsAccepted
        change.record(event(procedure=procedure.name, flags=_ids(own)))
    update_states(change.session, study=change.study, procedures=list(by_procedure))
    return len(waiting)


def _mask(
    change: Change, flag: Flag, rectangle: Rect | None, *, all_procedures: bool, reason: str | None
) -> None:
    session, study = change.session, change.study
    procedure = session.get_one(Procedure, flag.procedure_id)
    name = None if all_procedures else procedure.name
    proposed = Rect(*flag.rectangle) if flag.rectangle else None
    if (rectangle := rectangle or proposed) is None:
        raise UserError("A scene has no rectangle to mask. Give one, or leave its stretch out.")
    if proposed and not shared(rectangle, proposed):
        raise UserError("That mask misses the text that was flagged.")
    masks = Picture.of(procedure, study.definition).recording.masks
    if rectangle not in masks and any(covers(mask, rectangle) for mask in masks):
        raise UserError("That part of the picture is masked already.")
    is_amendment = was_shown(session, study=study, name=name)
    if is_amendment and not reason:
        raise UserError(
            "Live participants have seen this picture, so a mask is an amendment and needs a "
            "reason.",
            Code.NEEDS_REASON,
        )
    if rectangle not in masks:
        mask_in(change, procedure if name else None, [rectangle], reason if is_amendment else None)
    flag.restriction = _id_of(change, name, Masked(**asdict(rectangle)))
    change.record(events.FlagMasked(flag=flag.public_id, procedure=procedure.name))
    change.reconcile([name] if name else None)
    if not (proposed and covers(rectangle, proposed)):
        # Something may stick out, also if this very picture has been screened before.
        screen_again(session, flag=flag, picture=Picture.of(procedure, study.definition))
        update_states(session, study=study, procedures=[procedure])


def _id_of(change: Change, procedure: str | None, hidden: Hidden) -> str | None:
    """The id of the restriction that hides this in the procedure, or with None in all."""
    found = about(change.session, change.study.key, change.study.key_of(procedure), type(hidden))
    return next((one.public_id for one in found if hidden_by(one) == hidden), None)


def _by_procedure(change: Change, flags: Sequence[Flag]) -> dict[Procedure, list[Flag]]:
    found: dict[Procedure, list[Flag]] = {}
    for flag in flags:
        found.setdefault(change.session.get_one(Procedure, flag.procedure_id), []).append(flag)
    return found


def _ids(flags: Sequence[Flag]) -> list[str]:
    return [flag.public_id for flag in flags]
