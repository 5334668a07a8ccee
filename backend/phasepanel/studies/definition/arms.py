"""Arms: which conditions one participant meets, and in which order."""

from collections.abc import Sequence

from phasepanel.studies.definition.sampling import Condition

Arm = tuple[str, ...]
"""The names of a participant's conditions, in the order in which they meet them."""


def arms_of(conditions: Sequence[Condition], *, counterbalanced: bool) -> tuple[Arm, ...]:
    """The still, if there is one, with each snippet length in turn; and perhaps each reversed."""
    lengths_s = sorted(c.length_s for c in conditions if c.length_s) or [0]
    arms = [tuple(c.name for c in conditions if c.length_s in (0, each)) for each in lengths_s]
    if counterbalanced:
        arms += [arm[::-1] for arm in arms if len(arm) > 1]
    return tuple(arms)
