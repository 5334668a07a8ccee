"""What a simulation assumes about a study, and how many readers it then needs."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.items.models import Item, ItemStatus
from phasepanel.stats.power import Contrast, Design, Scenario, outlook, readers_needed
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.definition.sampling import Condition
from phasepanel.studies.models import Study
from phasepanel.survey.pool import load_pool


class Assisted(NamedTuple):
    """An assisted condition, and the part of all participants whose answers give its gain."""

    condition: str
    contrast: Contrast
    share: float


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
    per_reader: int | Literal["all"] = 1
    seats: int | None = None
    accuracy_percent: float = 55
    difference_points: float = 10
    assisted: tuple[Assisted, ...] = ()
    gain_points: float = 5

    def __post_init__(self) -> None:
        leads = [self.difference_points, *[self.gain_points] * bool(self.assisted)]
        are_possible = all(0 < self.accuracy_percent + lead < 100 for lead in leads)
        if not (1 < self.accuracy_percent < 100 and are_possible):
            raise UserError(
                "Give the accuracy in percent, such as 55. With the difference or gain added, it "
                "must still lie between 0 and 100."
            )
        if not 0 < self.margin_points < 100:
            raise UserError("Give the margin in points between 0 and 100, such as 5.")

    @property
    def scenarios(self) -> tuple[Scenario, Scenario]:
        """The two cases to simulate: people level with the model, and ahead by the difference."""
        accuracy = self.accuracy_percent / 100
        return Scenario(accuracy), Scenario(accuracy, self.difference_points / 100)

    @property
    def corrected_alpha(self) -> float:
        """Holm's strictest step, which a comparison must pass if the others show nothing."""
        return self.alpha / self.comparisons

    @property
    def gain(self) -> Scenario:
        """Readers who alone are as accurate as the model, and gain so much from its help."""
        return Scenario(self.accuracy_percent / 100, self.gain_points / 100)

    def design(self, readers: int, contrast: Contrast = Contrast.MODEL) -> Design:
        each = (self.procedures or 1) if self.per_reader == "all" else self.per_reader
        return Design(readers, self.procedures, each, self.items, contrast)


def plan_for(session: Session, *, study: Study) -> Plan:
    """The plan for the study's pool as it stands, with the items that its procedures have."""
    pool = load_pool(session, study=study).procedure_ids
    plan = plan_of(study.definition, pool=len(pool))
    theirs = Item.procedure_id.in_(pool), Item.status == ItemStatus.ACTIVE
    items = session.scalars(select(func.count()).where(*theirs)).one()
    return replace(plan, items=max(round(items / len(pool)), 1)) if pool else plan


def plan_of(definition: Definition, *, pool: int) -> Plan:
    """The plan that follows from a study file, if its groups are of equal size."""
    analysis, design = definition.analysis, definition.design
    comparisons = analysis.comparisons(definition.profile, definition.conditions)
    groups = len(analysis.group_names(definition.profile))
    parts = [
        (1 if c.group == EVERYONE else groups) * people_per_reader(definition, c.condition)
        for c in comparisons
    ]
    shared = design.readers_per_procedure > 1 or design.further_readers or design.is_crossed
    return Plan(
        items=definition.sampling.items,
        margin_points=analysis.margin_points,
        alpha=analysis.alpha,
        comparisons=max(len(comparisons), 1),
        share=1 / max(parts, default=2 if definition.order_varies else 1),
        procedures=pool if shared and pool else None,
        per_reader=design.procedures_per_reader,
        seats=None if design.further_readers else design.capacity(pool),
        assisted=tuple(_assisted(definition, c) for c in definition.conditions if c.assist),
    )


def _assisted(definition: Definition, condition: Condition) -> Assisted:
    contrast = Contrast.SITTINGS if definition.design.washout_days else Contrast.ARMS
    lengths = len(definition.snippet_lengths_s) if condition.length_s else 1
    is_after = condition.assist == "after"
    return Assisted(condition.name, Contrast.ROUNDS if is_after else contrast, 1 / lengths)


def with_design(plan: Plan, *, per_reader: str | None, assist: str | None) -> Plan:
    """The plan with other procedures per reader, as typed, or with this form of assistance."""
    if per_reader == "all":
        plan = replace(plan, per_reader="all", seats=None)
    elif per_reader is not None:
        if not (per_reader.isdecimal() and len(per_reader) < 5 and 1 <= int(per_reader) <= 1000):
            raise UserError("Give the procedures per reader as a number up to 1000, or as all.")
        plan = replace(plan, per_reader=int(per_reader), seats=None)
    if plan.per_reader == "all" and (plan.procedures or 0) < 2:
        raise UserError("Say how many procedures the panel reads, or prepare at least two.")
    if (each := plan.design(0).procedures_per_reader) > (plan.procedures or each):
        raise UserError(f"A reader cannot get {each:,} of {plan.procedures:,} procedures.")
    if assist:
        contrast = Contrast.ROUNDS if assist == "after" else Contrast.ARMS
        # Of two arms, only the unassisted one is compared with the model.
        had_arms = any(each.contrast == Contrast.ARMS for each in plan.assisted)
        share = min(plan.share * (2 if had_arms else 1), 1) / (2 if assist == "with" else 1)
        plan = replace(plan, share=share, assisted=(Assisted(assist, contrast, 1),))
    return plan


def people_per_reader(definition: Definition, condition: str) -> int:
    """Of how many participants one reads this condition in the main analysis.

    Each gets one arm, and where order varies only their first section counts.
    """
    counted = [arm[:1] if definition.order_varies else arm for arm in definition.arms]
    return round(len(counted) / sum(condition in arm for arm in counted))


@lru_cache(maxsize=64)
def readers_for(
    plan: Plan, *, equivalence: bool, power: float, studies: int = 2000
) -> int | Unavailable:
    """How many readers one comparison needs to show the plan's difference, or equivalence."""
    equal, unequal = plan.scenarios
    return readers_needed(
        plan.design(0),
        equal if equivalence else unequal,
        equivalence=equivalence,
        margin=plan.margin_points / 100,
        alpha=plan.corrected_alpha,
        power=power,
        studies=studies,
    )


@lru_cache(maxsize=256)
def interval_points(plan: Plan, *, readers: int, studies: int) -> float | None:
    """Half of the 95% interval to expect from so many readers. None if they are too few for one."""
    # Large studies differ little from each other, and each takes long to simulate.
    studies = min(studies, max(10, 50_000 // max(readers, 1)))
    design = plan.design(readers)
    found = outlook(design, plan.scenarios[0], studies=studies)
    return None if isinstance(found, Unavailable) else round(100 * found.half_width, 1)


def assumptions(plan: Plan) -> str:
    """A sentence on what the simulation takes for granted."""
    pool = f"{plan.procedures:,} shared procedures" if plan.procedures else "their own procedure"
    if plan.per_reader == "all":
        pool = f"each of {plan.procedures or 0:,} procedures (tested by Obuchowski–Rockette)"
    elif plan.per_reader > 1:
        among = f"among {plan.procedures:,} shared ones" if plan.procedures else "of their own"
        pool = f"each of {plan.per_reader:,} procedures {among}"
    corrected = f" corrected for {plan.comparisons} comparisons" if plan.comparisons > 1 else ""
    items = "1 item" if plan.items == 1 else f"{plan.items} items"
    groups = ", groups of equal size" if plan.share < 1 else ""
    return (
        f"Simulated with readers who finish {items} of {pool}{groups}, a model that is "
        f"{plan.accuracy_percent:g}% accurate, and a level of {plan.alpha:g}{corrected}."
    )
