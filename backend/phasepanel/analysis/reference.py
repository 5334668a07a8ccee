"""The reference standard: how its annotators compare, and the data scored against each of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from phasepanel.analysis.annotators import Annotator
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.timelines import segment_rows
from phasepanel.stats.annotators import Boundary, boundaries, cross_table, transitions
from phasepanel.stats.clustered import Floats
from phasepanel.stats.grouping import grouped
from phasepanel.timeline import Span, Timeline


@dataclass(frozen=True)
class Compared:
    """Two annotators' timelines of one procedure, held against each other."""

    first: Annotator
    second: Annotator
    procedure: str
    # Seconds by the phase that each gives them. Those that the study excludes are left out.
    table: Floats
    boundaries: Sequence[Boundary]


def compare_annotators(data: StudyData, annotators: Sequence[Annotator]) -> list[Compared]:
    """Each two annotators, on each procedure that both have annotated."""
    excluded = grouped((s for s in segment_rows(data.scope) if s.excluded), lambda s: s.procedure)
    found: list[Compared] = []
    for procedure in data.procedures:
        spans = tuple(Span(s.label, s.start_s, s.end_s) for s in excluded.get(procedure.name, ()))
        theirs = [each for each in annotators if procedure.name in each.annotated]
        found += _on_procedure(
            procedure.name, theirs, spans, procedure.duration_s, data.definition.phase_names
        )
    return sorted(found, key=lambda each: (each.first.number, each.second.number))


def _on_procedure(
    name: str,
    annotators: Sequence[Annotator],
    excluded: tuple[Span, ...],
    duration_s: float,
    phases: Sequence[str],
) -> Iterator[Compared]:
    code = {phase: index for index, phase in enumerate([*phases, None])}
    seconds, changes = {}, {}
    for each in annotators:
        own = each.annotated[name].timeline
        shown = Timeline(own.segments, own.excluded + excluded)
        given = shown.phases_by_second(math.ceil(duration_s))
        seconds[each.number] = np.array([code[phase] for phase in given], dtype=np.int64)
        changes[each.number] = transitions((s.label, s.start_s, s.end_s) for s in own.segments)
    for a, b in combinations(annotators, 2):
        table = cross_table(seconds[a.number], seconds[b.number], phases=len(phases))
        yield Compared(a, b, name, table, boundaries(changes[a.number], changes[b.number]))


def undisputed_phases(data: StudyData) -> Mapping[str, str]:
    """The phase of each analysed item on which two or more annotators all agree, by its id."""
    items = (data.items[item] for item in {trial.item for trial in data.counted})
    return {item.id: item.phase for item in items if item.phase and item.disputed is False}


def phases_from(data: StudyData, annotator: Annotator) -> Mapping[str, str]:
    """The phase that the annotator gives each analysed item, by its id, where they give one."""
    items = (data.items[item] for item in {trial.item for trial in data.counted})
    given = {
        item.id: annotator.phase_at(item.procedure, item.second) for item in items if item.phase
    }
    return {item: phase for item, phase in given.items() if phase}
