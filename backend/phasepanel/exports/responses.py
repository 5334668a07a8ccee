"""What participants answered: their responses and their feedback."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple

from sqlalchemy import ColumnElement, and_, select, tuple_

from phasepanel.exports.formats import BATCH_ROWS
from phasepanel.exports.participants import (
    ParticipantRow,
    Standing,
    participant_rows,
    question_columns,
)
from phasepanel.exports.scope import Scope
from phasepanel.exports.table import PRIVATE, Table, clock_time, table_of
from phasepanel.items.models import Item, ItemStatus, Stimulus
from phasepanel.procedures.models import Procedure
from phasepanel.stats.landmarks import Lexicon
from phasepanel.studies.definition.document import Definition
from phasepanel.survey.models import Feedback, Outcome, Participant, Question, Response, Role


class ResponseRow(NamedTuple):
    participant_id: Annotated[str, "As in participants."]
    item_id: Annotated[str, "As in items."]
    procedure: Annotated[str, "The item's procedure."]
    condition: Annotated[str, "The condition under which the item was shown."]
    position: Annotated[int, "The question's place in the participant's survey, from 1."]
    outcome: Annotated[str, "answered, cannot_tell, or failed (the stimulus would not load)."]
    phase: Annotated[str, "The annotated phase."]
    answer: Annotated[str | None, "The chosen phase."]
    correct: Annotated[int | None, "1 or 0. cannot_tell is 0, and a failure is empty."]
    confidence: Annotated[int | None, "From 1 (a guess) to 5 (very confident)."]
    response_ms: Annotated[int | None, "Milliseconds from showing the stimulus to the answer."]
    cohort: Annotated[str, "live, pilot or simulated."]
    group: Annotated[str | None, "The participant's group."]
    role: Annotated[str, "main, anchor (for agreement only) or practice."]
    section: Annotated[int, "1 in the participant's first section, 2 in their second."]
    analysed: Annotated[
        int,
        "1 for a main question of an analysed participant, unless its item is withdrawn or failed "
        "for them in any condition. If order is counterbalanced, main results use section 1 only.",
    ]
    replays: Annotated[int, "How often the snippet was played again."]
    late: Annotated[int, "1 if it came after the assignment was taken back or the study closed."]
    served_at: Annotated[str | None, "When the server sent the stimulus (UTC).", PRIVATE]
    received_at: Annotated[str | None, "When the server stored the response (UTC).", PRIVATE]


class FeedbackRow(NamedTuple):
    participant_id: Annotated[str, "As in participants."]
    condition: Annotated[str, "The section that the feedback is about."]
    difficulty: Annotated[int, "From 1 (difficult) to 5 (easy)."]
    landmarks: Annotated[str, "The visual landmarks used, as typed.", PRIVATE]
    length_sufficient: Annotated[int | None, "1 if the snippets were long enough, else 0."]
    comment: Annotated[str | None, "The closing comment, as typed.", PRIVATE]
    cohort: Annotated[str, "live, pilot or simulated."]
    landmarks_found: Annotated[str, "The lexicon's landmarks in the text, separated by |."]
    answers: dict[str, Any]


def responses_table(scope: Scope) -> Table:
    return table_of(ResponseRow, response_rows(scope, participant_rows(scope)))


def feedback_table(scope: Scope) -> Table:
    return table_of(FeedbackRow, feedback_rows(scope), question_columns(scope.definition.feedback))


def counts_in_analysis(scope: Scope) -> ColumnElement[bool]:
    """Of a participant's question and its item: main, not withdrawn, and failed in no condition."""
    failed = (
        select(Question.participant_id, Stimulus.item_id)
        .join_from(Response, Question)
        .join(Stimulus)
        .join(Participant)
        .where(scope.has_participant, Response.outcome == Outcome.FAILED)
        .correlate(None)
    )
    return and_(
        Question.role == Role.MAIN,
        Item.status != ItemStatus.WITHDRAWN,
        tuple_(Question.participant_id, Item.id).not_in(failed),
    )


def response_rows(scope: Scope, participants: Iterable[ParticipantRow]) -> Iterator[ResponseRow]:
    people = {person.participant_id: person for person in participants}
    query = (
        select(
            Participant.public_id,
            Item.public_id.label("item"),
            Item.phase.label("phase"),
            Response.answer,
            Response.confidence,
            Procedure.name,
            Question.condition,
            Question.position,
            Question.role,
            Question.served_at,
            counts_in_analysis(scope).label("counts"),
            *Response.__table__.columns,
        )
        .join_from(Participant, Question)
        .join(Response)
        .join(Stimulus)
        .join(Item)
        .join(Procedure)
        .where(scope.has_participant)
        .order_by(Participant.id, Question.position)
        .execution_options(yield_per=BATCH_ROWS)
    )
    for row in scope.session.execute(query):
        # On PostgreSQL, someone may have started since the participants were read.
        if (person := people.get(row.public_id)) is None:
            continue
        yield ResponseRow(
            participant_id=person.participant_id,
            item_id=row.item,
            procedure=row.name,
            condition=row.condition,
            position=row.position,
            outcome=row.outcome,
            phase=row.phase,
            answer=row.answer,
            correct=None if row.outcome == Outcome.FAILED else int(row.answer == row.phase),
            confidence=row.confidence,
            response_ms=row.response_ms,
            cohort=person.cohort,
            group=person.group,
            role=row.role,
            section=person.section_of(row.condition),
            analysed=int(row.counts and person.standing == Standing.ANALYSED),
            replays=row.replays,
            late=int(row.late),
            served_at=clock_time(row.served_at),
            received_at=clock_time(row.received_at),
        )


def study_lexicon(definition: Definition) -> Lexicon:
    categories = definition.analysis.landmarks.values()
    return Lexicon({name: terms for category in categories for name, terms in category.items()})


def feedback_rows(scope: Scope) -> Iterator[FeedbackRow]:
    lexicon = study_lexicon(scope.definition)
    rows = scope.session.execute(
        select(Participant.public_id, Feedback)
        .join(Feedback, Feedback.participant_id == Participant.id)
        .where(scope.has_participant)
        .order_by(Participant.id, Feedback.condition)
    )
    for public_id, row in rows:
        yield FeedbackRow(
            participant_id=public_id,
            condition=row.condition,
            difficulty=row.difficulty,
            landmarks=row.landmarks,
            length_sufficient=None if row.length_sufficient is None else int(row.length_sufficient),
            comment=row.comment,
            cohort=scope.cohort,
            landmarks_found="|".join(sorted(lexicon.match(row.landmarks).landmarks)),
            answers=row.answers,
        )
