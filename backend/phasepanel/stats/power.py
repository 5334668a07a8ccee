"""How many readers a comparison needs, by simulating whole studies."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from numpy.typing import NDArray
from scipy import special

from phasepanel.stats.clustered import (
    NO_VARIATION,
    Estimate,
    Floats,
    clustered_contrast,
    crossed_variance,
    two_way_variance,
)
from phasepanel.stats.unavailable import Unavailable

# Standard deviations on the logit scale. An item is as hard for readers as for the model.
ITEM_SD = 1.0
READER_SD = 0.5
MODEL_BY_PROCEDURE_SD = 0.5
GROUP_BY_PROCEDURE_SD = 0.35
# How much the gain of assistance differs between readers, and between procedures.
GAIN_SD = 0.35
# The share of first answers that a reader thinks over afresh on seeing a suggestion.
RECONSIDERED = 0.5

MOST_READERS = 2000
ANSWERS_PER_BATCH = 500_000
# Where readers have several procedures, fewer studies are simulated if each has more answers.
LARGE_STUDY_ANSWERS = 5000


class Contrast(StrEnum):
    """Which two accuracies are compared."""

    MODEL = auto()  # people's, and a model's on the same items
    ROUNDS = auto()  # a reader's answers after a suggestion, and just before it
    SITTINGS = auto()  # a reader's assisted answers, and their own from before a washout
    ARMS = auto()  # the half of the readers who are assisted, and the other half


@dataclass(frozen=True, slots=True)
class Design:
    """The size of a simulated study.

    Readers take procedures in turn. Without a number of `procedures`, none is shared. If each
    takes as many as there are, the design is crossed.
    """

    readers: int
    procedures: int | None = None
    procedures_per_reader: int = 1
    items: int = 17
    contrast: Contrast = Contrast.MODEL


@dataclass(frozen=True, slots=True)
class Scenario:
    """The true accuracy of the model, or of readers alone, and the lead over it, as fractions."""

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
    """What the design's test will find. Divide `alpha` by the number of primary comparisons."""
    cells = design.readers * design.procedures_per_reader
    pool = min(design.procedures or cells, cells)
    if min(design.readers // (2 if design.contrast == Contrast.ARMS else 1), pool) < 2:
        return Unavailable("An interval needs at least two readers and two procedures.")
    if pool < design.procedures_per_reader:
        return Unavailable("Each reader would need more procedures than there are.")
    rng, answers = np.random.default_rng(seed), cells * design.items
    if design.procedures_per_reader > 1:
        studies = min(studies, max(studies * LARGE_STUDY_ANSWERS // answers, 50))
    batch = max(1, ANSWERS_PER_BATCH // answers)
    found: list[Estimate] = []
    for done in range(0, studies, batch):
        values = _simulate(design, scenario, pool, min(batch, studies - done), rng)
        found += _estimates(design, pool, values)
    tested = [each for each in found if each.se > NO_VARIATION]
    errors, df = np.array([(each.se, each.df) for each in found]).T
    return Outlook(
        differ=sum(e.p < alpha for e in tested) / studies,
        equivalent=sum(e.p_equivalent(margin) < alpha for e in tested) / studies,
        half_width=min(float(np.median(special.stdtrit(df, 0.975) * errors)), 1),
        mean_difference=float(np.mean([each.mean for each in found])),
    )


def _estimates(design: Design, pool: int, values: Floats) -> list[Estimate]:
    """Each study's estimate, by the test that the report uses for this design."""
    cells = values.shape[1]
    readers, procedures = np.arange(cells) // design.procedures_per_reader, np.arange(cells) % pool
    if design.contrast == Contrast.ARMS:
        sides = _is_assisted(design).tolist(), readers.tolist(), procedures.tolist()
        results = (clustered_contrast(study.tolist(), *sides) for study in values)
        return [each if isinstance(each, Estimate) else Estimate(0, 0, 1) for each in results]
    means = values.mean(axis=1)
    if design.procedures_per_reader == pool:
        table = values.reshape(-1, design.readers, pool)
        variance, df = crossed_variance(table, np.ones_like(table))
    else:
        variance = two_way_variance((values - means[:, None]) / cells, readers, procedures)
        df = np.full_like(means, min(design.readers, pool) - 1)
    return [Estimate(*row) for row in np.stack([means, np.sqrt(variance), df], axis=1).tolist()]


def _is_assisted(design: Design) -> NDArray[np.bool_]:
    """For each reader's procedure, whether they are in the assisted arm: the later half is."""
    later = np.arange(design.readers) >= design.readers // 2
    return later.repeat(design.procedures_per_reader)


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

    most = max(MOST_READERS // design.procedures_per_reader, 64)
    needed = _least(enough, most)
    if needed is None:
        advice = " More procedures would help." if design.procedures else ""
        return Unavailable(f"Even {most:,} readers do not give {power:.0%} power.{advice}")
    return needed


def _least(enough: Callable[[int], bool], most: int) -> int | None:
    too_few, plenty = 1, 16
    while not enough(plenty):
        if plenty == most:
            return None
        too_few, plenty = plenty, min(2 * plenty, most)
    # Closer than 2% is beyond what the simulation can tell apart.
    while plenty - too_few > max(1, plenty // 50):
        middle = (too_few + plenty) // 2
        too_few, plenty = (too_few, middle) if enough(middle) else (middle, plenty)
    return plenty


def _simulate(
    design: Design, scenario: Scenario, pool: int, studies: int, rng: np.random.Generator
) -> Floats:
    """The lead in accuracy, for each study and each reader's procedure.

    Between arms, where no reader has both sides, it is the accuracy itself.
    """
    procedures = np.arange(design.readers * design.procedures_per_reader) % pool

    def by_procedure(sd: float, items: int = 1) -> Floats:
        return (sd * rng.standard_normal((studies, pool, items)))[:, procedures]

    def by_reader(sd: float) -> Floats:
        effects = sd * rng.standard_normal((studies, design.readers, 1))
        return effects.repeat(design.procedures_per_reader, axis=1)

    def accuracy(logits: Floats, luck: Floats) -> Floats:
        right: Floats = (luck * (1 + np.exp(-logits)) < 1).mean(axis=2)
        return right

    ease, skill = by_procedure(ITEM_SD, design.items), by_reader(READER_SD)
    people = by_procedure(GROUP_BY_PROCEDURE_SD) + ease + skill
    people_sd = math.hypot(ITEM_SD, READER_SD, GROUP_BY_PROCEDURE_SD)
    ahead, luck = scenario.accuracy + scenario.difference, rng.random(people.shape)
    if design.contrast == Contrast.MODEL:
        model = _intercept(scenario.accuracy, math.hypot(ITEM_SD, MODEL_BY_PROCEDURE_SD))
        # The model answers an item once, however many readers see it.
        logits = (model + by_procedure(MODEL_BY_PROCEDURE_SD) + ease)[:, :pool]
        of_model = accuracy(logits, rng.random(logits.shape))[:, procedures]
        return accuracy(_intercept(ahead, people_sd) + people, luck) - of_model
    alone = accuracy(_intercept(scenario.accuracy, people_sd) + people, luck)
    anew = rng.random(luck.shape) < (RECONSIDERED if design.contrast == Contrast.ROUNDS else 1)
    helped = _intercept(ahead, math.hypot(people_sd, GAIN_SD, GAIN_SD)) + people
    assisted = accuracy(
        helped + by_reader(GAIN_SD) + by_procedure(GAIN_SD),
        np.where(anew, rng.random(luck.shape), luck),
    )
    if design.contrast == Contrast.ARMS:
        return np.where(_is_assisted(design), assisted, alone)
    return assisted - alone


def _intercept(accuracy: float, sd: float) -> float:
    """The logit at which normal effects of this SD average out to the given accuracy."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    logits = np.linspace(-12, 12, 481)
    averages = special.expit(logits[:, None] + sd * nodes) @ weights / weights.sum()
    return float(np.interp(accuracy, averages, logits))
