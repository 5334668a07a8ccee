"""Deriving the state of each flag, and from that whether each item may go to participants."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from phasepanel.items.models import (
    CLEARED,
    Clearance,
    Flag,
    FlagState,
    Item,
    ItemStatus,
    Screening,
    SignOff,
)
from phasepanel.items.screening.pictures import Picture, covers
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import timeline_of
from phasepanel.restrictions.kinds import Masked
from phasepanel.restrictions.models import Restriction
from phasepanel.restrictions.record import in_force
from phasepanel.studies.models import Study
from phasepanel.timeline import LEFT_OUT
from phasepanel.video.recording import Rect


def update_states(session: Session, *, study: Study, procedures: Sequence[Procedure]) -> None:
    """Call it under the study's lock, after a change to items, pictures, flags or decisions."""
    ids = [procedure.id for procedure in procedures]
    items, flags, sign_offs = defaultdict(list), defaultdict(list), defaultdict(list)
    in_use = select(Item.procedure_id, Item.id, Item.second, Item.clearance)
    for item in session.execute(
        in_use.where(Item.procedure_id.in_(ids), Item.status == ItemStatus.ACTIVE)
    ):
        items[item.procedure_id].append(item)
    for flag in session.scalars(select(Flag).where(Flag.procedure_id.in_(ids))):
        flags[flag.procedure_id].append(flag)
    for sign_off in session.scalars(select(SignOff).where(SignOff.procedure_id.in_(ids))):
        sign_offs[sign_off.procedure_id].append(sign_off)
    screenings = select(Screening.procedure_id, Screening.key)
    screened = {*map(tuple, session.execute(screenings.where(Screening.procedure_id.in_(ids))))}
    masks = set(
        session.scalars(in_force(study.key, Masked).with_only_columns(Restriction.public_id))
    )

    changed: dict[Clearance, list[int]] = defaultdict(list)
    for procedure in procedures:
        picture, own = Picture.of(procedure, study.definition), items[procedure.id]
        seconds = {item.second for item in own}
        for flag in flags[procedure.id]:
            flag.state = _state(flag, procedure, picture, seconds, masks)
        flagged = {flag.second for flag in flags[procedure.id] if flag.state == FlagState.OPEN}
        signed_off = _signed_off(sign_offs[procedure.id], picture)
        for item in own:
            if (procedure.id, picture.key_at(item.second)) in screened:
                clearance = Clearance.SCREENED
            else:
                is_signed = item.second in signed_off
                clearance = Clearance.SIGNED_OFF if is_signed else Clearance.UNSCREENED
            if clearance in CLEARED and item.second in flagged:
                clearance = Clearance.FLAGGED
            if clearance != item.clearance:
                changed[clearance].append(item.id)
    for clearance, item_ids in changed.items():
        # Written out, since a whole study's ids are more than a statement may have as parameters.
        those = update(Item).where(Item.id.in_(bindparam("ids", item_ids, literal_execute=True)))
        those = those.values(carried_over=False) if clearance in CLEARED else those
        session.execute(
            those.values(clearance=clearance), execution_options={"synchronize_session": "fetch"}
        )


def end_carrying_over(session: Session, procedure_ids: Collection[int]) -> None:
    """Call it when pictures may show more than their readers had before screening came in."""
    items = update(Item).where(Item.procedure_id.in_(procedure_ids), Item.carried_over)
    session.execute(items.values(carried_over=False))


def screen_again(session: Session, *, flag: Flag, picture: Picture) -> None:
    """Forget that the flag's item was screened with this picture, before `update_states`.

    While the flag was open, it stood for whatever the detectors found in its place.
    """
    key = picture.key_at(flag.second)
    session.execute(delete(Screening).filter_by(procedure_id=flag.procedure_id, key=key))


def _state(
    flag: Flag,
    procedure: Procedure,
    picture: Picture,
    seconds: Collection[int],
    masks: Collection[str],
) -> FlagState:
    """`seconds` are those of the items in use, and `masks` the ids of the masks in force."""
    if not picture.shows_no_more_than(flag.view, flag.masks):
        return FlagState.GONE
    if flag.second not in seconds:
        is_left_out = any(
            span.label == LEFT_OUT and span.start_s <= flag.end_s and flag.start_s < span.end_s
            for span in timeline_of(procedure).excluded
        )
        return FlagState.LEFT_OUT if is_left_out else FlagState.GONE
    if flag.end_s < flag.second - picture.length_s:
        return FlagState.GONE
    if flag.restriction in masks or (
        flag.rectangle
        and any(covers(mask, Rect(*flag.rectangle)) for mask in picture.recording.masks)
    ):
        return FlagState.MASKED
    if flag.fine_with is not None and picture.shows_no_more_than(flag.view, flag.fine_with):
        return FlagState.FINE
    return FlagState.OPEN


def _signed_off(sign_offs: Sequence[SignOff], picture: Picture) -> set[int]:
    """The seconds at which a researcher has seen all that the picture now shows."""
    return {
        second
        for one in sign_offs
        if one.length_s >= picture.length_s and picture.shows_no_more_than(one.view, one.masks)
        for second in one.seconds
    }
