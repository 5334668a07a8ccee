"""Signing a procedure's stimuli off by eye, where the detectors cannot run."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.hashing import digest
from phasepanel.items.models import Item, ItemStatus, SignOff
from phasepanel.items.screening.gate import AWAITS_SCREENING
from phasepanel.items.screening.pictures import Picture
from phasepanel.items.screening.states import update_states
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study


@dataclass(frozen=True)
class Unscreened:
    """What a researcher must look at to sign a procedure off."""

    picture: Picture
    # The public id of the item at each second.
    items: dict[int, str]

    @property
    def key(self) -> str:
        return digest(self.picture.key, list(self.items))


def unscreened_pictures(session: Session, *, study: Study, procedure: Procedure) -> Unscreened:
    items = select(Item.second, Item.public_id).where(AWAITS_SCREENING).order_by(Item.second)
    own = items.filter_by(procedure_id=procedure.id, status=ItemStatus.ACTIVE)
    return Unscreened(Picture.of(procedure, study.definition), dict(session.execute(own).all()))


def record_sign_off(
    session: Session, *, study: Study, procedure: Procedure, seen: Unscreened
) -> None:
    session.add(
        SignOff(
            procedure_id=procedure.id,
            seconds=list(seen.items),
            view=seen.picture.view,
            masks=seen.picture.masks,
            length_s=seen.picture.length_s,
        )
    )
    update_states(session, study=study, procedures=[procedure])
