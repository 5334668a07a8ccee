"""Making a study's rows obey the record of restrictions.

An action only writes to that record, and a restore only adds what the backup lacks of it. Both
then come here, so a restriction has the same effect however it arrives. Nothing hidden comes back
unless the record says that it was lifted. Items are dealt with in `items.updating`.
"""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import TypeVar

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from phasepanel.accounts import members
from phasepanel.accounts.models import Researcher, StudyRole
from phasepanel.annotations.spans import OVERLAP
from phasepanel.db.base import utcnow
from phasepanel.hashing import digest
from phasepanel.items.models import Item, Stimulus
from phasepanel.items.screening.states import end_carrying_over
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.service import timeline_of
from phasepanel.procedures.timelines import set_timeline, stretches
from phasepanel.restrictions import kinds
from phasepanel.restrictions.record import by_subject, subjects
from phasepanel.studies.definition.picture import Mask
from phasepanel.studies.links import add_missing_links, end_previews, shared_links
from phasepanel.studies.models import Link, Study, StudyStatus
from phasepanel.survey import seats
from phasepanel.survey.models import Assignment, Participant, ParticipantStatus, Question
from phasepanel.survey.service import withdraw
from phasepanel.timeline import Span

T = TypeVar("T")

RESTORED_EXCLUSION = "Excluded after the backup that was restored"


def enforce_on_people(session: Session, *, study: Study) -> None:
    """Withdrawn and excluded participants, removed members, old links, and closing."""
    _participants(session, study)
    _members(session, study)
    old = set(session.scalars(subjects(study.key, kinds.OldLink)))
    for link in shared_links(study).values():
        if digest(link.code) in old:
            link.revoked_at = utcnow()
    add_missing_links(study)
    if study.status != StudyStatus.CLOSED and session.scalar(
        subjects(study.key, kinds.ClosedStudy)
    ):
        study.status, study.status_changed_at = StudyStatus.CLOSED, utcnow()


def enforce_on_pictures(session: Session, *, study: Study, procedures: Sequence[Procedure]) -> None:
    """Masks and excluded stretches."""
    masks, unmasked = (
        by_subject(session, study.key, kinds.Masked, lifted=x) for x in (False, True)
    )
    excluded, included = (
        by_subject(session, study.key, kinds.ExcludedStretch, lifted=x) for x in (False, True)
    )
    held = [kinds.Masked(**dict(mask)) for mask in study.definition.picture.masks]
    wanted = _wanted(held, masks[study.key], unmasked[study.key])
    if wanted != held:
        study.definition = study.definition.with_masks(Mask(**vars(mask)) for mask in wanted)
    all_show_more, showing_more = not set(held) <= set(wanted), []
    for procedure in procedures:
        key = study.key_of(procedure.name)
        held = [kinds.Masked(*mask) for mask in procedure.masks]
        wanted = _wanted(held, masks[key], unmasked[key])
        if wanted != held:
            procedure.masks = [list(astuple(mask)) for mask in wanted]
        if all_show_more or not set(held) <= set(wanted):
            showing_more.append(procedure.id)
        if excluded[key] or included[key]:
            _exclude(session, study, procedure, excluded[key], included[key])
    if showing_more:
        end_carrying_over(session, showing_more)


def remove_procedures(session: Session, *, study: Study) -> None:
    """Delete those that are on record as removed, with the participants who met them.

    A restore can bring back live answers on one. It then stays, and counts as withdrawn.
    """
    if removed := set(session.scalars(subjects(study.key, kinds.RemovedProcedure))):
        names = select(Procedure.id, Procedure.name).filter_by(study_id=study.id, shown=False)
        for procedure_id, name in session.execute(names).all():
            if study.key_of(name) in removed:
                session.execute(delete(Participant).where(has_met(procedure_id)))
                session.execute(delete(Assignment).filter_by(procedure_id=procedure_id))
                session.delete(session.get_one(Procedure, procedure_id))
        session.flush()


def has_met(procedure_id: int) -> ColumnElement[bool]:
    """The condition that a participant was given the procedure, or asked about one of its items.

    Someone who withdrew has no answers that depend on it, and so is left out.
    """
    asked = select(Question.participant_id).join(Stimulus).join(Item)
    holders = select(Assignment.participant_id).where(Assignment.procedure_id == procedure_id)
    met = Participant.id.in_(holders.union(asked.where(Item.procedure_id == procedure_id)))
    return met & (Participant.status != ParticipantStatus.WITHDRAWN)


def _wanted(held: Sequence[T], in_force: Sequence[T], lifted: Sequence[T]) -> list[T]:
    """What is held, in its order and less what was lifted, and then what it lacks."""
    gone = set(lifted) - set(in_force)
    lacking = dict.fromkeys(one for one in in_force if one not in held)
    return [*(one for one in held if one not in gone), *lacking]


def _exclude(
    session: Session,
    study: Study,
    procedure: Procedure,
    in_force: Sequence[kinds.ExcludedStretch],
    lifted: Sequence[kinds.ExcludedStretch],
) -> None:
    timeline = timeline_of(procedure)
    held = stretches(timeline)
    if (wanted := _wanted(held, in_force, lifted)) != held:
        overlaps = (span for span in timeline.excluded if span.label == OVERLAP)
        timeline = replace(timeline, excluded=(*overlaps, *(Span(**vars(one)) for one in wanted)))
        set_timeline(session, study=study, procedure=procedure, timeline=timeline)


def _participants(session: Session, study: Study) -> None:
    def named_by(kind: type[kinds.Hidden]) -> ColumnElement[bool]:
        return Participant.public_id.in_(subjects(study.key, kind))

    def matching(*conditions: ColumnElement[bool]) -> Sequence[Participant]:
        present = (
            Participant.study_id == study.id,
            Participant.status != ParticipantStatus.WITHDRAWN,
        )
        return session.scalars(select(Participant).where(*present, *conditions)).all()

    for participant in matching(named_by(kinds.WithdrawnParticipant)):
        withdraw(session, participant=participant)
    is_excluded = named_by(kinds.ExcludedParticipant)
    for participant in matching(is_excluded):
        participant.excluded_reason = participant.excluded_reason or RESTORED_EXCLUSION
        seats.release(session, participant=participant)
    included = by_subject(session, study.key, kinds.ExcludedParticipant, lifted=True)
    for participant in matching(~is_excluded, Participant.excluded_reason.is_not(None)):
        if participant.public_id in included:
            participant.excluded_reason = None
            seats.regain(session, participant=participant)


def _members(session: Session, study: Study) -> None:
    """Nobody has more than the role that they were left with, and only editors have previews."""
    limits = by_subject(session, study.key, kinds.RemovedMember)
    editors = set(session.scalars(select(Researcher.id).where(Researcher.is_owner)))
    for member in members.list_members(session, study_id=study.id):
        role: StudyRole | None = member.role
        for limit in limits[member.researcher.public_id]:
            left = StudyRole(limit.role) if limit.role else None
            role = role if left and role and left.includes(role) else role and left
        members.set_role(session, membership=member, role=role)
        if role and role.includes(StudyRole.EDITOR):
            editors.add(member.researcher_id)
    end_previews(session, Link.study_id == study.id, Link.researcher_id.not_in(editors))
