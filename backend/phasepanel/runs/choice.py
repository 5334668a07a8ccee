"""Which of several runs speaks for a model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from phasepanel.runs.models import Run
from phasepanel.runs.shortcuts import shortcuts_named, shortcuts_taken
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.models import Study
from phasepanel_spec.models import MODELS


def full_name(run: Run) -> str:
    """The name that all runs of one model share, such as `lstm10@resnet50.tv_in1k`.

    A head on another trunk is another model. A model that was not trained here has its own name.
    """
    if run.is_external:
        return run.model
    trunk = run.training.trunk
    return _on_trunk(run.model, trunk.name, trunk.file)


def _on_trunk(head: str, trunk: str, file: PurePath | str | None) -> str:
    return f"{head}@{PurePath(file).name if file else trunk}"


@dataclass(frozen=True)
class Chooser:
    """Finds the runs behind the names of models that a study file uses.

    Never by accuracy: picking the best of several runs would flatter the model.
    """

    study: Study
    definition: Definition
    complete: Sequence[Run]
    # The keys of the runs that are outdated.
    outdated: Collection[int] = ()

    @cached_property
    def full_names(self) -> dict[int, str]:
        return {run.id: full_name(run) for run in self.complete}

    def run_for(self, model: str, length_s: int) -> Run | None:
        """The model's run for stimuli of this length: the one that the plan names, or the fittest.

        A model that was asked has answers only for the lengths that it was shown.
        """
        meant, own = self.definition.analysis.meaning(model), self._runs_of(model)
        if named := self.definition.analysis.runs.get(model):
            pinned = [
                run
                for run in self.complete
                if run.public_id == named and (run.is_external or run in own or run.model == meant)
            ]
            if not pinned or pinned[0].asked_length_s in (None, length_s):
                return next(iter(pinned), None)
        fitting = (run for run in own if run.asked_length_s in (None, length_s))
        return max(fitting, key=self._fitness, default=None)

    def _runs_of(self, model: str) -> list[Run]:
        """A head that is named alone is the one on the study's trunk, if that has been trained."""
        meant = self.definition.analysis.meaning(model)
        # Trying another trunk once the study is live must not replace the model that was planned.
        training = (self.study.frozen_definition or self.definition).training
        names = meant, _on_trunk(meant, training.trunk, training.trunk_file)
        exact = [r for r in self.complete if self.full_names[r.id] in names or r.public_id == meant]
        return exact or [
            run
            for run in self.complete
            if run.model == meant and self.full_names[run.id] not in self._primary
        ]

    @cached_property
    def _primary(self) -> set[str]:
        """What the names of the primary models stand for."""
        plan = self.definition.analysis
        return {plan.meaning(model) for _, _, model in self.definition.primary_comparisons}

    def _fitness(self, run: Run) -> tuple[object, ...]:
        training = self.definition.training
        named, taken = shortcuts_named(training), shortcuts_taken(run)
        departures = sum(taken.get(setting, value) != value for setting, value in named.items())
        planned = run.recipe == training.recipe, -departures
        return not run.fixed_split, run.fraction, run.id not in self.outdated, planned, run.id


def unknown_models(study: Study, complete: Sequence[Run]) -> list[str]:
    """A warning for each model of the plan that has no run, and that `train` does not make unasked.

    Its answers may still come, or its name be mistyped. An assisted condition without a run keeps
    the study from opening, and so needs no warning.
    """
    definition = study.definition
    chooser, warnings = Chooser(study, definition, complete), []
    for each in definition.conditions:
        models = dict.fromkeys(filter(None, [each.model, *definition.primary_models(each.name)]))
        runs = {model: chooser.run_for(model, each.length_s) for model in models}
        for model, run in runs.items():
            if run or model in MODELS or (each.assist and model == each.model):
                continue
            head, _, trunk = definition.analysis.meaning(model).partition("@")
            start = f"The condition {each.name} names the model {model}, which"
            warnings.append(
                f"{start} has no run yet. Train {head} on {trunk}, or correct the name."
                if head in MODELS and trunk
                else f"{start} is not built in and has no run. Import its answers under that name, "
                "ask it about this condition's stimuli, or correct the name."
            )
        if twins := [m for m, run in runs.items() if run and [*runs.values()].count(run) > 1]:
            warnings.append(
                f"Under {each.name}, {' and '.join(twins)} stand for the same run. Name each with "
                "its trunk, or remove one."
            )
    return warnings
