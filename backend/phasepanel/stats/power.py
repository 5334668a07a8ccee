"""How many readers a comparison of people with a model needs, by simulating whole studies."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from phasepanel.stats.clustered import NO_VARIATION, Estimate, Floats, two_way_variance
from phasepanel.stats.unavailable import Unavailable

# Standard deviations on the logit scale. An item is as hard for readers as for the model.
ITEM_SD = 1.0
READER_SD = 0.5
MODEL_BY_PROCEDURE_SD = 0.5
GROUP_BY_PROCEDURE_SD = 0.35

MOST_READERS = 2000
ANSWERS_PER_BATCH = 500_000


@dataclass(frozen=True, slots=True)
class Design:
    """The size of a simulated study.

    Readers take procedures in turn. Without a number of `procedures`, none is shared.
    """

    readers: int
    procedures: int | None = None
    procedures_per_reader: int = 1
    items: int = 17


@dataclass(frozen=True, slots=True)
class Scenario:
    """The model's true accuracy, and people's lead over it, as fractions."""

    accuracy: float = 0.55
    difference: float = 0.0


@dataclass(frozen=True, slots=True)
class Outlook:
    """What to expect of a study, from many simulated ones.

    The shares of simulated studies that show each finding, and their median 95% half-width.
    """

    differ: float
    equivalent: float
    half_width: float
    mean_difference: float


def outlook(
    design: Design,
    scenario: Scenario,
    *,
    margin: float = 0.05,
    alpha: float = 0.05,
    studies: int = 2000,
    seed: int = 0,
) -> Outlook | Unavailable:
    """What the clustered test will find. Divide `alpha` by the number of primary comparisons."""
    cells = design.readers * design.procedures_per_reader
    pool = min(design.procedures or cells, cells)
    if min(design.readers, pool) < 2:
        return Unavailable("An interval needs at least two readers and two procedures.")
    readers = np.arange(cells) // design.procedures_per_reader
    procedures = np.arange(cells) % pool
    rng = np.random.default_rng(seed)
    batch = max(1, ANSWERS_PER_BATCH // (cells * design.items))
    means: list[float] = []
    errors: list[float] = []
    for done in range(0, studies, batch):
        leads = _simulate(design, scenario, pool, min(batch, studies - done), rng)
        mean = leads.mean(axis=1)
        means += mean.tolist()
        variance = two_way_variance((leads - mean[:, None]) / cells, readers, procedures)
        errors += np.sqrt(variance).tolist()
    df = min(design.readers, pool) - 1
    tested = [Estimate(m, se, df) for m, se in zip(means, errors, strict=True) if se > NO_VARIATION]
    return Outlook(
        differ=sum(e.p < alpha for e in tested) / studies,
        equivalent=sum(e.p_equivalent(margin) < alpha for e in tested) / studies,
        half_width=Estimate(0, float(np.median(errors)), df).interval()[1],
        mean_difference=float(np.mean(means)),
    )


def readers_needed(
    design: Design,
    scenario: Scenario,
    *,
    equivalence: bool,
    margin: float = 0.05,
    alpha: float = 0.05,
    power: float = 0.8,
    studies: int = 2000,
    seed: int = 0,
) -> int | Unavailable:
    """How many readers a study needs to show a difference, or equivalence, with the given power."""
    if equivalence and abs(scenario.difference) >= margin:
        return Unavailable("Equivalence cannot be shown: the true difference reaches the margin.")
    if not equivalence and scenario.difference == 0:
        return Unavailable("A difference of zero cannot be shown by any number of readers.")

    def enough(readers: int) -> bool:
        sized = replace(design, readers=readers)
        result = outlook(sized, scenario, margin=margin, alpha=alpha, studies=studies, seed=seed)
        if isinstance(result, Unavailable):
            return False
        return (result.equivalent if equivalence else result.differ) >= power

    needed = _least(enough)
    if needed is None:
        advice = " More procedures would help." if design.procedures else ""
        return Unavailable(f"Even {MOST_READERS:,} readers do not give {power:.0%} power.{advice}")
    return needed


def _least(enough: Callable[[int], bool]) -> int | None:
    too_few, plenty = 1, 16
    while not enough(plenty):
        if plenty == MOST_READERS:
            return None
        too_few, plenty = plenty, min(2 * plenty, MOST_READERS)
    # Closer than 2% is beyond what the simulation can tell apart.
    while plenty - too_few > max(1, plenty // 50):
        middle = (too_few + plenty) // 2
        too_few, plenty = (too_few, middle) if enough(middle) else (middle, plenty)
    return plenty


def _simulate(
    design: Design, scenario: Scenario, pool: int, studies: int, rng: np.random.Generator
) -> Floats:
    """People's accuracy minus the model's, for each study and each reader's procedure."""

    def effect(sd: float, count: int, items: int = 1) -> Floats:
        return sd * rng.standard_normal((studies, count, items))

    def accuracy(logits: Floats) -> Floats:
        right: Floats = (rng.random(logits.shape) * (1 + np.exp(-logits)) < 1).mean(axis=2)
        return right

    procedures = np.arange(design.readers * design.procedures_per_reader) % pool
    ease = effect(ITEM_SD, pool, design.items)
    model = _intercept(scenario.accuracy, math.hypot(ITEM_SD, MODEL_BY_PROCEDURE_SD))
    people = _intercept(
        scenario.accuracy + scenario.difference,
        math.hypot(ITEM_SD, READER_SD, GROUP_BY_PROCEDURE_SD),
    )
    skill = effect(READER_SD, design.readers).repeat(design.procedures_per_reader, axis=1)
    of_people = accuracy(
        (people + effect(GROUP_BY_PROCEDURE_SD, pool) + ease)[:, procedures] + skill
    )
    # The model answers an item once, however many readers see it.
    of_model = accuracy(model + effect(MODEL_BY_PROCEDURE_SD, pool) + ease)[:, procedures]
    return of_people - of_model


def _intercept(accuracy: float, sd: float) -> float:
    """The logit at which normal effects of this SD average out to the given accuracy."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    logits = np.linspace(-12, 12, 481)
    averages = special.expit(logits[:, None] + sd * nodes) @ weights / weights.sum()
    return float(np.interp(accuracy, averages, logits))
