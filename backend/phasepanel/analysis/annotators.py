"""Each annotator's own timelines, and the items on which they do not agree."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from phasepanel.analysis.scope import Scope
from phasepanel.annotations.naming import name_key
from phasepanel.annotations.written import own_timeline
from phasepanel.hashing import digest
from phasepanel.items.withdrawn import withdrawn_procedures
from phasepanel.procedures.models import Procedure
from phasepanel.procedures.timelines import stored_spans, vocabulary_of
from phasepanel.stats.grouping import grouped
from phasepanel.timeline import Timeline

# The SQL condition that a procedure has more than one annotator.
HAS_SEVERAL = Procedure.annotations[1].as_string().is_not(None)


class Annotated(NamedTuple):
    """One annotator's timeline of one procedure, under the study's present phases."""

    # As the files name them. It is empty for a procedure's only annotator, if they name nobody.
    annotator: str
    procedure: str
    timeline: Timeline
    # The import chose another annotator, so the study's own timeline owes nothing to this one.
    set_aside: bool


@dataclass(frozen=True)
class Annotator:
    """Someone who annotated some procedures. Whatever may be published has only their number."""

    number: int
    name: str
    # Their work, by the procedure's name.
    annotated: Mapping[str, Annotated]

    @property
    def title(self) -> str:
        return f"Annotator {self.number}"

    def phase_at(self, procedure: str, second: int) -> str | None:
        own = self.annotated.get(procedure)
        return own.timeline.phase_at(second) if own else None


def annotated_by_procedure(
    scope: Scope, *conditions: ColumnElement[bool]
) -> dict[str, list[Annotated]]:
    """The annotators' timelines of the procedures that meet the conditions and are in use.

    A procedure that release 0.1 imported has no entry, since only its voted timeline was kept.
    """
    vocabulary = vocabulary_of(scope.definition)
    rows = scope.session.execute(
        select(Procedure.name, Procedure.annotations)
        .where(Procedure.study_id == scope.study.id, Procedure.id.not_in(withdrawn_procedures()))
        .where(*conditions)
        .order_by(Procedure.name)
    )
    return {
        name: [
            Annotated(copy.annotator, name, own_timeline(copy, vocabulary), copy.set_aside)
            for copy in stored_spans(stored)
        ]
        for name, stored in rows
        if stored is not None
    }


def annotators_of(by_procedure: Mapping[str, list[Annotated]]) -> list[Annotator]:
    """The named annotators, from the one with the most procedures on.

    Ties are broken by a digest of their work: the alphabet would tell which author is which.
    """
    named = (each for copies in by_procedure.values() for each in copies if each.annotator)
    people = sorted(
        grouped(named, lambda each: name_key(each.annotator)).values(),
        key=lambda own: (-len(own), digest([s.end_s for e in own for s in e.timeline.segments])),
    )
    return [
        Annotator(number, own[0].annotator, {each.procedure: each for each in own})
        for number, own in enumerate(people, 1)
    ]


def has_annotators(scope: Scope) -> bool:
    """Whether some procedure in use has several annotators, whose phases can be compared."""
    shared = select(Procedure.id).where(Procedure.study_id == scope.study.id, HAS_SEVERAL)
    shared = shared.where(Procedure.id.not_in(withdrawn_procedures())).limit(1)
    return bool(scope.definition.phases and scope.session.scalar(shared))


def compared_annotators(scope: Scope) -> list[Annotator]:
    """The study's annotators, or none unless some procedure has several."""
    return annotators_of(annotated_by_procedure(scope)) if has_annotators(scope) else []


def is_disputed(copies: Iterable[Annotated], *, second: int, phase: str | None) -> bool | None:
    """Whether any annotator gives an item's second another phase than the item's, or none.

    It is not known, and so None, for an item that has no phase or fewer than two annotators.
    """
    given = [copy.timeline.phase_at(second) for copy in copies]
    return any(each != phase for each in given) if phase and len(given) > 1 else None
