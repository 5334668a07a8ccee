"""Starting and withdrawing, and what researchers ask of the survey."""

from collections.abc import Mapping
from random import Random, SystemRandom

from sqlalchemy import delete, exists, insert, select, update
from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort, Link, Study, StudyStatus
from phasepanel.studies.service import lock_study
from phasepanel.studies.wording import WORDS
from phasepanel.survey import seats
from phasepanel.survey.access import admit, check_rate
from phasepanel.survey.arms import choose_arm
from phasepanel.survey.codes import code_from, code_hash, new_ticket
from phasepanel.survey.forms import FormError, clean_answers
from phasepanel.survey.models import (
    Assignment,
    Feedback,
    Participant,
    ParticipantStatus,
    Question,
    Reservation,
    Role,
)
from phasepanel.survey.pool import Pool, fix_reservations, load_pool


def consent(
    session: Session,
    *,
    study_id: int,
    link_code: str,
    ticket: str,
    protocol_hash: str,
    profile: Mapping[str, str],
) -> str:
    """Start whoever sent this consent form, once, and return their private code."""
    study, code = lock_study(session, study_id=study_id), code_from(ticket)
    if find_participant(session, study=study, code=code) is None:
        cohort = admit(study, link_code=link_code)
        if protocol_hash != study.protocol_hash:
            raise FormError(WORDS["forms"]["changed"])
        answers = clean_answers(study.definition.profile, profile)
        check_rate(session, study=study, cohort=cohort)
        start(session, study=study, cohort=cohort, profile=answers, code=code)
    return code


def start_preview(session: Session, *, study: Study, researcher_id: int) -> str:
    """A pilot participant who is this researcher, whatever the study's status.

    Returns their private code. The caller holds the study's lock.
    """
    code = code_from(new_ticket())
    link = Link(study_id=study.id, cohort=Cohort.PILOT, researcher_id=researcher_id)
    start(session, study=study, cohort=Cohort.PILOT, profile={}, code=code, preview=link)
    return code


def start(
    session: Session,
    *,
    study: Study,
    cohort: Cohort,
    profile: Mapping[str, str],
    code: str,
    rng: Random | None = None,
    preview: Link | None = None,
) -> Participant:
    """Assign a procedure and store the questions. The caller holds the study's lock.

    Without `rng`, no seed leads to the order of the questions, so nobody can undo the shuffle.
    """
    rng = rng or SystemRandom()
    is_participant = cohort != Cohort.SIMULATED and preview is None
    pool = load_pool(session, study=study, confirmed_only=is_participant)
    if pool.problems and cohort != Cohort.LIVE:
        raise UserError("\n".join(pool.problems))
    # A live reader is told that the study is full: the problems name procedures.
    offered = [] if pool.problems else pool.procedure_ids
    assignment = seats.allocate(session, study=study, cohort=cohort, pool=offered, rng=rng)
    arm = choose_arm(study.definition, seats.arm_counts(session, study=study, cohort=cohort), rng)
    participant = Participant(
        study_id=study.id,
        cohort=cohort,
        protocol_hash=study.protocol_hash,
        code_hash=code_hash(code, slug=study.slug),
        profile=dict(profile),
        arm=list(arm),
        preview=preview,
    )
    session.add(participant)
    session.flush()
    assignment.participant_id = participant.id
    session.add(assignment)
    _add_questions(session, study, participant, assignment.procedure_id, pool, rng)
    if cohort == Cohort.LIVE:
        fix_reservations(session, study=study, pool=pool)
        given = Procedure.id.in_([assignment.procedure_id, *pool.set_aside])
        session.execute(update(Procedure).where(given, ~Procedure.shown).values(shown=True))
    return participant


def _add_questions(
    session: Session,
    study: Study,
    participant: Participant,
    procedure_id: int,
    pool: Pool,
    rng: Random,
) -> None:
    practice, anchors = pool.reserved[Role.PRACTICE], pool.reserved[Role.ANCHOR]
    stimuli = session.execute(
        select(Stimulus.id, Stimulus.length_s, Item.id)
        .join(Item)
        .where((Item.procedure_id == procedure_id) | Item.id.in_(practice + anchors))
        .where(Item.status == ItemStatus.ACTIVE, Stimulus.path.is_not(None))
        .order_by(Stimulus.id)
    ).all()
    roles = dict.fromkeys(practice, Role.PRACTICE) | dict.fromkeys(anchors, Role.ANCHOR)
    asked: list[tuple[int, Role, str]] = []
    for number, name in enumerate(participant.arm):
        other_practice = set(practice) - set(practice[number :: len(participant.arm)])
        section = [
            (stimulus_id, roles.get(item_id, Role.MAIN), name)
            for stimulus_id, length_s, item_id in stimuli
            if length_s == study.definition.length_of(name) and item_id not in other_practice
        ]
        rng.shuffle(section)
        asked += sorted(section, key=lambda question: question[1] != Role.PRACTICE)
    rows = [
        {
            "participant_id": participant.id,
            "stimulus_id": each,
            "position": position,
            "role": role,
            "condition": name,
        }
        for position, (each, role, name) in enumerate(asked, 1)
    ]
    if rows:
        session.connection().execute(insert(Question), rows)


def find_participant(session: Session, *, study: Study, code: str) -> Participant | None:
    hashed = code_hash(code, slug=study.slug)
    return session.scalar(select(Participant).filter_by(code_hash=hashed, study_id=study.id))


def withdraw(session: Session, *, participant: Participant) -> None:
    """Delete all that they gave, and free their seat. Their row stays, to be counted."""
    # Their row first: an answer on its way then either goes with the rest or is refused.
    row = update(Participant).filter_by(id=participant.id)
    session.execute(
        row.values(status=ParticipantStatus.WITHDRAWN, profile={}, excluded_reason=None)
    )
    for table in (Question, Feedback, Assignment):
        session.execute(delete(table).filter_by(participant_id=participant.id))


def release_outdated(session: Session, *, study: Study) -> None:
    """After a change of protocol, stop those who met the old one. Call it under the lock."""
    ours = Participant.study_id == study.id
    seats.take_back(session, ours, Participant.protocol_hash != study.protocol_hash)
    at_work = exists().where(
        ours, Participant.cohort == Cohort.LIVE, Participant.status == ParticipantStatus.STARTED
    )
    if study.frozen_definition is None and not session.scalar(select(at_work)):
        session.execute(update(Procedure).filter_by(study_id=study.id).values(shown=False))
        session.execute(delete(Reservation).filter_by(study_id=study.id))


def check_design(session: Session, *, study: Study) -> list[str]:
    """Why the design cannot run on the prepared procedures. Empty if it can."""
    return load_pool(session, study=study).problems


def free_seats(session: Session, *, study: Study) -> int:
    """Live seats that nobody holds. Idle ones that could be taken back are not counted."""
    readers = seats.reader_counts(session, study=study, cohort=Cohort.LIVE)
    wanted = study.definition.design.readers_per_procedure
    pool = load_pool(
        session, study=study, confirmed_only=study.status != StudyStatus.DRAFT
    ).procedure_ids
    return sum(max(0, wanted - readers[procedure_id]) for procedure_id in pool)


def is_full(session: Session, *, study: Study) -> bool:
    """Whether a live start would be turned away now."""
    if study.definition.design.further_readers or free_seats(session, study=study):
        return False
    pool = load_pool(session, study=study, confirmed_only=True).procedure_ids
    return not seats.idle_seats(session, study=study, pool=pool)
