"""Piloting, opening, pausing and closing a study, and replacing its link."""

from phasepanel.accounts import events
from phasepanel.actions.change import NO_PROCEDURE, Caller, Change, changing
from phasepanel.errors import Code, UserError
from phasepanel.hashing import digest
from phasepanel.items.screening.gate import require_cleared
from phasepanel.restrictions.kinds import ClosedStudy, OldLink
from phasepanel.runs.labels import run_label
from phasepanel.studies import service
from phasepanel.studies.links import end_previews, shared_links
from phasepanel.studies.models import Link, Study, StudyStatus
from phasepanel.survey.downtime import note_resumed
from phasepanel.survey.service import check_design, release_outdated
from phasepanel.survey.suggestions import suggesting_runs

_SHOWING = (StudyStatus.PILOT, StudyStatus.OPEN)


def set_status(
    caller: Caller,
    status: StudyStatus,
    *,
    consent_checked: bool = False,
    de_identified: bool = False,
) -> Study:
    """Move the study on. Showing video to others needs the caller's two confirmations.

    It also needs every stimulus to be screened, with no flag open. No confirmation replaces that.
    """
    with changing(caller, procedures=NO_PROCEDURE) as change:
        study, was = change.study, change.study.status
        if status != was:
            _move(change, status)
        if status in _SHOWING:
            require_cleared(change.session, study=study)
            if de_identified:
                change.record(events.DeIdentificationConfirmed())
        if consent_checked and not study.consent_confirmed:
            study.consent_confirmed = True
            change.record(events.ConsentConfirmed())
        is_first_showing = status in _SHOWING and was not in (status, StudyStatus.PAUSED)
        if is_first_showing and not de_identified:
            message = "Confirm that the video shows nothing that identifies anyone."
            raise UserError(message, Code.NOT_CONFIRMED)
        if status == StudyStatus.OPEN and not study.consent_confirmed:
            raise UserError(
                "Confirm that the consent text is the approved one.", Code.NOT_CONFIRMED
            )
    return study


def replace_links(caller: Caller) -> Study:
    """Old links stop admitting people, and previews end. Participants who have started go on."""
    with changing(caller, procedures=NO_PROCEDURE) as change:
        for link in shared_links(change.study).values():
            change.restrict(digest(link.code), OldLink())
        end_previews(change.session, Link.study_id == change.study.id)
        change.record(events.LinkReplaced())
    return change.study


def _move(change: Change, status: StudyStatus) -> None:
    session, study = change.session, change.study
    protocol_hash = study.protocol_hash
    if study.status == StudyStatus.PAUSED and status == StudyStatus.OPEN:
        note_resumed(session, study=study)
    service.set_status(study=study, status=status)
    if study.protocol_hash != protocol_hash:  # It took up a later release's wording.
        release_outdated(session, study=study)
    # Those who are part-way must be able to finish, even if nobody new can be given a procedure.
    admits_first = status in _SHOWING and not study.frozen_at
    if admits_first and (problems := check_design(session, study=study)):
        raise UserError("\n".join(problems))
    if status == StudyStatus.OPEN and not study.suggesting_runs:
        _fix_suggestions(change)
    if status == StudyStatus.CLOSED:
        change.restrict(study.key, ClosedStudy())
    change.record(events.StatusSet(status=status))


def _fix_suggestions(change: Change) -> None:
    """From now on, assisted conditions show the answers of the runs that speak for them now."""
    runs = suggesting_runs(change.session, study=change.study)
    change.study.suggesting_runs = {name: run.public_id for name, run in runs.items()} or None
    for name, run in runs.items():
        label = run_label(change.session, run=run)
        change.record(events.SuggestionsFixed(condition=name, run=label, run_id=run.public_id))
