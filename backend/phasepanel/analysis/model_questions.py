"""Which runs and answers go into the tests between models, on training data and on snippets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from phasepanel.analysis.comparisons import lead_over_model
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.runs.models import Origin
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.model_tests import Gains, Pair, gains, lead_between_models
from phasepanel.stats.unavailable import Unavailable
from phasepanel_spec.models import MODELS

Pairs = Sequence[tuple[Trial, Trial]]


@dataclass(frozen=True)
class BetweenModels:
    """Two runs on the items that both answer, whether or not anyone has read those."""

    first: RunRow
    second: RunRow
    pairs: Pairs
    # The second's score minus the first's.
    estimate: Estimate | Unavailable


@dataclass(frozen=True)
class DataNeed:
    """One group under one condition, against a model with each share of the training data."""

    group: str
    condition: str
    # From the most data to the least. Each run has pairs for the very same responses.
    runs: Mapping[RunRow, Pairs]

    @property
    def leads(self) -> dict[float, Estimate | Unavailable]:
        return {run.fraction: lead_over_model(pairs) for run, pairs in self.runs.items()}


@dataclass(frozen=True)
class SnippetGain:
    """What one group gains from stills to snippets, beside a model's runs for the two."""

    group: str
    conditions: tuple[str, str]
    runs: tuple[RunRow, RunRow]
    gains: Gains


def between_models(data: StudyData) -> list[BetweenModels]:
    """Every two of the runs that the report uses."""
    found = []
    for first, second in combinations(data.phase_runs, 2):
        theirs = data.predictions[second.id]
        pairs = [
            (t, theirs[item]) for item, t in data.predictions[first.id].items() if item in theirs
        ]
        leads = [(b.score or 0) - (a.score or 0) for a, b in pairs]
        estimate = lead_between_models(leads, [a.procedure for a, _ in pairs])
        found.append(BetweenModels(first, second, pairs, estimate))
    return found


def data_needs(data: StudyData) -> Iterator[DataNeed]:
    """For each model that stands against readers and was also trained on less data."""
    series = {
        run: own for run in data.phase_runs if run.places and len(own := _series(data, run)) > 1
    }
    predicted = data.predictions_of({run for own in series.values() for run in own})
    for condition, (run, own) in product(data.conditions, series.items()):
        for group in data.groups_and_everyone if run.place_under(condition) else ():
            answers = data.answers(group, condition)
            if shared := [t for t in answers if all(t.item in predicted[r.id] for r in own)]:
                pairs = {r: [(t, predicted[r.id][t.item]) for t in shared] for r in own}
                yield DataNeed(group, condition, pairs)


def _series(data: StudyData, run: RunRow) -> list[RunRow]:
    """The run, and for each other share of the data the newest that is otherwise like it."""

    def recipe(of: RunRow) -> tuple[object, ...]:
        return of.full_name, of.recipe, of.epochs, of.seed, of.fixed_split, of.outdated

    alike = {other.fraction: other for other in data.runs if recipe(other) == recipe(run)}
    return sorted((alike | {run.fraction: run}).values(), key=lambda each: -each.fraction)


def snippet_gains(data: StudyData) -> Iterator[SnippetGain]:
    """For each model that has one run for the stills and another for a length of snippet."""
    lengths = {name: data.definition.length_of(name) or 0 for name in data.conditions}
    for still, snippet in product(lengths, repeat=2):
        if lengths[still] or not lengths[snippet]:
            continue
        standing = ([r for r in data.phase_runs if r.place_under(c)] for c in (still, snippet))
        for short, long in product(*standing):
            are_first = still in short.conditions and snippet in long.conditions
            if short != long and (are_first or _are_one_model(short, long, lengths[snippet])):
                for group in data.groups_and_everyone:
                    sides = data.pairs(group, still, short), data.pairs(group, snippet, long)
                    if all(sides):
                        found = gains(*map(_plain, sides))
                        yield SnippetGain(group, (still, snippet), (short, long), found)


def _are_one_model(short: RunRow, long: RunRow, length_s: int) -> bool:
    """Whether two runs differ only in that one sees a still, and the other this much video."""
    if short.is_external or long.is_external:
        return short.origin == long.origin == Origin.ASKED and short.model == long.model
    first, second = (
        (run.full_name.removeprefix(run.model), run.recipe, run.fraction) for run in (short, long)
    )
    sees_s = MODELS[short.model].sees_s, MODELS[long.model].sees_s
    return first == second and sees_s == (1, length_s)


def _plain(pairs: Pairs) -> list[Pair]:
    return [Pair(t.reader, t.procedure, t.item, t.score or 0, m.score or 0) for t, m in pairs]
