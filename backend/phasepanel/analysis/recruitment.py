"""How recruitment stands. The number of queries does not grow with the study."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.analysis.funnel import Funnel, funnel
from phasepanel.analysis.participants import (
    ParticipantRow,
    count_standings,
    group_names,
    participant_rows,
)
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Participant, ParticipantStatus, Question, Response
from phasepanel.survey.pool import load_pool
from phasepanel.survey.service import free_seats


@dataclass(frozen=True)
class Recruitment:
    """A status says how far someone got in the survey, and a standing whether they count."""

    by_status: dict[ParticipantStatus, int]
    by_group: dict[str, dict[ParticipantStatus, int]]
    standings: dict[Standing, int]
    standings_by_group: dict[str, dict[Standing, int]]
    # Where those who have not finished stand, in the survey's order. The excluded are left out.
    by_step: dict[str, int]
    pool: int
    free_seats: int
    failures: int
    funnel: Funnel


def recruitment(scope: Scope, people: Sequence[ParticipantRow]) -> Recruitment:
    session, study = scope.session, scope.study
    groups = {name: [p for p in people if p.group == name] for name in group_names(scope, people)}
    return Recruitment(
        by_status=_count_statuses(people),
        by_group={name: _count_statuses(members) for name, members in groups.items()},
        standings=count_standings(people),
        standings_by_group={name: count_standings(members) for name, members in groups.items()},
        by_step=_by_step(scope, {p.id for p in people if p.standing == Standing.EXCLUDED}),
        pool=len(load_pool(session, study=study).procedure_ids),
        free_seats=free_seats(session, study=study),
        failures=sum(person.failures for person in people),
        funnel=funnel(scope, people),
    )


def _count_statuses(people: Iterable[ParticipantRow]) -> dict[ParticipantStatus, int]:
    counts = Counter(person.status for person in people)
    return {status: counts[status] for status in ParticipantStatus}


def _by_step(scope: Scope, excluded: set[str]) -> dict[str, int]:
    session = scope.session
    unfinished = (
        scope.has_participant,
        Participant.status.in_((ParticipantStatus.STARTED, ParticipantStatus.ABANDONED)),
    )
    unanswered = set(
        session.execute(
            select(Participant.public_id, Question.condition)
            .join_from(Participant, Question)
            .join(Stimulus)
            .join(Item)
            .outerjoin(Response)
            .where(*unfinished, Response.question_id.is_(None), Item.status == ItemStatus.ACTIVE)
            .distinct()
        )
    )
    steps = Counter({"Reading the phases": 0})
    for condition in scope.definition.conditions:
        steps.update({f"Questions: {condition.name}": 0, f"Feedback: {condition.name}": 0})
    places = select(Participant.public_id, Participant.arm, Participant.section).where(*unfinished)
    for id_, conditions, section in session.execute(places):
        if id_ in excluded:
            continue
        if section == 0:
            steps["Reading the phases"] += 1
        else:
            name = conditions[section - 1]
            steps[f"{'Questions' if (id_, name) in unanswered else 'Feedback'}: {name}"] += 1
    return dict(steps)


def count_part_way(session: Session, *, study: Study) -> int:
    """How many live participants have questions left, and could still answer them."""
    people = participant_rows(Scope(session, study, Cohort.LIVE, study.definition))
    return count_standings(people)[Standing.INCOMPLETE]
