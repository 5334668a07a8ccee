"""Screening a study's stimuli, by the detectors or by eye."""

from collections.abc import Sequence

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, changing
from phasepanel.errors import ConflictError
from phasepanel.items.screening.by_eye import record_sign_off, unscreened_pictures
from phasepanel.items.screening.requests import enqueue_screening
from phasepanel.items.screening.states import update_states
from phasepanel.jobs.models import Job
from phasepanel.procedures.service import get_procedure, list_procedures


def screen(caller: Caller) -> list[Job]:
    """The job that screens what is left, once it is cut. The list is empty if nothing is left."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        session, study = change.session, change.study
        # A later release may have better detectors.
        update_states(session, study=study, procedures=list_procedures(session, study=study))
        if jobs := enqueue_screening(session, study=study):
            change.record(events.ScreeningRequested())
    return jobs


def sign_off(caller: Caller, names: Sequence[str], *, pictures: str | None = None) -> int:
    """Record that the caller has looked at these procedures' unscreened stimuli and found nobody.

    Flags stay open. With `pictures`, the key that `unscreened_pictures` gave when they began to
    look, nothing newer is signed off unseen. Returns the number of items.
    """
    count = 0
    with changing(caller, procedures=NO_PROCEDURE) as change:
        session, study = change.session, change.study
        for name in dict.fromkeys(names):
            procedure = get_procedure(session, study=study, name=name)
            unscreened = unscreened_pictures(session, study=study, procedure=procedure)
            if pictures not in (None, unscreened.key):
                raise ConflictError(
                    f"The pictures of {name} have changed since you began. Reload, and look again."
                )
            if unscreened.items:
                record_sign_off(session, study=study, procedure=procedure, seen=unscreened)
                change.record(events.SignedOff(procedure=name, items=len(unscreened.items)))
                count += len(unscreened.items)
    return count
