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
    """One group under one condition, against one model."""

    group: str
    condition: str
    # The name by which the plan knows the model.
    name: str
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
    def sees_more(self) -> bool:
        """Whether the model's answers rest on more video than these readers saw."""
        place = self.run and self.run.place_under(self.condition)
        return bool(place and place.sees_more)

    @property
    def difference(self) -> float:
        return accuracy(self.people) - accuracy(self.model)


def compare_with_models(data: StudyData) -> list[ModelComparison]:
    """Each group, and everyone, against each condition's primary models or else its own model.

    Only unassisted answers count, so a condition that shows the model's from the start has none.
    """
    plan = data.definition.analysis
    found = {
        (group, condition, name): _compare(data, group, condition, name)
        for condition in data.conditions
        for name in _main_models(data, condition)
        for group in data.groups_and_everyone
    }
    primary = [c for c in data.definition.primary_comparisons if c.condition in data.conditions]
    family = [found[cell].estimate for cell in primary]
    judged = verdicts(family, margin=plan.margin_points / 100, alpha=plan.alpha)
    for cell, verdict in zip(primary, judged, strict=True):
        found[cell] = replace(found[cell], verdict=verdict)
    return list(found.values())


def compare_with_other_models(data: StudyData) -> list[ModelComparison]:
    """Each group, and everyone, against the runs that `compare_with_models` leaves out."""
    return [
        _compare(data, group, condition, name)
        for condition in data.conditions
        for name, run in data.standing_against(condition).items()
        if name not in _main_models(data, condition) and run in data.phase_runs
        for group in data.groups_and_everyone
    ]


def lead_over_model(pairs: Sequence[tuple[Trial, Trial]]) -> Estimate | Unavailable:
    """The mean of a person's score minus a run's, with the uncertainty that suits the design."""
    return mean_by_design(
        [(person.score or 0) - (model.score or 0) for person, model in pairs],
        [person.reader for person, _ in pairs],
        [person.procedure for person, _ in pairs],
    )


def _main_models(data: StudyData, condition: str) -> list[str]:
    names = [data.model_of(condition), *data.definition.primary_models(condition)]
    return list(dict.fromkeys(filter(None, names)))


def _compare(data: StudyData, group: str, condition: str, name: str) -> ModelComparison:
    answers, run = data.answers(group, condition), data.standing_against(condition).get(name)
    pairs = data.pairs(group, condition, run) if run else []
    estimate: Estimate | Unavailable
    if not answers:
        estimate = Unavailable("No participant of this group is in the analysis.")
    elif run is None:
        estimate = Unavailable(_why_no_run(data, name))
    elif not pairs:
        estimate = Unavailable(f"The run {run.title} has no prediction for these readers' items.")
    else:
        estimate = lead_over_model(pairs)
    return ModelComparison(group, condition, name, run, pairs, len(answers) - len(pairs), estimate)


def _why_no_run(data: StudyData, name: str) -> str:
    plan = data.definition.analysis
    if named := plan.runs.get(name):
        return f"The study file names {named}, not a complete {name} run."
    if any(plan.meaning(name) in (run.model, run.id) and run.is_external for run in data.runs):
        return f"The model {name} has not been asked about the stimuli that these readers saw."
    return f"The model {name} has no complete run."
