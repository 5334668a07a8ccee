"""A cohort's participants, each with their group and their standing in the analysis."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    and_,
    bindparam,
    exists,
    func,
    or_,
    select,
)

from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Exclusion, Progress, Standing, decide
from phasepanel.items.models import Item, ItemStatus, Reference, Source, Stimulus
from phasepanel.items.withdrawn import item_is_withdrawn
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Cohort
from phasepanel.survey.models import (
    Answer,
    Assignment,
    Outcome,
    Participant,
    ParticipantStatus,
    Question,
    Response,
    Role,
)

# The group of those who skipped the question that forms the groups.
NOT_STATED = "Not stated"


@dataclass(frozen=True, slots=True)
class ParticipantRow:
    """A participant, as pages, the API, exports and the report all know them."""

    id: str
    cohort: Cohort
    status: ParticipantStatus
    standing: Standing
    exclusion: Exclusion | None
    # What a researcher wrote when excluding them.
    excluded_reason: str | None
    # Someone who withdrew has no group, procedures or language.
    group: str | None
    procedures: list[str]
    # Their procedure, if they have exactly one.
    procedure: str | None
    profile: dict[str, str]
    language: str | None
    # Their conditions, in the order in which they meet them.
    conditions: list[str]
    # These three count every question that they were given.
    questions: int
    answered: int
    failures: int
    # A response is its first round. A second that it lacks keeps nobody out of the analysis.
    # These two leave out practice and withdrawn items, and responses that came late.
    counted_questions: int
    counted_responses: int
    protocol_hash: str
    started_at: datetime
    finished_at: datetime | None

    def section_of(self, condition: str) -> int:
        """1 if they meet this condition first, 2 if second."""
        return self.conditions.index(condition) + 1


def participant_rows(scope: Scope) -> list[ParticipantRow]:
    """Everyone in the cohort, in the order in which they consented."""
    rules = scope.definition.analysis.exclude
    counting = _counts_towards_standing(scope)
    counts, outmoded = _question_counts(scope, counting), _met_other_protocol(scope, counting)
    medians_ms = _median_response_ms(scope, counting) if rules.median_response_under_ms else {}
    people = scope.session.connection().execute(
        select(
            Participant.id,
            Participant.public_id,
            Participant.status,
            Participant.profile,
            Participant.language,
            Participant.excluded_reason,
            Participant.arm,
            Participant.protocol_hash,
            Participant.started_at,
            Participant.finished_at,
        )
        .where(scope.has_participant)
        .order_by(Participant.id)
    )
    rows, procedures = [], _procedure_names(scope)
    for person in people:
        key, status, profile = person.id, person.status, person.profile
        questions, answered, failures, *counted = counts.get(key, (0, 0, 0))
        progress = Progress(*counted)
        standing, exclusion = decide(
            rules,
            status=status,
            profile=profile,
            researchers_reason=person.excluded_reason,
            progress=progress,
            met_other_protocol=key in outmoded,
            median_response_ms=medians_ms.get(key),
        )
        withdrew = standing == Standing.WITHDRAWN
        given = [] if withdrew else procedures[key]
        rows.append(
            ParticipantRow(
                id=person.public_id,
                cohort=scope.cohort,
                status=status,
                standing=standing,
                exclusion=exclusion,
                excluded_reason=person.excluded_reason,
                group=None if withdrew else scope.definition.group_of(profile) or NOT_STATED,
                procedures=given,
                procedure=given[0] if len(given) == 1 else None,
                profile=profile,
                language=None if withdrew else person.language,
                conditions=person.arm,
                questions=questions,
                answered=answered,
                failures=failures,
                counted_questions=progress.questions,
                counted_responses=progress.responses,
                protocol_hash=person.protocol_hash,
                started_at=person.started_at,
                finished_at=person.finished_at,
            )
        )
    return rows


def count_standings(people: Iterable[ParticipantRow]) -> dict[Standing, int]:
    """How many of these people have each standing. Every standing is listed."""
    counts = Counter(person.standing for person in people)
    return {standing: counts[standing] for standing in Standing}


def group_names(scope: Scope, people: Iterable[ParticipantRow]) -> list[str]:
    """The plan's groups, followed by "Not stated" if one of these people is in none of them."""
    planned = scope.definition.analysis.group_names(scope.definition.profile)
    return list(dict.fromkeys([*planned, *(person.group for person in people if person.group)]))


def _procedure_names(scope: Scope) -> dict[int, list[str]]:
    """For each participant's key, the sorted names of the procedures that they were given."""
    given = select(Participant.id, Procedure.name).join_from(Participant, Assignment)
    names = defaultdict(list)
    for key, name in sorted(
        scope.session.execute(given.join(Procedure).where(scope.has_participant))
    ):
        names[key].append(name)
    return names


def _question_counts(scope: Scope, counts: ColumnElement[bool]) -> dict[int, tuple[int, ...]]:
    """For each participant's key: all questions, responses and failures, then their `Progress`."""
    failed = Response.outcome == Outcome.FAILED
    query = _questions(scope).add_columns(
        func.count(),
        func.count(Response.question_id),
        func.count().filter(failed),
        func.count().filter(counts),
        func.count().filter(counts, Question.role == Role.MAIN),
        func.count().filter(counts, ~Response.late),
        func.count().filter(failed, counts),
    )
    rows = scope.session.execute(query.group_by(Participant.id))
    return {person: tuple(numbers) for person, *numbers in rows}


def _met_other_protocol(scope: Scope, counts: ColumnElement[bool]) -> set[int]:
    """The keys of those with a question that does not fit the study's prompts or conditions."""

    def is_answered(prompt: str) -> ColumnElement[bool]:
        own = Answer.question_id == Question.id, Answer.round == scope.first_round
        return exists().where(
            *own, Answer.prompt == prompt, Answer.value.in_(scope.options_of(prompt))
        )

    def has_lost_reference(prompt: str) -> ColumnElement[bool]:
        own = Reference.item_id == Stimulus.item_id, Reference.source == Source.ANNOTATION
        lost = Reference.value.not_in(scope.options_of(prompt))
        return exists().where(*own, Reference.prompt == prompt, lost)

    obsolete = or_(
        Question.condition.not_in([condition.name for condition in scope.definition.conditions]),
        *(and_(Response.outcome == Outcome.ANSWERED, ~is_answered(key)) for key in scope.scorable),
        *map(has_lost_reference, scope.scorable),
    )
    query = (
        _questions(scope)
        .join(Stimulus, Stimulus.id == Question.stimulus_id)
        # Prompts and conditions belong to the protocol, so nobody else needs to be looked at.
        .where(Participant.protocol_hash != scope.study.protocol_hash)
        .where(counts, obsolete)
    )
    return set(scope.session.scalars(query))


def _median_response_ms(scope: Scope, counts: ColumnElement[bool]) -> dict[int, float]:
    timed = _questions(scope).add_columns(Response.response_ms)
    timed = timed.where(Response.outcome != Outcome.FAILED, Response.response_ms.is_not(None))
    times = defaultdict(list)
    for person, response_ms in scope.session.execute(timed.where(counts)):
        times[person].append(response_ms)
    return {person: median(theirs) for person, theirs in times.items()}


def _counts_towards_standing(scope: Scope) -> ColumnElement[bool]:
    """The condition that a question is not practice, not withdrawn, and not redrawn unanswered."""

    def is_about(which: ColumnElement[bool]) -> ColumnElement[bool]:
        # Read once, since a subquery would be run again for each count that uses the condition.
        stimuli = select(Stimulus.id).join_from(Item, Stimulus).join(Procedure)
        keys = scope.session.scalars(stimuli.where(Procedure.study_id == scope.study.id, which))
        return Question.stimulus_id.in_(inline(keys.all()))

    is_passed_over = is_about(Item.status == ItemStatus.REDRAWN) & Response.question_id.is_(None)
    is_withdrawn = is_about(item_is_withdrawn(scope.session, study=scope.study))
    return and_(Question.role != Role.PRACTICE, ~is_withdrawn, ~is_passed_over)


def inline(values: Sequence[int | str]) -> BindParameter[Any]:
    """A list for `in_`, written into the statement: databases limit the number of parameters."""
    return bindparam(None, values, expanding=True, literal_execute=True)


def _questions(scope: Scope) -> Select[int]:
    """The participant's key for each of the cohort's questions, joined to its response."""
    return (
        select(Participant.id)
        .join(Question, Question.participant_id == Participant.id)
        .outerjoin(Response, Response.question_id == Question.id)
        .where(scope.has_participant)
    )
