"""Simulated participants, who take the survey through the same functions as real ones."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from random import Random

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.hashing import seed_from
from phasepanel.items.models import Item, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort, Study
from phasepanel.studies.service import lock_study
from phasepanel.survey.codes import code_from, new_ticket
from phasepanel.survey.downtime import is_serving
from phasepanel.survey.models import Participant, ParticipantStatus, Question, Suggestion
from phasepanel.survey.quotas import Quotas
from phasepanel.survey.responses import store_answers, store_feedback
from phasepanel.survey.seats import take_back
from phasepanel.survey.service import start
from phasepanel.survey.simulated import Case, Reader, Trust, new_reader
from phasepanel.survey.simulated_trust import planted_trust
from phasepanel.survey.steps import visit

MOST_PARTICIPANTS = 10_000
_MOST_TURNED_AWAY = 5000

# SQLite has one writer and no queue: another process that waits tries again every 0.1 s. So a
# simulation rests for longer than that, and does so often while a server may have answers to store.
_REST_S = 0.12
_WORK_BESIDE_SERVER_S = 0.25
_WORK_ALONE_S = 3


def simulate(
    store: Store,
    *,
    study_id: int,
    participants: int,
    skill: float = 0.55,
    dropout: float = 0.0,
    gain: float | None = None,
    over_reliance: float | None = None,
    seed: int | None = None,
    progress: Callable[[], object] = lambda: None,
) -> int:
    """Add participants to the simulated cohort, and return how many of them finished.

    `skill` is the chance that an average reader names an average still correctly, and `dropout`
    the chance that one stops part-way. `seed` is the study's unless given. `progress` is called
    after each participant. Nobody is added to a group whose quota is full, so fewer may be added.

    Under assistance, `gain` is the expected rise in accuracy, and `over_reliance` the chance that
    a reader gives up their own answer for a wrong suggestion.
    """
    if not 1 <= participants <= MOST_PARTICIPANTS:
        raise UserError(f"Simulate between 1 and {MOST_PARTICIPANTS:,} participants at a time.")
    if not (0 <= skill <= 1 and 0 <= dropout <= 1):
        raise UserError("Skill and dropout are fractions from 0 to 1, such as 0.6 for 60%.")
    if not (-1 <= (gain or 0) <= 1 and 0 <= (over_reliance or 0) <= 1):
        raise UserError("Gain and over-reliance are fractions, such as 0.1 for 10 points or 10%.")
    with store.read() as session:
        study = session.get_one(Study, study_id)
        seed = study.definition.seed if seed is None else seed
        trust = planted_trust(
            session, study=study, skill=skill, gain=gain, over_reliance=over_reliance
        )
        cohort = Participant.study_id == study_id, Participant.cohort == Cohort.SIMULATED
        earlier = session.scalars(select(func.count()).where(*cohort)).one()
    finished, rested_at = 0, time.monotonic()
    # Numbered on from the earlier ones, so that a second call adds new people and not copies.
    for number in range(earlier, earlier + participants):
        rng = Random(seed_from(seed, "simulate", number))
        with store.write() as session:
            study = lock_study(session, study_id=study_id)
            if (reader := _volunteer(session, study, rng, skill=skill)) is None:
                break
            finished += _take_part(session, study, reader, trust, dropout=dropout)
            work_s = _WORK_BESIDE_SERVER_S if is_serving(session) else _WORK_ALONE_S
        progress()
        if store.is_sqlite and time.monotonic() - rested_at > work_s:
            time.sleep(_REST_S)
            rested_at = time.monotonic()
    return finished


def _volunteer(session: Session, study: Study, rng: Random, *, skill: float) -> Reader | None:
    """Make up readers until one's group has room. None if every group's quota seems to be full."""
    definition, quotas = study.definition, Quotas.of(session, study=study, cohort=Cohort.SIMULATED)
    readers = (new_reader(definition, skill=skill, rng=rng) for _ in range(_MOST_TURNED_AWAY))
    return next((r for r in readers if not quotas.is_full(definition.group_of(r.profile))), None)


def _take_part(
    session: Session,
    study: Study,
    reader: Reader,
    trust: Mapping[str, Mapping[str, Trust]],
    *,
    dropout: float,
) -> bool:
    """Take one simulated participant through the survey. True if they finished."""
    rng = reader.rng
    participant = start(
        session,
        study=study,
        cohort=Cohort.SIMULATED,
        profile=reader.profile,
        language=study.definition.languages[0],
        code=code_from(new_ticket()),
        rng=rng,
    )
    if participant.status == ParticipantStatus.INELIGIBLE:
        return False
    sections = visit(session, study=study, participant=participant, has_read_phases=True)
    cases = _cases(session, participant)
    patience = rng.randrange(len(cases)) if rng.random() < dropout else len(cases)
    for section in sections:
        answers = [
            given
            for each in section.pending[:patience]
            for given in reader.respond(section, each, cases[each.id], trust[section.condition])
        ]
        if answers:
            store_answers(session, slug=study.slug, answers=answers)
        patience -= len(section.pending)
        if patience < 0:
            take_back(session, Participant.id == participant.id)
            return False
        store_feedback(session, slug=study.slug, feedback=reader.feedback(section))
    return True


def _cases(session: Session, participant: Participant) -> dict[str, Case]:
    """What lies behind each of their questions, under its public id."""
    theirs = select(Question.public_id).where(Question.participant_id == participant.id)
    suggested: dict[str, dict[str, str]] = defaultdict(dict)
    shown = theirs.add_columns(Suggestion.prompt, Suggestion.value).join_from(Question, Suggestion)
    for question, prompt, value in session.execute(shown):
        suggested[question][prompt] = value
    items = theirs.add_columns(Procedure.name, Item.second).join_from(Question, Stimulus)
    rows = session.execute(items.join(Item).join(Procedure))
    return {question: Case(item, suggested[question]) for question, *item in rows}
