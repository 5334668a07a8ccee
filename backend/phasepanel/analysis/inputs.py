"""Digests of the data that a cohort's results rest on, to tell later whether it has changed.

They are computed from the data itself, so no action has to remember what it made out of date.
"""

from typing import Any

from pydantic import BaseModel
from sqlalchemy import Select, func, select

from phasepanel.analysis.funnel import link_counts
from phasepanel.analysis.maps import maps_for_points
from phasepanel.analysis.runs import complete_run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.hashing import inputs_key
from phasepanel.items.models import Draw, Flag, Item, Reference
from phasepanel.procedures.models import Procedure, RecordingPart, Segment
from phasepanel.runs.models import Prediction, Run
from phasepanel.survey.models import Feedback, Participant, Question, Response

# Raise it when a release computes other results from the same data.
VERSION = 1


class Inputs(BaseModel, frozen=True):
    # The study file, its status, its procedures and their annotations, items, references,
    # complete runs and their maps.
    study: str
    # How many had consented, and a digest of who they were and whether a researcher had excluded
    # them or they had withdrawn. Those who consent later leave this digest as it is.
    participants: int
    cohort: str
    # How far everyone had got, from opening a personal link on.
    answers: str


def inputs_of(scope: Scope, *, participants: int | None = None) -> Inputs:
    """The inputs as they are now. To compare them with earlier ones, give their `participants`."""
    people = _rows(
        scope,
        select(
            Participant.public_id,
            Participant.excluded_reason,
            Participant.profile,
            Participant.status,
        )
        .where(scope.has_participant)
        .order_by(Participant.id),
    )
    earlier = people[:participants]
    # Responses and feedback are only ever added, or deleted with all else that their author gave.
    counts = [
        scope.session.scalar(given.where(scope.has_participant))
        for given in (
            select(func.count()).select_from(Participant).join(Question).join(Response),
            select(func.count()).select_from(Participant).join(Feedback),
        )
    ]
    # Only studies with these features count them, so that other studies' digests stay valid.
    if scope.assisted("after"):
        second = select(func.count(Response.second_outcome)).select_from(Participant)
        counts.append(
            scope.session.scalar(second.join(Question).join(Response).where(scope.has_participant))
        )
    study = _study_key(scope)
    if maps := maps_for_points(scope):
        study = inputs_key(VERSION, study, sorted(maps.drawn))
    return Inputs(
        study=study,
        participants=len(earlier),
        cohort=inputs_key(VERSION, [person[:3] for person in earlier]),
        answers=inputs_key(VERSION, people, counts, link_counts(scope)),
    )


def _study_key(scope: Scope) -> str:
    def of_procedures(query: Select[*tuple[Any, ...]], *order: Any) -> list[tuple[Any, ...]]:
        return _rows(scope, query.where(Procedure.study_id == scope.study.id).order_by(*order))

    procedures = select(Procedure.name, Procedure.attributes, Procedure.withdrawn)
    procedures_drawn = procedures.add_columns(Draw.ready, Draw.shortfall, Draw.cut_key).outerjoin(
        Draw
    )
    segments = select(Segment.procedure_id, Segment.label, Segment.start_s, Segment.end_s)
    items = select(Item.public_id, Item.status, Reference.prompt, Reference.source, Reference.value)
    runs = complete_run_rows(scope)
    # A complete run's answers change only if it is asked again, and it is then completed anew.
    predictions = select(Run.public_id, func.count()).join_from(Run, Prediction)
    predictions = predictions.where(Run.public_id.in_([run.id for run in runs]))
    asked = select(Run.completed_at).where(Run.asked_length_s.is_not(None))
    asked = asked.where(Run.public_id.in_([run.id for run in runs])).order_by(Run.id)
    return inputs_key(
        VERSION,
        scope.definition.model_dump(mode="json"),
        scope.study.status,
        of_procedures(procedures_drawn, Procedure.id),
        of_procedures(select(Procedure.annotations), Procedure.id),
        of_procedures(select(RecordingPart.fps).join(Procedure), Procedure.id, RecordingPart.fps),
        of_procedures(segments.add_columns(Segment.excluded).join(Procedure), Segment.id),
        of_procedures(
            items.join_from(Item, Procedure).outerjoin(Reference),
            *(Item.id, Reference.prompt, Reference.source),
        ),
        of_procedures(select(Item.clearance).join(Procedure), Item.id),
        of_procedures(select(Flag.state, Flag.in_bulk).join(Procedure), Flag.id),
        [(run.id, run.title, run.compared, run.outdated_reason, run.grouped_by) for run in runs],
        [(run.trunk, run.pretrained_on) for run in runs],
        _rows(scope, predictions.group_by(Run.public_id).order_by(Run.public_id)),
        *map(str, _rows(scope, asked)),
    )


def _rows(scope: Scope, query: Select[*tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return [*map(tuple, scope.session.connection().execute(query))]
