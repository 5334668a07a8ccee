"""Trials: what every page, export and report counts from.

A trial is one answer by one reader, a person or a run, to one prompt in one round. The query is
built here and nowhere else, for one prompt at a time, so that none is pooled with another by
mistake. Callers narrow it with `where`, and then either read it as `Trial`s or add it up in the
database through `subquery`, where its columns have the names of `Trial`'s fields.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum, auto
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    Row,
    Select,
    String,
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
from phasepanel.stats.grouping import grouped
from phasepanel.studies.prompts import CONFIDENCE, PHASE, Choice
from phasepanel.survey.models import (
    Answer,
    Outcome,
    Participant,
    Question,
    Response,
    Role,
    Round,
    Suggestion,
)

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
    reference: str | None
    # 1 if the answer is exactly the reference, and otherwise 0, as for an abstention. There is no
    # score without a reference, nor for a technical failure, which is never analysed.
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
    # What the reader was shown as the model's answer. Only the assisted round has it.
    suggestion: str | None

    # A run's trials have these, unless it was imported without them.
    fold: int | None
    # In a person's trial, it is the probability that was shown with the suggestion.
    probability: float | None


def people_trials(
    scope: Scope,
    people: Sequence[ParticipantRow],
    paired_runs: Mapping[str, str] | None = None,
    *,
    prompt: str = PHASE,
    second: bool = False,
) -> TrialQuery:
    """A trial for each of the cohort's responses, by participant and in the order of the survey.

    These are first answers, which are assisted where the suggestion comes with the picture. With
    `second`, they are the answers that followed a suggestion, for the responses that have one.

    A trial is analysed if its reader is and it is a main question, unless its item is withdrawn or
    failed to load for that reader in any condition. `paired_runs` gives the id of the run that
    each condition is compared with, which fills in `model_score`.
    """
    round_ = literal(Round.ASSISTED.value) if second else scope.first_round
    outcome = Response.second_outcome if second else Response.outcome
    query = (
        select()
        .select_from(Participant)
        .join(Question, Question.participant_id == Participant.id)
        .join(Response, Response.question_id == Question.id)
        .join(Stimulus, Stimulus.id == Question.stimulus_id)
        .join(Item, Item.id == Stimulus.item_id)
        .outerjoin(Answer, _answers(Answer, prompt, round_))
        .where(scope.has_participant, outcome.is_not(None) if second else true())
        .order_by(Participant.id, Question.position)
    )
    query, reference = _with_reference(scope, query, prompt)
    model_score: ColumnElement[Any] = cast(null(), Integer)
    if paired_runs:
        keys = {name: _run_key(run) for name, run in paired_runs.items()}
        of_run = Prediction.run_id == case(keys, value=Question.condition)
        of_item = Prediction.item_id == Item.id
        query = query.outerjoin(Prediction, and_(of_run, of_item, Prediction.prompt == prompt))
        usable = _prediction_is_usable(scope, prompt, reference)
        has_pair = and_(Prediction.run_id.is_not(None), usable)
        model_score = case((has_pair, _score(Prediction.answer, reference)))
    query, shown = _with_suggestion(scope, query, prompt, round_)
    rating = aliased(Answer)
    confidence = select(cast(rating.value, Integer)).where(_answers(rating, CONFIDENCE, round_))
    is_first = Question.condition == Participant.arm[0].as_string()
    is_scored = and_(outcome != Outcome.FAILED, literal(prompt in scope.prompts))
    analysed = _response_is_analysed(scope, people)
    return _with_columns(
        query,
        reader=Participant.public_id,
        kind=literal(Kind.PERSON),
        prompt=literal(prompt),
        round=round_,
        answer=Answer.value,
        reference=reference,
        score=case((is_scored, _score(Answer.value, reference))),
        analysed=and_(analysed, outcome != Outcome.FAILED) if second else analysed,
        condition=Question.condition,
        role=Question.role,
        position=Question.position,
        outcome=outcome,
        confidence=confidence.scalar_subquery(),
        response_ms=Response.second_response_ms if second else Response.response_ms,
        in_main_section=is_first if scope.definition.order_varies else true(),
        model_score=model_score,
        **shown,
    )


def every_round(
    scope: Scope,
    people: Sequence[ParticipantRow],
    paired_runs: Mapping[str, str] | None = None,
    *,
    prompt: str,
) -> list[TrialQuery]:
    """People's first answers to the prompt, and their second if any condition asks for them."""
    turns = (False, True) if scope.assisted("after") else (False,)
    return [people_trials(scope, people, paired_runs, prompt=prompt, second=s) for s in turns]


def run_trials(scope: Scope, run_ids: Collection[str], *, prompt: str = PHASE) -> TrialQuery:
    """A trial for each of these runs' predictions for the prompt, by run, procedure and second.

    It is analysed if its item is in use and has a reference. Runs belong to no cohort.
    """
    query = (
        select()
        .select_from(Run)
        .join(Prediction, and_(Prediction.run_id == Run.id, Prediction.prompt == prompt))
        .join(Item, Item.id == Prediction.item_id)
        .where(Run.study_id == scope.study.id, Run.public_id.in_(run_ids))
        .order_by(Run.id, Procedure.name, Item.second)
    )
    query, reference = _with_reference(scope, query, prompt)
    return _with_columns(
        query,
        reader=Run.public_id,
        kind=literal(Kind.MODEL),
        prompt=literal(prompt),
        round=literal(Round.ALONE),
        answer=Prediction.answer,
        reference=reference,
        score=_score(Prediction.answer, reference),
        analysed=_prediction_is_usable(scope, prompt, reference),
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
    return query.join(Procedure, Procedure.id == Item.procedure_id).add_columns(
        *(columns.get(name, null()).label(name) for name in Trial._fields)
    )


def _with_reference(
    scope: Scope, query: TrialQuery, prompt: str
) -> tuple[TrialQuery, ColumnElement[str]]:
    """The query joined to its items' references for the prompt, and the one to score against."""
    annotated, other = aliased(Reference), aliased(Reference)

    def is_from(reference: type[Reference], source: Source) -> ColumnElement[bool]:
        of_item = reference.item_id == Item.id
        return and_(of_item, reference.prompt == prompt, reference.source == source)

    query = query.outerjoin(annotated, is_from(annotated, Source.ANNOTATION))
    if not isinstance(scope.source, Source) and prompt == PHASE:
        return query, _given_phase(scope.source)
    if not isinstance(scope.source, Source) or scope.source == Source.ANNOTATION:
        return query, annotated.value.expression
    still_an_option = other.value.in_(scope.options_of(prompt))
    query = query.outerjoin(other, and_(is_from(other, scope.source), still_an_option))
    return query, func.coalesce(other.value, annotated.value)


def _given_phase(phases: Mapping[str, str]) -> ColumnElement[str]:
    """The SQL for an item's entry in `phases`, which are keyed by items' ids."""
    items = grouped(phases, phases.__getitem__)
    choices = [(Item.public_id.in_(inline(ids)), phase) for phase, ids in items.items()]
    return case(*choices) if choices else cast(null(), String)


def _with_suggestion(
    scope: Scope, query: TrialQuery, prompt: str, round_: ColumnElement[str]
) -> tuple[TrialQuery, dict[str, Any]]:
    """The query joined to the suggestions that were shown in this round, and their columns."""
    if not scope.assisted():
        return query, {}
    of_question = and_(Suggestion.question_id == Question.id, Suggestion.prompt == prompt)
    query = query.outerjoin(Suggestion, and_(of_question, round_ == Round.ASSISTED.value))
    showing = [c.name for c in scope.definition.conditions if c.show_probability]
    probability = case((Question.condition.in_(showing), Suggestion.probability))
    return query, {"suggestion": Suggestion.value, "probability": probability}


def _answers(answer: type[Answer], prompt: str, round_: ColumnElement[str]) -> ColumnElement[bool]:
    """The condition that an answer is the question's answer to this prompt in this round."""
    return and_(answer.question_id == Question.id, answer.prompt == prompt, answer.round == round_)


def _score(answer: Any, reference: ColumnElement[str]) -> ColumnElement[int]:
    """`Choice.score` in SQL, where no answer is never equal to the reference. It needs one."""
    return case((Choice.is_correct(answer, reference), 1), (reference.is_not(None), 0))


def _run_key(run_id: str) -> ColumnElement[int]:
    return select(Run.id).where(Run.public_id == run_id).scalar_subquery()


def _prediction_is_usable(
    scope: Scope, prompt: str, reference: ColumnElement[str]
) -> ColumnElement[bool]:
    """Its item is in use, and the study still has its options: a draft's may have changed."""
    options = scope.options_of(prompt)
    known_answer = or_(Prediction.answer.is_(None), Prediction.answer.in_(options))
    known_reference = and_(reference.is_not(None), reference.in_(options))
    return and_(Item.status == ItemStatus.ACTIVE, known_reference, known_answer)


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
