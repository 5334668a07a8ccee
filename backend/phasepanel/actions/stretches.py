"""Leaving a stretch of a procedure out, without editing its annotations."""

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.errors import Code, UserError
from phasepanel.items.models import Draw
from phasepanel.items.screening.requests import enqueue_screening, uses_detectors
from phasepanel.items.service import enqueue_preparation
from phasepanel.jobs.models import Job
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import get_procedure, recording_of
from phasepanel.restrictions.kinds import ExcludedStretch
from phasepanel.timeline import LEFT_OUT


def leave_out(
    caller: Caller, name: str, *, start_s: float, end_s: float, reason: str | None = None
) -> list[Job]:
    """No item shows the stretch from now on, and no model learns from it.

    Items that showed it are replaced by the jobs that are returned. Once a live participant has
    been given the procedure they are withdrawn instead: an amendment, which needs a `reason`.
    """
    with changing(caller, procedures=NO_PROCEDURE) as change:
        procedure = get_procedure(change.session, study=change.study, name=name)
        leave_out_in(change, procedure, start_s, end_s, reason)
    return change.jobs


def leave_out_in(
    change: Change, procedure: Procedure, start_s: float, end_s: float, reason: str | None
) -> ExcludedStretch:
    """The step that every action which leaves a stretch out shares."""
    name, seconds = procedure.name, recording_of(procedure, change.study.definition).seconds
    if not 0 <= start_s < end_s <= seconds:
        raise UserError(
            f"A stretch must end after it starts, and lie within the {seconds:,} s of {name}."
        )
    if not procedure.shown:
        change.record(events.StretchLeftOut(procedure=name, start_s=start_s, end_s=end_s))
    elif reason:
        amendment = events.StretchAmended(
            procedure=name, start_s=start_s, end_s=end_s, reason=reason
        )
        change.record(amendment)
    else:
        raise UserError(
            f"A live participant has been given {name}, so leaving a stretch out withdraws the "
            "items that show it, for good. That is an amendment, and needs a reason.",
            Code.NEEDS_REASON,
        )
    stretch = ExcludedStretch(LEFT_OUT, float(start_s), float(end_s))
    change.restrict(change.study.key_of(name), stretch)
    reconcile_and_prepare(change, procedure)
    return stretch


def reconcile_and_prepare(change: Change, procedure: Procedure) -> None:
    """Reconcile, and if that discards the procedure's draw, ask for the next one at once."""
    session, study = change.session, change.study
    had_draw = session.get(Draw, procedure.id) is not None
    change.reconcile([procedure.name])
    if had_draw and session.get(Draw, procedure.id) is None:
        change.jobs.append(enqueue_preparation(session, study=study, procedure=procedure))
        if uses_detectors(session, study=study):
            change.jobs += enqueue_screening(session, study=study)
