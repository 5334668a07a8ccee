"""Arms: which conditions one participant meets, and in which order."""

from collections.abc import Sequence

from phasepanel.studies.definition.base import SettingError, require_unique
from phasepanel.studies.definition.sampling import Condition
from phasepanel.studies.definition.survey import Design

Arm = tuple[str, ...]
"""The names of a participant's conditions, in the order in which they meet them."""


def arms_of(conditions: Sequence[Condition], design: Design) -> tuple[Arm, ...]:
    """The stills, if there are any, with each snippet length in turn; and perhaps each reversed.

    Suggestions teach, so assisted conditions come last. A condition that shows them from the start
    replaces its unassisted twin in an arm of its own, unless a washout lets a reader meet both.
    """
    lengths_s = sorted({c.length_s for c in conditions if c.length_s}) or [0]
    arms: list[Arm] = []
    for length_s in lengths_s:
        met = [c for c in conditions if c.length_s in (0, length_s)]
        shown = {c.length_s for c in met if c.assist == "with"}
        sides = [met]
        if shown and not design.washout_days:
            helped = [c for c in met if c.assist or c.length_s not in shown]
            sides = [[c for c in met if c.assist != "with"], helped]
        arms += [tuple(c.name for c in sorted(s, key=lambda c: bool(c.assist))) for s in sides]
    if design.order == "counterbalanced":
        arms += [arm[::-1] for arm in arms if len(arm) > 1]
    return tuple(arms)


def check_arms(conditions: Sequence[Condition], design: Design) -> None:
    require_unique((condition.name for condition in conditions), "condition's name", "conditions")
    for assisted in (False, True):
        lengths_s = (c.length_s for c in conditions if bool(c.assist) == assisted)
        require_unique(lengths_s, "assisted " * assisted + "condition's length", "conditions")
    if design.washout_days and len(arms_of(conditions, design)[0]) < 2:
        advice = "a washout lies between two conditions, and a reader meets only one; give 0"
        raise SettingError(advice, "design", "washout_days")
    unassisted = {c.length_s for c in conditions if not c.assist}
    for number, condition in enumerate(conditions):
        if condition.assist == "with" and condition.length_s not in unassisted:
            advice = "add an unassisted condition of the same length, to compare this one with"
            raise SettingError(advice, "conditions", number, "assist")
        if condition.assist and design.order == "counterbalanced":
            advice = "assisted conditions come last, so choose a fixed order"
            raise SettingError(advice, "design", "order")
