"""Choosing a new reader's arm."""

from collections import Counter
from collections.abc import Mapping
from random import Random

from phasepanel.studies.definition.arms import Arm
from phasepanel.studies.definition.document import Definition


def choose_arm(definition: Definition, readers: Mapping[Arm, int], rng: Random) -> Arm:
    """The arm with the fewest readers. Ties go to the rarer length and order, then to chance."""
    stills = {condition.name for condition in definition.conditions if not condition.length_s}
    by_length: Counter[frozenset[str]] = Counter()
    by_order: Counter[bool] = Counter()
    for arm in definition.arms:
        by_length[frozenset(arm)] += readers.get(arm, 0)
        by_order[arm[0] in stills] += readers.get(arm, 0)

    def fullness(arm: Arm) -> tuple[int, int, float]:
        margins = by_length[frozenset(arm)] + by_order[arm[0] in stills]
        return readers.get(arm, 0), margins, rng.random()

    return min(definition.arms, key=fullness)
