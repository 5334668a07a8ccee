"""What the readers so far can tell, and how many more the quotas and the plan ask for.

It goes by the numbers of readers and never by their answers, so looking at it biases no test.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from phasepanel.analysis.participants import ParticipantRow
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.standing import Standing
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Cohort
from phasepanel.survey.quotas import Quotas, places_held
from phasepanel.survey.service import free_seats

if TYPE_CHECKING:
    from phasepanel.analysis.planning import Plan

POWER = 0.8
# Fewer than `phasepanel power` simulates, so that a page need not wait long.
_STUDIES = 500


@dataclass(frozen=True, slots=True)
class QuotaRow:
    group: str
    quota: int | None
    # Those who count or are under way.
    held: int
    places_left: int | None


@dataclass(frozen=True, slots=True)
class NeedRow:
    """A group that the plan compares with a model, judged by its comparison with fewest readers.

    A number of further participants is None if no number is enough with these procedures.
    """

    group: str
    analysed: int
    # Half of the 95% interval to expect on the difference between people and the model.
    interval_points: float | None
    more_for_difference: int | None
    more_for_equivalence: int | None


@dataclass(frozen=True)
class Targets:
    quotas: list[QuotaRow]
    needs: list[NeedRow]
    difference_points: float
    margin_points: float
    # The live seats that further participants can have. None if further readers share them.
    free_seats: int | None
    warnings: list[str]
    notes: list[str]


def targets(scope: Scope, people: Sequence[ParticipantRow]) -> Targets:
    # Imported late, so that a server starts without SciPy.
    from phasepanel.analysis.planning import assumptions, plan_for

    session, study, definition = scope.session, scope.study, scope.definition
    limits = Quotas.of(session, study=study, cohort=scope.cohort).limits
    quotas = Quotas(limits, places_held(session, study=study, cohort=scope.cohort))
    plan = replace(plan_for(session, study=study), share=1, seats=None)
    conditions: dict[str, list[str]] = {}
    for each in definition.analysis.comparisons(definition.profile, definition.conditions):
        if definition.design.ask_phase and each.condition in scope.read_alone:
            conditions.setdefault(each.group, []).append(each.condition)
    analysed = [person for person in people if person.standing == Standing.ANALYSED]
    free = None if definition.design.further_readers else free_seats(session, study=study)
    return Targets(
        quotas=[
            _quota(group, quotas) for group in definition.analysis.group_names(definition.profile)
        ],
        needs=[
            _need(definition, plan, group, theirs, analysed) for group, theirs in conditions.items()
        ],
        difference_points=plan.difference_points,
        margin_points=plan.margin_points,
        free_seats=free,
        warnings=_warnings(quotas, free) if scope.cohort == Cohort.LIVE else [],
        notes=[
            "These figures go by the numbers of readers, never by their answers. Decide when to "
            "stop by them or by a date: stopping on a result makes its p value too small.",
            f"Further participants must finish, and give {POWER:.0%} power to show a difference of "
            f"{plan.difference_points:g} points or equivalence within {plan.margin_points:g}. "
            + assumptions(plan),
        ],
    )


def _quota(group: str, quotas: Quotas) -> QuotaRow:
    quota, held = quotas.limits.get(group), quotas.held[group]
    return QuotaRow(group, quota, held, None if quota is None else max(0, quota - held))


def _need(
    definition: Definition,
    plan: "Plan",
    group: str,
    conditions: Sequence[str],
    analysed: Sequence[ParticipantRow],
) -> NeedRow:
    from phasepanel.analysis.planning import interval_points, people_per_reader, readers_for

    members = [person for person in analysed if group in (EVERYONE, person.group)]
    sections = 1 if definition.order_varies else definition.section_count
    readers = {c: sum(c in person.conditions[:sections] for person in members) for c in conditions}

    def more(*, equivalence: bool) -> int | None:
        needed = readers_for(plan, equivalence=equivalence, power=POWER, studies=_STUDIES)
        if isinstance(needed, Unavailable):
            return None
        return max(
            max(0, needed - n) * people_per_reader(definition, c) for c, n in readers.items()
        )

    return NeedRow(
        group=group,
        analysed=len(members),
        interval_points=interval_points(plan, readers=min(readers.values()), studies=_STUDIES),
        more_for_difference=more(equivalence=False),
        more_for_equivalence=more(equivalence=True),
    )


def _warnings(quotas: Quotas, free: int | None) -> list[str]:
    if free is None or quotas.kept <= free:
        return []
    return [
        f"The quotas have more places left ({quotas.kept:,}) than there are free seats ({free:,}). "
        "Add and prepare procedures, or lower the quotas."
    ]
