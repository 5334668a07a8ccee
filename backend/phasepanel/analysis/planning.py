"""What a study of a given size can show, in words."""

import math
from dataclasses import dataclass
from functools import lru_cache

from phasepanel.errors import UserError
from phasepanel.stats.power import Design, Scenario, outlook, readers_needed
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.document import Definition


@dataclass(frozen=True, slots=True)
class Plan:
    """What a simulation assumes about a study.

    `share` is the part of all participants that the smallest primary comparison draws on.
    `procedures` is the size of a pool that readers share; without it each has their own.
    """

    items: int = 17
    margin_points: float = 5
    alpha: float = 0.05
    comparisons: int = 1
    share: float = 1
    procedures: int | None = None
    seats: int | None = None
    accuracy_percent: float = 55
    difference_points: float = 10

    def __post_init__(self) -> None:
        people_percent = self.accuracy_percent + self.difference_points
        if not (1 < self.accuracy_percent < 100 and 0 < people_percent < 100):
            raise UserError(
                "Give the accuracy in percent, such as 55. With the difference added, it must "
                "still lie between 0 and 100."
            )
        if not 0 < self.margin_points < 100:
            raise UserError("Give the margin in points between 0 and 100, such as 5.")

    @property
    def scenarios(self) -> tuple[Scenario, Scenario]:
        """The two cases to simulate: people level with the model, and ahead by the difference."""
        accuracy = self.accuracy_percent / 100
        return Scenario(accuracy), Scenario(accuracy, self.difference_points / 100)


def plan_of(definition: Definition, *, pool: int) -> Plan:
    """The plan that follows from a study file, if its groups are of equal size."""
    analysis, design = definition.analysis, definition.design
    comparisons = analysis.comparisons(definition.profile, definition.conditions)
    groups = len(analysis.group_names(definition.profile))
    parts = [
        (1 if c.group == EVERYONE else groups) * people_per_reader(definition, c.condition)
        for c in comparisons
    ]
    shared = design.readers_per_procedure > 1 or design.further_readers
    return Plan(
        items=definition.sampling.items,
        margin_points=analysis.margin_points,
        alpha=analysis.alpha,
        comparisons=max(len(comparisons), 1),
        share=1 / max(parts, default=2 if definition.order_varies else 1),
        procedures=pool if shared and pool else None,
        seats=None if design.further_readers else pool * design.readers_per_procedure,
    )


def people_per_reader(definition: Definition, condition: str) -> int:
    """Of how many participants one reads this condition in the main analysis.

    Each gets one snippet length, and where order varies only their first section counts.
    """
    lengths = len(definition.snippet_lengths_s) if definition.length_of(condition) else 1
    return lengths * (2 if definition.order_varies else 1)


def expected_interval(definition: Definition, *, readers: int) -> str:
    """What the study can expect to show if it fills all of its `readers` seats."""
    plan = plan_of(definition, pool=readers // definition.design.readers_per_procedure)
    return what_to_expect(plan, participants=readers)


def what_to_expect(plan: Plan, *, participants: int) -> str:
    readers = round(participants * plan.share)
    design = Design(readers, plan.procedures, items=plan.items)
    equal, unequal = (
        outlook(design, scenario, margin=plan.margin_points / 100, alpha=_alpha(plan))
        for scenario in plan.scenarios
    )
    start = f"With {participants:,} participants"
    if plan.share < 1:
        start += f", or about {readers:,} in a comparison"
    if isinstance(equal, Unavailable) or isinstance(unequal, Unavailable):
        return f"{start}, people cannot be compared with a model: that needs two readers or more."
    return (
        f"{start}, expect a 95% interval of ±{100 * equal.half_width:.1f} points on the difference "
        f"between people and a model. A true difference of {abs(plan.difference_points):g} points "
        f"would be shown in {unequal.differ:.0%} of such studies. If there is none, equivalence "
        f"within {plan.margin_points:g} points would be shown in {equal.equivalent:.0%}. "
        + assumptions(plan)
    )


def participants_needed(plan: Plan, *, power: float) -> list[str]:
    goals = {
        f"a true difference of {abs(plan.difference_points):g} points": False,
        f"equivalence within {plan.margin_points:g} points, if there is no difference": True,
    }
    lines = []
    for goal, is_equivalence in goals.items():
        needed = readers_for(plan, equivalence=is_equivalence, power=power)
        if isinstance(needed, Unavailable):
            answer = needed.reason
        elif plan.share < 1:
            total = math.ceil(round(needed / plan.share, 6))
            answer = f"{needed:,} readers in each comparison, so {total:,} participants in all."
        else:
            answer = f"{needed:,} readers."
        lines.append(f"To show {goal}, with {power:.0%} power: {answer}")
    if plan.seats:
        lines.append(f"The study's prepared procedures have room for {plan.seats:,} participants.")
    return [*lines, assumptions(plan)]


@lru_cache(maxsize=64)
def readers_for(
    plan: Plan, *, equivalence: bool, power: float, studies: int = 2000
) -> int | Unavailable:
    """How many readers one comparison needs to show the plan's difference, or equivalence."""
    equal, unequal = plan.scenarios
    return readers_needed(
        Design(0, plan.procedures, items=plan.items),
        equal if equivalence else unequal,
        equivalence=equivalence,
        margin=plan.margin_points / 100,
        alpha=_alpha(plan),
        power=power,
        studies=studies,
    )


@lru_cache(maxsize=256)
def interval_points(plan: Plan, *, readers: int, studies: int) -> float | None:
    """Half of the 95% interval to expect from so many readers. None if they are too few for one."""
    # Large studies differ little from each other, and each takes long to simulate.
    studies = min(studies, max(10, 50_000 // max(readers, 1)))
    design = Design(readers, plan.procedures, items=plan.items)
    found = outlook(design, plan.scenarios[0], studies=studies)
    return None if isinstance(found, Unavailable) else round(100 * found.half_width, 1)


def _alpha(plan: Plan) -> float:
    """Holm's strictest step, which a comparison must pass if the others show nothing."""
    return plan.alpha / plan.comparisons


def assumptions(plan: Plan) -> str:
    """A sentence on what the simulation takes for granted."""
    pool = f"{plan.procedures:,} shared procedures" if plan.procedures else "their own procedure"
    corrected = f" corrected for {plan.comparisons} comparisons" if plan.comparisons > 1 else ""
    groups = ", groups of equal size" if plan.share < 1 else ""
    return (
        f"Simulated with readers who finish {plan.items} items of {pool}{groups}, a model that is "
        f"{plan.accuracy_percent:g}% accurate, and a level of {plan.alpha:g}{corrected}."
    )
