"""People against models, on the very same items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from phasepanel.analysis.measures import accuracy
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.stats.clustered import Estimate, mean_by_design
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import Verdict, verdicts


@dataclass(frozen=True)
class ModelComparison:
    """One group under one condition, against the run that the condition is paired with."""

    group: str
    condition: str
    run: RunRow | None
    # Each is a person's trial and the run's on the same item.
    pairs: Sequence[tuple[Trial, Trial]]
    # The group's main trials for which the run has no prediction.
    unpaired: int
    # The mean of people's score minus the model's.
    estimate: Estimate | Unavailable
    # Only the plan's primary comparisons are judged.
    verdict: Verdict | Unavailable | None = None

    @property
    def people(self) -> list[Trial]:
        return [person for person, _ in self.pairs]

    @property
    def model(self) -> list[Trial]:
        return [model for _, model in self.pairs]

    @property
    def difference(self) -> float:
        return accuracy(self.people) - accuracy(self.model)


def compare_with_models(data: StudyData) -> list[ModelComparison]:
    """A comparison for each group, and for everyone, under each condition that names a model.

    Only unassisted answers count, so a condition that shows the model's from the start has none.
    """
    definition, plan = data.definition, data.definition.analysis
    found = {
        (group, condition): _compare(data, group, condition)
        for condition in filter(data.model_of, data.conditions)
        for group in data.groups_and_everyone
    }
    planned = plan.comparisons(definition.profile, definition.conditions)
    primary = [(c.group, c.condition) for c in planned if c.condition in data.conditions]
    family = [found[cell].estimate for cell in primary]
    judged = verdicts(family, margin=plan.margin_points / 100, alpha=plan.alpha)
    for cell, verdict in zip(primary, judged, strict=True):
        found[cell] = replace(found[cell], verdict=verdict)
    return list(found.values())


def _compare(data: StudyData, group: str, condition: str) -> ModelComparison:
    answers, pairs = data.answers(group, condition), data.pairs(group, condition)
    run, model = data.paired_runs.get(condition), data.model_of(condition)
    estimate: Estimate | Unavailable
    if not answers:
        estimate = Unavailable("No participant of this group is in the analysis.")
    elif run is None and (named := data.definition.analysis.runs.get(model or "")):
        estimate = Unavailable(f"The study file names {named}, not a complete {model} run.")
    elif run is None:
        estimate = Unavailable(f"The model {model} has no complete run.")
    elif not pairs:
        estimate = Unavailable(f"The run {run.title} has no prediction for these readers' items.")
    else:
        estimate = mean_by_design(
            [(person.score or 0) - (person.model_score or 0) for person, _ in pairs],
            [person.reader for person, _ in pairs],
            [person.procedure for person, _ in pairs],
        )
    return ModelComparison(group, condition, run, pairs, len(answers) - len(pairs), estimate)
