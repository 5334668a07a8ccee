"""Participants, with their group and their standing in the analysis."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from statistics import median
from typing import Annotated, Any, NamedTuple

from sqlalchemy import Select, func, or_, select

from phasepanel.exports.scope import Scope
from phasepanel.exports.table import PRIVATE, Column, Table, clock_time, table_of
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.studies.definition.analysis import Exclusions
from phasepanel.studies.definition.survey import FormQuestion
from phasepanel.survey.models import (
    Assignment,
    Outcome,
    Participant,
    ParticipantStatus,
    Question,
    Response,
    Role,
)

NOT_STATED = "Not stated"
BY_RESEARCHER = "By a researcher"


class Standing(StrEnum):
    ANALYSED = auto()
    INCOMPLETE = auto()
    ABANDONED = auto()
    WITHDRAWN = auto()
    EXCLUDED = auto()


class ParticipantRow(NamedTuple):
    participant_id: Annotated[str, "A random id."]
    cohort: Annotated[str, "live, pilot or simulated."]
    status: Annotated[str, "started, finished, abandoned (assignment taken back) or withdrawn."]
    standing: Annotated[str, "analysed, or else incomplete, abandoned, withdrawn or excluded."]
    exclusion: Annotated[str | None, "Why the participant is excluded.", PRIVATE]
    group: Annotated[str | None, "Their group under the analysis plan."]
    procedure: Annotated[str | None, "The procedure that they were assigned."]
    conditions: Annotated[str, "Their conditions in the order met, separated by spaces."]
    questions: Annotated[int, "Their questions, without practice and withdrawn items."]
    responses: Annotated[int, "Their responses to those, with failures and without late ones."]
    protocol_hash: Annotated[str, "Identifies the protocol that they met.", PRIVATE]
    started_at: Annotated[str | None, "When they consented (UTC).", PRIVATE]
    finished_at: Annotated[str | None, "When they finished (UTC).", PRIVATE]
    profile: dict[str, Any]

    def section_of(self, condition: str) -> int:
        return self.conditions.split().index(condition) + 1


class _Tally(NamedTuple):
    questions: int = 0
    responses: int = 0
    failures: int = 0
    obsolete: int = 0


def participants_table(scope: Scope) -> Table:
    own = question_columns(scope.definition.profile)
    return table_of(ParticipantRow, participant_rows(scope), own)


def question_columns(questions: Sequence[FormQuestion]) -> dict[str, Column]:
    return {
        q.key: Column(q.key, str, f"{q.label} ({'; '.join(q.options) or 'text'})", not q.options)
        for q in questions
    }


def participant_rows(scope: Scope) -> Iterator[ParticipantRow]:
    analysis = scope.definition.analysis
    tallies = _tallies(scope)
    hasty = _hasty(scope) if analysis.exclude.median_response_under_ms else set()
    people = scope.session.execute(
        select(Participant, Procedure.name)
        .outerjoin(Assignment, Assignment.participant_id == Participant.id)
        .outerjoin(Procedure, Procedure.id == Assignment.procedure_id)
        .where(scope.has_participant)
        .order_by(Participant.id)
    )
    for person, procedure in people:
        tally = tallies.get(person.id, _Tally())
        standing, exclusion = _standing(person, tally), None
        if standing == Standing.ANALYSED:
            exclusion = _exclusion(person, tally, analysis.exclude, hasty=person.id in hasty)
        group = scope.definition.group_of(person.profile) or NOT_STATED
        yield ParticipantRow(
            participant_id=person.public_id,
            cohort=person.cohort,
            status=person.status,
            standing=Standing.EXCLUDED if exclusion else standing,
            exclusion=exclusion,
            group=None if standing == Standing.WITHDRAWN else group,
            procedure=procedure,
            conditions=" ".join(person.arm),
            questions=tally.questions,
            responses=tally.responses,
            protocol_hash=person.protocol_hash,
            started_at=clock_time(person.started_at),
            finished_at=clock_time(person.finished_at),
            profile=person.profile,
        )


def _standing(person: Participant, tally: _Tally) -> Standing:
    if person.status in (ParticipantStatus.WITHDRAWN, ParticipantStatus.ABANDONED):
        return Standing(person.status)
    return Standing.INCOMPLETE if tally.responses < tally.questions else Standing.ANALYSED


def _exclusion(person: Participant, tally: _Tally, rules: Exclusions, *, hasty: bool) -> str | None:
    if person.excluded_reason:
        return f"{BY_RESEARCHER}: {person.excluded_reason}"
    if tally.questions == 0:
        return "All their items were withdrawn"
    if tally.obsolete:
        return "They met phases or conditions that the study no longer has"
    for key, answers in rules.profile.items():
        if person.profile.get(key) in answers:
            return f"Their answer to {key} is {person.profile[key]}"
    if tally.failures == tally.questions:
        return "Every question ended in a technical failure"
    if tally.failures > rules.failures_over_fraction * tally.questions:
        return f"Technical failures on over {rules.failures_over_fraction:.0%} of questions"
    return f"Median response time under {rules.median_response_under_ms} ms" if hasty else None


def _tallies(scope: Scope) -> dict[int, _Tally]:
    phases = scope.definition.phase_names
    obsolete = or_(
        Item.phase.not_in(phases),
        Response.answer.not_in(phases),
        Question.condition.not_in([condition.name for condition in scope.definition.conditions]),
    )
    query = _counted_questions(scope).add_columns(
        func.count(),
        func.count().filter(~Response.late),
        func.count().filter(Response.outcome == Outcome.FAILED),
        func.count().filter(obsolete),
    )
    rows = scope.session.execute(query.group_by(Participant.id))
    return {person: _Tally(*counts) for person, *counts in rows}


def _hasty(scope: Scope) -> set[int]:
    query = _counted_questions(scope).add_columns(Response.response_ms)
    timed = query.where(Response.outcome != Outcome.FAILED, Response.response_ms.is_not(None))
    times = defaultdict(list)
    for person, response_ms in scope.session.execute(timed):
        times[person].append(response_ms)
    least = scope.definition.analysis.exclude.median_response_under_ms
    return {person for person, theirs in times.items() if median(theirs) < least}


def _counted_questions(scope: Scope) -> Select[int]:
    return (
        select(Participant.id)
        .join(Question, Question.participant_id == Participant.id)
        .join(Stimulus, Stimulus.id == Question.stimulus_id)
        .join(Item, Item.id == Stimulus.item_id)
        .outerjoin(Response, Response.question_id == Question.id)
        .where(scope.has_participant)
        .where(Question.role != Role.PRACTICE, Item.status != ItemStatus.WITHDRAWN)
    )
