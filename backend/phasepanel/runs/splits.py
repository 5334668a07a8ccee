"""Which procedures train a fold and which test it. Always whole procedures, never frames."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from phasepanel.errors import UserError
from phasepanel.hashing import digest
from phasepanel.procedures.matching import natural_order


@dataclass(frozen=True)
class Split:
    training: tuple[str, ...]
    held_out: tuple[str, ...]
    validation: tuple[str, ...] = ()


def cross_validation(group_of: Mapping[str, str], *, folds: int, seed: int) -> list[Split]:
    """Folds of nearly equal size that part no group. There must be a group for each."""
    groups: dict[str, list[str]] = {}
    for name, group in group_of.items():
        groups.setdefault(group, []).append(name)
    held_out: list[set[str]] = [set() for _ in range(folds)]
    for group in sorted(groups, key=lambda one: (-len(groups[one]), digest(seed, "fold", one))):
        min(held_out, key=len).update(groups[group])
    return [Split(tuple(sorted(group_of.keys() - fold)), tuple(sorted(fold))) for fold in held_out]


def fixed_split(names: Sequence[str], sizes: str) -> Split:
    """`40/40` or `40/8/32`: so many to train, to validate and to test, in the order of names."""
    if not re.fullmatch(r"[1-9][0-9]{0,5}(/[1-9][0-9]{0,5}){1,2}", sizes):
        raise UserError(
            f"{sizes!r} is no split. Give the numbers of procedures to train and test on (40/40), "
            "or to train, validate and test on (40/8/32)."
        )
    counts = [int(count) for count in sizes.split("/")]
    if sum(counts) != len(names):
        raise UserError(
            f"The split {sizes} needs {sum(counts)} annotated procedures, and the study has "
            f"{len(names)}. Import the whole data set and nothing else, or change the split."
        )
    ordered = tuple(sorted(names, key=natural_order))
    return Split(
        training=ordered[: counts[0]],
        validation=ordered[counts[0] : -counts[-1]],
        held_out=ordered[-counts[-1] :],
    )


def with_fraction(split: Split, fraction: float, *, seed: int) -> Split:
    """The split with only this share of its training procedures, rounded up.

    A smaller share is always a subset of a larger one.
    """
    shuffled = sorted(split.training, key=lambda name: digest(seed, "fraction", name))
    count = max(math.ceil(round(fraction * len(shuffled), 6)), 1)
    return replace(split, training=tuple(sorted(shuffled[:count])))
