"""What a study of a given size can show, in words."""

import math
from functools import lru_cache

from phasepanel.analysis.planning import Assisted, Plan, assumptions, readers_for
from phasepanel.stats.power import outlook, readers_needed
from phasepanel.stats.unavailable import Unavailable

_GAIN_STUDIES = 1000
GAIN_ASSUMPTIONS = (
    "A gain is tested over all groups together, uncorrected, for readers who alone are as "
    "accurate as the model."
)


def what_to_expect(plan: Plan, *, participants: int) -> str:
    """What so many participants can show: against a model, and of the gain from its help."""
    gains = [expected_gain(plan, each, participants=participants) for each in plan.assisted]
    rest = _against_a_model(plan, participants=participants)
    return " ".join([*gains, rest, *[GAIN_ASSUMPTIONS] * bool(gains)])


def _against_a_model(plan: Plan, *, participants: int) -> str:
    readers = round(participants * plan.share)
    equal, unequal = (
        outlook(
            plan.design(readers),
            scenario,
            margin=plan.margin_points / 100,
            alpha=plan.corrected_alpha,
        )
        for scenario in plan.scenarios
    )
    start = f"With {participants:,} participants"
    if plan.share < 1:
        start += f", or about {readers:,} in a comparison"
    if isinstance(equal, Unavailable) or isinstance(unequal, Unavailable):
        needs = "two readers" if readers < 2 else "two procedures"
        return f"{start}, people cannot be compared with a model: that needs {needs} or more."
    return (
        f"{start}, expect a 95% interval of ±{100 * equal.half_width:.1f} points on the difference "
        f"between people and a model. A true difference of {abs(plan.difference_points):g} points "
        f"would be shown in {unequal.differ:.0%} of such studies. If there is none, equivalence "
        f"within {plan.margin_points:g} points would be shown in {equal.equivalent:.0%}. "
        + assumptions(plan)
    )


@lru_cache(maxsize=256)
def expected_gain(plan: Plan, assisted: Assisted, *, participants: int) -> str:
    design = plan.design(round(participants * assisted.share), assisted.contrast)
    found = outlook(design, plan.gain, alpha=plan.alpha, studies=_GAIN_STUDIES)
    start = f"With {participants:,} participants, the gain under “{assisted.condition}”"
    if isinstance(found, Unavailable):
        return f"{start} cannot be tested: there are too few readers or procedures."
    return (
        f"{start} has a 95% interval of about ±{100 * found.half_width:.1f} points, and a true "
        f"gain of {plan.gain_points:g} points would be shown in {found.differ:.0%} of such studies."
    )


@lru_cache(maxsize=64)
def needed_for_gain(plan: Plan, assisted: Assisted, *, power: float) -> str:
    design = plan.design(0, assisted.contrast)
    needed = readers_needed(
        design, plan.gain, equivalence=False, alpha=plan.alpha, power=power, studies=_GAIN_STUDIES
    )
    goal = f"a gain of {plan.gain_points:g} points under “{assisted.condition}”"
    if isinstance(needed, Unavailable):
        return f"To show {goal}, with {power:.0%} power: {needed.reason}"
    total = math.ceil(round(needed / assisted.share, 6))
    return f"To show {goal}, with {power:.0%} power: {total:,} participants in all."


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
    lines += [needed_for_gain(plan, each, power=power) for each in plan.assisted]
    if plan.seats:
        lines.append(f"The study's prepared procedures have room for {plan.seats:,} participants.")
    return [*lines, assumptions(plan), *[GAIN_ASSUMPTIONS] * bool(plan.assisted)]
