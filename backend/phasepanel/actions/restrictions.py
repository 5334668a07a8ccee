"""Lifting restrictions: the only way in which something hidden comes back."""

from collections.abc import Collection

from sqlalchemy import select

from phasepanel.accounts import events
from phasepanel.actions.change import Caller, Change, changing
from phasepanel.analysis.restrictions import RestrictionRow, list_restrictions
from phasepanel.annotations.written import timeline_from
from phasepanel.errors import Code, NotFoundError, UserError
from phasepanel.jobs.models import Job
from phasepanel.procedures.service import find_procedure, was_shown
from phasepanel.procedures.timelines import stretches, vocabulary_of, written_spans
from phasepanel.restrictions import record
from phasepanel.restrictions.kinds import ExcludedStretch, Hidden, Masked
from phasepanel.restrictions.models import Restriction


def lift_restrictions(caller: Caller, public_ids: Collection[str]) -> list[Job]:
    """Lift all of these, or none. Returns the jobs that cut stimuli again."""
    with changing(caller) as change:
        lift_in(change, public_ids)
    return change.jobs


def lift_in(change: Change, public_ids: Collection[str]) -> None:
    """The step that every action which lifts something shares."""
    if not public_ids:
        return
    session, study = change.session, change.study
    rows = {row.id: row for row in list_restrictions(session, study=study)}
    for public_id in dict.fromkeys(public_ids):
        if (row := rows.get(public_id)) is None:
            message = f"The study has no restriction {public_id!r} in force."
            raise NotFoundError(message, Code.NO_SUCH_RESTRICTION, slug=study.slug)
        stored = session.scalars(select(Restriction).filter_by(public_id=public_id)).one()
        hidden = record.hidden_by(stored)
        _require_liftable(change, row, hidden)
        # Two installations may each have put the same thing on record, before a restore.
        twins = record.about(session, study.key, stored.subject, type(hidden))
        record.lift(session, [one for one in twins if record.hidden_by(one) == hidden])
        what = f"{row.description} in {row.procedure}" if row.procedure else row.description
        is_amendment = isinstance(hidden, Masked) and was_shown(
            session, study=study, name=row.procedure
        )
        event = events.MaskLifted if is_amendment else events.RestrictionLifted
        change.record(event(restriction=public_id, what=what))


def _require_liftable(change: Change, row: RestrictionRow, hidden: Hidden) -> None:
    if not row.can_lift:
        why = (
            f"a live participant has been given {row.procedure}" if row.procedure else "it is final"
        )
        raise UserError(f"“{row.description}” cannot be lifted: {why}.")
    if isinstance(hidden, ExcludedStretch) and row.procedure:
        procedure = find_procedure(change.session, study=change.study, name=row.procedure)
        written = written_spans(procedure) if procedure else None
        vocabulary = vocabulary_of(change.study.definition)
        marked = stretches(timeline_from(written, vocabulary)) if written else ()
        if (hidden.start_s, hidden.end_s) in [(one.start_s, one.end_s) for one in marked]:
            raise UserError(
                f"“{row.description}” cannot be lifted while the annotations of {row.procedure} "
                "still exclude that time. Correct and import them first."
            )
