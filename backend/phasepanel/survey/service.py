"""Starting and withdrawing participants, and whether a study has room for more."""

from collections.abc import Mapping
from random import Random, SystemRandom

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort, Link, PersonalLink, Study, StudyStatus
from phasepanel.studies.personal_links import give_back, spend
from phasepanel.studies.service import lock_study
from phasepanel.studies.wording import WORDS
from phasepanel.survey import seats
from phasepanel.survey.access import Reason, RefusedError, admit, check_rate
from phasepanel.survey.allocation import Newcomer
from phasepanel.survey.codes import code_from, code_hash
from phasepanel.survey.forms import FormError, clean_answers
from phasepanel.survey.models import (
    Assignment,
    Feedback,
    Participant,
    ParticipantStatus,
    Question,
    Reservation,
)
from phasepanel.survey.pool import Pool, fix_reservations, load_pool
from phasepanel.survey.questions import add_questions
from phasepanel.survey.quotas import places_held, possible_groups

# The standard code for a language that is not known.
NO_LANGUAGE = "und"


def consent(
    session: Session,
    *,
    study_id: int,
    link_code: str,
    ticket: str,
    protocol_hash: str,
    profile: Mapping[str, str],
    language: str = "en",
    withdrawn_id: str = "",
) -> str:
    """Start whoever sent this consent form, and return their private code.

    The code follows from the form's ticket, so sending the form again starts nobody else. A
    personal link is spent only if someone is stored.
    """
    study, code = lock_study(session, study_id=study_id), code_from(ticket)
    if find_participant(session, study=study, code=code) is None:
        cohort, link = admit(session, study=study, link_code=link_code)
        if protocol_hash != study.protocol_hash:
            raise FormError(WORDS["forms"]["changed"])
        answers = clean_answers(study.definition.profile, profile)
        check_rate(session, study=study, cohort=cohort)
        participant = start(
            session,
            study=study,
            cohort=cohort,
            profile=answers,
            code=code,
            language=language,
            withdrawn_id=withdrawn_id,
        )
        if link:
            spend(session, study=study, link=link)
            participant.personal_link = link
            if participant.status == ParticipantStatus.INELIGIBLE:
                participant.end_invitation()
    return code


def start(
    session: Session,
    *,
    study: Study,
    cohort: Cohort,
    profile: Mapping[str, str],
    code: str,
    language: str = "en",
    rng: Random | None = None,
    preview: Link | None = None,
    procedure_id: int | None = None,
    withdrawn_id: str = "",
) -> Participant:
    """Store a new participant with procedures and questions. The caller holds the study's lock.

    Someone whose profile the plan excludes is stored as ineligible, with neither. `withdrawn_id` is
    the public id of a withdrawn participant whose procedures they get where a seat is free.
    Without `rng`, no seed leads to the order of the questions, so nobody can undo the shuffle.
    A preview may choose a `procedure_id`, and then gets that one alone.
    """
    participant = Participant(
        study_id=study.id,
        cohort=cohort,
        protocol_hash=study.protocol_hash,
        code_hash=code_hash(code, slug=study.slug),
        profile=dict(profile),
        language=language,
        arm=[],
        preview=preview,
    )
    if study.definition.analysis.exclude.excluding_question(profile):
        participant.status = ParticipantStatus.INELIGIBLE
        session.add(participant)
        session.flush()
        return participant
    rng = rng or SystemRandom()
    is_researchers = cohort == Cohort.SIMULATED or preview is not None
    pool = load_pool(session, study=study, cleared_only=not is_researchers)
    if pool.problems and is_researchers:  # Nobody else may read them: they name procedures.
        raise UserError("\n".join(pool.problems))
    earlier = _given_before(session, study, cohort, withdrawn_id)
    newcomer = Newcomer(session, study, cohort, pool, study.definition.group_of(profile), earlier)
    chosen = [procedure_id] if procedure_id else newcomer.choose_procedures(rng)
    participant.arm = list(newcomer.choose_arm(rng))
    session.add(participant)
    session.flush()
    seats.take(session, participant=participant, procedure_ids=chosen)
    add_questions(
        session, study=study, participant=participant, procedure_ids=chosen, pool=pool, rng=rng
    )
    if cohort == Cohort.LIVE:
        fix_reservations(session, study=study, pool=pool)
        given = Procedure.id.in_([*chosen, *pool.set_aside])
        session.execute(update(Procedure).where(given, ~Procedure.shown).values(shown=True))
    return participant


def check_room(session: Session, *, study: Study, cohort: Cohort, withdrawn_id: str = "") -> None:
    """Refuse now if a start would find no procedure, so that nobody fills in the form in vain."""
    pool = load_pool(session, study=study, cleared_only=True)
    earlier = _given_before(session, study, cohort, withdrawn_id)
    reason = None
    for group in possible_groups(study.definition):  # They have not named theirs yet.
        reason = Newcomer(session, study, cohort, pool, group, earlier).refusal()
        if reason != Reason.GROUP_FULL:
            break
    if reason:
        raise RefusedError(reason)


def _given_before(
    session: Session, study: Study, cohort: Cohort, withdrawn_id: str
) -> frozenset[int]:
    """The ids of the procedures that the withdrawn participant with this public id had."""
    given = select(Assignment.procedure_id).join(Participant)
    theirs = given.filter_by(
        study_id=study.id, cohort=cohort, status=ParticipantStatus.WITHDRAWN, public_id=withdrawn_id
    )
    return frozenset(session.scalars(theirs) if withdrawn_id else ())


def find_participant(session: Session, *, study: Study, code: str) -> Participant | None:
    """The participant with this private code, even if they have withdrawn."""
    hashed = code_hash(code, slug=study.slug)
    return session.scalar(select(Participant).filter_by(code_hash=hashed, study_id=study.id))


def withdraw(session: Session, *, participant: Participant) -> None:
    """Delete all that the participant gave, and free their seats.

    Their row stays, to be counted. So do their released assignments, so that starting again in the
    same browser shows no further procedure.
    """
    # Their row first: an answer on its way then either goes with the rest or is refused.
    row = update(Participant).filter_by(id=participant.id)
    emptied = row.values(profile={}, language=NO_LANGUAGE, excluded_reason=None)
    session.execute(emptied.values(status=ParticipantStatus.WITHDRAWN))
    for table in (Question, Feedback):
        session.execute(delete(table).filter_by(participant_id=participant.id))
    seats.release(session, participant=participant)
    participant.end_invitation()


def release_outdated(session: Session, *, study: Study) -> None:
    """After a change of protocol, stop those who met the old one. Call it under the lock."""
    ours = Participant.study_id == study.id
    outdated = ours, Participant.protocol_hash != study.protocol_hash
    # They are asked to start again, so their personal links must admit them again.
    stopped = select(Participant, PersonalLink).join(Participant.personal_link).where(*outdated)
    for participant, link in session.execute(stopped).all():
        give_back(session, study=study, link=link)
        participant.personal_link = None
    seats.take_back(session, *outdated)
    study.suggesting_runs = None  # Opening fixes them anew, for the conditions as they are now.
    at_work = exists().where(
        ours, Participant.cohort == Cohort.LIVE, Participant.status == ParticipantStatus.STARTED
    )
    if study.frozen_definition is None and not session.scalar(select(at_work)):
        session.execute(update(Procedure).filter_by(study_id=study.id).values(shown=False))
        session.execute(delete(Reservation).filter_by(study_id=study.id))


def check_design(session: Session, *, study: Study) -> list[str]:
    """Why the design cannot run on the prepared procedures. Empty if it can."""
    pool = load_pool(session, study=study)
    return pool.problems or _quotas_beyond_seats(session, study, pool)


def require_seats_for_quotas(session: Session, *, study: Study) -> None:
    if problems := _quotas_beyond_seats(session, study, load_pool(session, study=study)):
        raise UserError(problems[0])


def _quotas_beyond_seats(session: Session, study: Study, pool: Pool) -> list[str]:
    design, wanted = study.definition.design, sum(study.definition.access.quotas.values())
    if design.further_readers or not wanted:
        return []
    # Seats that are held count too, even in a procedure that has since left the pool.
    held = places_held(session, study=study, cohort=Cohort.LIVE).total()
    total = held + _free_among(session, study, pool.procedure_ids + pool.waiting)
    advice = (
        f"The quotas add up to {wanted:,} readers, and the study has {total:,} seats. Lower the "
        f"quotas, or {_more_seats(study)}."
    )
    return [advice] if wanted > total else []


def _more_seats(study: Study) -> str:
    is_crossed = study.definition.design.is_crossed
    return "raise the readers per procedure" if is_crossed else "add and prepare procedures"


def free_seats(session: Session, *, study: Study) -> int:
    """How many more live readers fit now. Idle seats and those being prepared are not counted."""
    pool = load_pool(session, study=study, cleared_only=study.status != StudyStatus.DRAFT)
    # A panel is as large as it is, whichever of its procedures is being cut just now.
    awaited = pool.waiting if study.definition.design.is_crossed else []
    return _free_among(session, study, pool.procedure_ids + awaited)


def _free_among(session: Session, study: Study, procedure_ids: list[int]) -> int:
    readers = seats.reader_counts(session, study=study, cohort=Cohort.LIVE)
    return seats.count_free(study, readers, procedure_ids)
