"""Trials: what every page, export and report counts from.

A trial is one answer by one reader, a person or a run, to one prompt in one round. The query is
built here and nowhere else. Callers narrow it with `where`, and then either read it as `Trial`s or
add it up in the database through `subquery`, where its columns have the names of `Trial`'s fields.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum, auto
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    Row,
    Select,
    and_,
    case,
    cast,
    func,
    literal,
    null,
    or_,
    select,
    true,
    tuple_,
)
from sqlalchemy.orm import aliased

from phasepanel.analysis.participants import ParticipantRow, inline
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.items.models import Item, ItemStatus, Reference, Source, Stimulus
from phasepanel.items.withdrawn import item_is_withdrawn
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import Prediction, Run
from phasepanel.studies.prompts import CONFIDENCE, PHASE, Choice
from phasepanel.survey.models import Answer, Outcome, Participant, Question, Response, Role, Round

# How many rows are fetched at a time, so that a large export is never held in memory.
STREAMED_ROWS = 5_000

TrialQuery = Select[*tuple[Any, ...]]


class Kind(StrEnum):
    PERSON = auto()
    MODEL = auto()


class Trial(NamedTuple):
    """One answer by one reader. Fields that do not apply to the reader's kind are None."""

    # The participant's or the run's random id.
    reader: str
    kind: Kind
    procedure: str
    item: str
    prompt: str
    round: Round
    # None for "cannot tell", a model's abstention and a technical failure.
    answer: str | None
    reference: str
    # 1 or 0. An abstention is 0. Only a technical failure has no score, and it is never analysed.
    score: int | None
    analysed: bool

    # A person's trials have these.
    condition: str | None
    role: Role | None
    position: int | None
    outcome: Outcome | None
    confidence: int | None
    response_ms: int | None
    # A snippet gives its still away, so where order varies, main results use first sections only.
    in_main_section: bool | None
    # The score on the same item of the run that this condition is compared with, if it has one.
    model_score: int | None

    # A run's trials have these, unless it was imported without them.
    fold: int | None
    probability: float | None


def people_trials(
    scope: Scope, people: Sequence[ParticipantRow], paired_runs: Mapping[str, str] | None = None
) -> TrialQuery:
    """A trial for each of the cohort's responses, by participant and in the order of the survey.

    It is analysed if its reader is and it is a main question, unless its item is withdrawn or
    failed to load for that reader in any condition. `paired_runs` gives the id of the run that
    each condition is compared with, which fills in `model_score`.
    """
    query = (
        select()
        .select_from(Participant)
        .join(Question, Question.participant_id == Participant.id)
        .join(Response, Response.question_id == Question.id)
        .join(Stimulus, Stimulus.id == Question.stimulus_id)
        .join(Item, Item.id == Stimulus.item_id)
        .outerjoin(Answer, _answers(Answer, PHASE))
        .where(scope.has_participant)
        .order_by(Participant.id, Question.position)
    )
    query, reference = _with_reference(scope, query)
    model_score: ColumnElement[Any] = cast(null(), Integer)
    if paired_runs:
        keys = {name: _run_key(run) for name, run in paired_runs.items()}
        of_run = Prediction.run_id == case(keys, value=Question.condition)
        query = query.outerjoin(Prediction, and_(of_run, Prediction.item_id == Item.id))
        has_pair = and_(Prediction.run_id.is_not(None), _prediction_is_usable(scope, reference))
        model_score = case((has_pair, _score(Prediction.answer, reference)))
    rating = aliased(Answer)
    confidence = select(cast(rating.value, Integer)).where(_answers(rating, CONFIDENCE))
    is_first = Question.condition == Participant.arm[0].as_string()
    return _with_columns(
        query,
        reader=Participant.public_id,
        kind=literal(Kind.PERSON),
        answer=Answer.value,
        reference=reference,
        score=case((Response.outcome != Outcome.FAILED, _score(Answer.value, reference))),
        analysed=_response_is_analysed(scope, people),
        condition=Question.condition,
        role=Question.role,
        position=Question.position,
        outcome=Response.outcome,
        confidence=confidence.scalar_subquery(),
        response_ms=Response.response_ms,
        in_main_section=is_first if scope.definition.order_varies else true(),
        model_score=model_score,
    )


def run_trials(scope: Scope, run_ids: Collection[str]) -> TrialQuery:
    """A trial for each prediction of these runs, by run, procedure and second.

    It is analysed if its item is in use. Runs belong to no cohort.
    """
    query = (
        select()
        .select_from(Run)
        .join(Prediction, Prediction.run_id == Run.id)
        .join(Item, Item.id == Prediction.item_id)
        .where(Run.study_id == scope.study.id, Run.public_id.in_(run_ids))
        .order_by(Run.id, Procedure.name, Item.second)
    )
    query, reference = _with_reference(scope, query)
    return _with_columns(
        query,
        reader=Run.public_id,
        kind=literal(Kind.MODEL),
        answer=Prediction.answer,
        reference=reference,
        score=_score(Prediction.answer, reference),
        analysed=_prediction_is_usable(scope, reference),
        fold=Prediction.fold,
        probability=Prediction.probability,
    )


def analysed_only(query: TrialQuery) -> TrialQuery:
    return query.where(query.selected_columns.analysed)


def read_trials(scope: Scope, query: TrialQuery) -> Iterator[Trial]:
    """The query's trials as a stream, which lasts only while the scope's session is open."""
    return map(Trial._make, scope.session.execute(query.execution_options(yield_per=STREAMED_ROWS)))


def read_with_delivery(scope: Scope, query: TrialQuery) -> Iterable[Row[*tuple[Any, ...]]]:
    """People's trials as a stream, each with its `replays`, `late`, `served_at`, `received_at`."""
    more = Response.replays, Response.late, Question.served_at, Response.received_at
    return scope.session.execute(
        query.add_columns(*more).execution_options(yield_per=STREAMED_ROWS)
    )


def _with_columns(query: TrialQuery, **columns: Any) -> TrialQuery:
    """Give the query exactly the fields of `Trial`, in order."""
    columns |= {"procedure": Procedure.name, "item": Item.public_id}
    columns |= {"prompt": literal(PHASE), "round": literal(Round.ALONE)}
    return query.join(Procedure, Procedure.id == Item.procedure_id).add_columns(
        *(columns.get(name, null()).label(name) for name in Trial._fields)
    )


def _with_reference(scope: Scope, query: TrialQuery) -> tuple[TrialQuery, ColumnElement[str]]:
    """The query joined to its items' references, and the reference to score against."""
    annotated, other = aliased(Reference), aliased(Reference)

    def is_from(reference: type[Reference], source: Source) -> ColumnElement[bool]:
        of_item = reference.item_id == Item.id
        return and_(of_item, reference.prompt == PHASE, reference.source == source)

    query = query.outerjoin(annotated, is_from(annotated, Source.ANNOTATION))
    if scope.source == Source.ANNOTATION:
        return query, annotated.value.expression
    still_a_phase = other.value.in_(scope.definition.phase_names)
    query = query.outerjoin(other, and_(is_from(other, scope.source), still_a_phase))
    return query, func.coalesce(other.value, annotated.value)


def _answers(answer: type[Answer], prompt: str) -> ColumnElement[bool]:
    """The condition that an answer is the question's unassisted answer to this prompt."""
    of_question = answer.question_id == Question.id
    return and_(of_question, answer.prompt == prompt, answer.round == Round.ALONE)


def _score(answer: Any, reference: ColumnElement[str]) -> ColumnElement[int]:
    """`Choice.score` in SQL, where no answer is never equal to the reference."""
    return case((Choice.is_correct(answer, reference), 1), else_=0)


def _run_key(run_id: str) -> ColumnElement[int]:
    return select(Run.id).where(Run.public_id == run_id).scalar_subquery()


def _prediction_is_usable(scope: Scope, reference: ColumnElement[str]) -> ColumnElement[bool]:
    """Its item is in use, and the study still has its phases: a draft's may have changed."""
    phases = scope.definition.phase_names
    known_answer = or_(Prediction.answer.is_(None), Prediction.answer.in_(phases))
    return and_(Item.status == ItemStatus.ACTIVE, reference.in_(phases), known_answer)


def _response_is_analysed(scope: Scope, people: Sequence[ParticipantRow]) -> ColumnElement[bool]:
    analysed = [person for person in people if person.standing == Standing.ANALYSED]
    failed = (
        select(Question.participant_id, Stimulus.item_id)
        .join_from(Participant, Question)
        .join(Response)
        .join(Stimulus)
        .where(_is_one_of([person for person in analysed if person.failures]))
        .where(Response.outcome == Outcome.FAILED)
        .correlate(None)
    )
    return and_(
        _is_one_of(analysed),
        Question.role == Role.MAIN,
        ~item_is_withdrawn(scope.session, study=scope.study),
        tuple_(Question.participant_id, Item.id).not_in(failed),
    )


def _is_one_of(people: Sequence[ParticipantRow]) -> ColumnElement[bool]:
    return Participant.public_id.in_(inline([person.id for person in people]))
