"""The primary difference between people and a model, by profile answers and by attributes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from phasepanel.analysis.comparisons import compare_with_models
from phasepanel.analysis.participants import NOT_STATED
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.stats.grouping import grouped
from phasepanel.stats.subgroups import halved, p_levels_differ, pool_small
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.models import Cohort

# A smaller level would tell how a recognisable participant did, or single out a patient.
FEWEST_READERS = 5
FEWEST_PROCEDURES = 3
OTHERS = "Others, pooled"
_OF_PATIENTS = re.compile(r"(patient|subject)s?[\W_]*(id|name|no|number|code)?", re.IGNORECASE)

# A person's trial, and the run's on the same item.
Pair = tuple[Trial, Trial]


@dataclass(frozen=True)
class Factor:
    """A profile question or a procedure attribute, by which answers can be divided."""

    key: str
    of: Literal["reader", "procedure"]
    # The level of each reader's id or procedure's name that has one. Levels are in their order.
    levels: Mapping[str, str]
    is_planned: bool


@dataclass(frozen=True)
class Primary:
    """The primary comparisons of one condition with one run, with their groups taken together."""

    groups: Sequence[str]
    condition: str
    run: RunRow
    pairs: Sequence[Pair]


@dataclass(frozen=True)
class Division:
    """One primary difference, divided by one factor."""

    primary: Primary
    factor: Factor
    levels: Mapping[str, Sequence[Pair]]
    p_differ: float | Unavailable


def primaries(data: StudyData) -> list[Primary]:
    judged = (each for each in compare_with_models(data) if each.verdict is not None and each.pairs)
    found = []
    for own in grouped(judged, lambda each: (each.condition, each.name)).values():
        groups, condition, run = [each.group for each in own], own[0].condition, own[0].run
        assert run is not None
        if EVERYONE in groups or set(groups) == set(data.groups):
            groups = [EVERYONE]
        pairs = [pair for group in groups for pair in data.pairs(group, condition, run)]
        found.append(Primary(groups, condition, run, pairs))
    return found


def planned_keys(data: StudyData) -> list[str]:
    """The plan's subgroups. One that was added after the first live response was not planned."""
    frozen = data.scope.study.frozen_definition if data.scope.cohort == Cohort.LIVE else None
    first = (frozen or data.definition).analysis.subgroups
    return [key for key in data.definition.analysis.subgroups if key in first]


def factors(data: StudyData) -> list[Factor]:
    """Every profile question, and every attribute but one that names patients."""
    planned, found = planned_keys(data), []
    for question in data.definition.profile:
        given = {p.id: p.profile.get(question.key) for p in data.analysed.values()}
        levels = _levels(given, question.options)
        found.append(Factor(question.key, "reader", levels, question.key in planned))
    for key in sorted({key for procedure in data.procedures for key in procedure.attributes}):
        if not _OF_PATIENTS.fullmatch(key):
            levels = _levels({p.name: p.attributes.get(key) for p in data.procedures}, ())
            found.append(Factor(key, "procedure", levels, key in planned))
    return found


def divide(primary: Primary, factor: Factor) -> Division | None:
    """None unless at least two levels are large enough to show."""
    by_level = grouped(primary.pairs, lambda pair: factor.levels.get(getattr(pair[0], factor.of)))
    ordered = {name: by_level[name] for name in factor.levels.values() if name in by_level}
    if None in by_level:
        ordered[NOT_STATED] = ordered.get(NOT_STATED, []) + by_level[None]
    # A small panel reads every level of an attribute, which sets none of its readers apart.
    fewest = min(FEWEST_READERS, len({person.reader for person, _ in primary.pairs}))

    def is_large(pairs: Sequence[Pair]) -> bool:
        procedures = len({person.procedure for person, _ in pairs})
        has_cases = factor.of == "reader" or procedures >= FEWEST_PROCEDURES
        return has_cases and len({person.reader for person, _ in pairs}) >= fewest

    levels, rest = pool_small(ordered, is_large)
    if rest:
        levels[OTHERS] = [*levels.get(OTHERS, ()), *rest]
    if len(levels) < 2:
        return None
    observed = [
        [((p.score or 0) - (m.score or 0), p.reader, p.procedure) for p, m in pairs]
        for name, pairs in levels.items()
        if name != NOT_STATED
    ]
    return Division(primary, factor, levels, p_levels_differ(observed))


def _levels(given: Mapping[str, str | None], options: Sequence[str]) -> dict[str, str]:
    """The values that were given, sorted by level. Text that differs only in case is one level."""
    values = {
        key: text for key, value in given.items() if (text := " ".join((value or "").split()))
    }
    if not options and (halves := halved(values)):
        return halves
    order = [option.casefold() for option in options]
    alike = grouped(values, lambda key: values[key].casefold())
    names = sorted(
        alike, key=lambda name: (order.index(name) if name in order else len(order), name)
    )
    return {key: values[alike[name][0]] for name in names for key in alike[name]}
