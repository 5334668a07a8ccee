"""Tests on what models do: one against another, with less data, and with longer stimuli."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from phasepanel.stats.clustered import Estimate, clustered_mean
from phasepanel.stats.contrasts import Contrast, contrast, values_by_cell
from phasepanel.stats.unavailable import Unavailable


def lead_between_models(
    leads: Sequence[float], procedures: Sequence[Hashable]
) -> Estimate | Unavailable:
    """The mean of one model's score minus another's on each item, clustered by procedure."""
    if len(set(procedures)) < 2:
        return Unavailable("An interval needs items of at least two procedures that both answer.")
    found = clustered_mean(leads, procedures, procedures)
    if isinstance(found, Unavailable):
        return Unavailable("All procedures gave one difference, so its uncertainty is unknown.")
    return found


def _is_no_worse(lead: Estimate | Unavailable, *, margin: float) -> bool:
    """Whether the 95% interval of people's lead over a model ends below the margin."""
    return isinstance(lead, Estimate) and lead.interval()[1] < margin


def matching_fractions(
    leads: Mapping[float, Estimate | Unavailable], *, margin: float
) -> list[float]:
    """The shares of the training data with which a model is shown to be no worse than people.

    They are tested from the largest down, until one fails. That fixed order keeps the chance of any
    false claim at 2.5% without a correction, whether or not more data always helps.
    """
    largest_first = sorted(leads, reverse=True)
    return list(takewhile(lambda share: _is_no_worse(leads[share], margin=margin), largest_first))


class Pair(NamedTuple):
    """A person's score on an item, and a model's on the same stimulus."""

    reader: Hashable
    procedure: Hashable
    item: Hashable
    person: float
    model: float


@dataclass(frozen=True)
class Gains:
    """What people and a model gain from one condition to another. None if a side has no pair."""

    people: float | None
    model: float | None
    people_estimate: Estimate | Unavailable
    model_estimate: Estimate | Unavailable
    # People's gain minus the model's.
    difference: float | None
    estimate: Estimate | Unavailable
    # The same readers met both conditions.
    is_paired: bool
    readers: int
    pairs: int


def gains(first: Sequence[Pair], second: Sequence[Pair]) -> Gains:
    """The difference of two gains, which is the change in people's lead over the model.

    Readers who met both conditions count with the items that have a pair in both. Different
    readers are compared as two sets, each against the model on its own items.
    """
    before, after = ({(p.reader, p.item) for p in side} for side in (first, second))
    if both := before & after:
        first, second = (
            [p for p in side if (p.reader, p.item) in both] for side in (first, second)
        )

    def change(value: Callable[[Pair], float]) -> Contrast:
        rows = (((p.reader, p.procedure, value(p)) for p in side) for side in (first, second))
        return contrast(*map(values_by_cell, rows), shared=True)

    lead = change(lambda pair: pair.person - pair.model)
    people, model = change(lambda pair: pair.person), change(lambda pair: pair.model)
    return Gains(
        people=people.difference,
        model=model.difference,
        people_estimate=people.estimate,
        model_estimate=model.estimate,
        difference=lead.difference,
        estimate=lead.estimate,
        is_paired=lead.is_paired,
        readers=len({pair.reader for pair in (*first, *second)}),
        pairs=len(first) + len(second),
    )
