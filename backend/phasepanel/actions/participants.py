"""Excluding and withdrawing participants, and researchers' previews."""

from collections.abc import Mapping

from sqlalchemy import select

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.db.store import Store
from phasepanel.errors import NotFoundError, UserError
from phasepanel.restrictions.kinds import ExcludedParticipant, WithdrawnParticipant
from phasepanel.restrictions.record import about, lift
from phasepanel.survey import previews, service
from phasepanel.survey.codes import code_from, is_ticket, new_ticket
from phasepanel.survey.models import Participant, ParticipantStatus


def exclude_participant(caller: Caller, public_id: str, *, reason: str) -> None:
    """Take a participant out of the analysis, end their video and free their seat."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        participant = _participant(change, public_id)
        if participant.status == ParticipantStatus.WITHDRAWN:
            raise UserError("This participant has withdrawn, so there is nothing to exclude.")
        participant.excluded_reason = reason
        change.restrict(public_id, ExcludedParticipant())
        change.record(events.ParticipantExcluded(participant=public_id, reason=reason))


def include_participant(caller: Caller, public_id: str) -> None:
    """Take back an exclusion. If their seat was refilled meanwhile, they are a further reader."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        _participant(change, public_id)
        lift(
            change.session, about(change.session, change.study.key, public_id, ExcludedParticipant)
        )
        change.record(events.ParticipantIncluded(participant=public_id))


def withdraw_participant(store: Store, participant: Participant) -> None:
    """Delete all that a participant gave, at their own wish. It leaves no audit event."""
    with changing(Caller(store, participant.study_id), procedures=NO_PROCEDURE) as change:
        change.restrict(participant.public_id, WithdrawnParticipant())


def start_preview(
    caller: Caller,
    *,
    ticket: str = "",
    profile: Mapping[str, str] | None = None,
    procedure: str = "",
    language: str = "",
) -> str:
    """Take a researcher into the survey as a pilot participant. Returns their private code.

    The code follows from the consent form's ticket, so a second click starts no second preview.
    """
    assert caller.researcher, "a preview belongs to a researcher"
    code = code_from(ticket if is_ticket(ticket) else new_ticket())
    with changing(caller, procedures=NO_PROCEDURE) as change:
        if service.find_participant(change.session, study=change.study, code=code) is None:
            change.record(events.PreviewStarted())
            previews.start_preview(
                change.session,
                study=change.study,
                researcher_id=caller.researcher.id,
                code=code,
                profile=profile or {},
                procedure=procedure,
                language=language,
            )
    return code


def _participant(change: Change, public_id: str) -> Participant:
    named = select(Participant).filter_by(study_id=change.study.id, public_id=public_id)
    if participant := change.session.scalar(named):
        return participant
    raise NotFoundError(f"The study has no participant {public_id!r}.")
