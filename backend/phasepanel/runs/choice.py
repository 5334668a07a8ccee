"""Which of several runs speaks for a model."""

from collections.abc import Collection, Sequence

from phasepanel.runs.models import Run
from phasepanel.studies.definition.document import Definition
from phasepanel_spec.models import MODELS


def run_for(
    model: str, definition: Definition, complete: Sequence[Run], outdated: Collection[int]
) -> Run | None:
    """The complete run that the plan or the name itself points to, or else the model's fittest.

    Never by accuracy: picking the best of several runs would flatter the model.
    """

    def fitness(run: Run) -> tuple[object, ...]:
        planned = run.recipe == definition.training.recipe
        return not run.fixed_split, run.fraction, run.id not in outdated, planned, run.id

    if named := definition.analysis.runs.get(model):
        fitting = (run for run in complete if run.model == model or run.is_external)
        return next((run for run in fitting if run.public_id == named), None)
    return max((r for r in complete if model in (r.model, r.public_id)), key=fitness, default=None)


def unknown_models(definition: Definition, complete: Sequence[Run]) -> list[str]:
    """A warning for each unassisted condition whose model is not built in and has no run.

    Its answers may still be imported, or its name mistyped. An assisted condition without a run
    keeps the study from opening, and so needs no warning.
    """
    return [
        f"The condition {each.name} names the model {each.model}, which is not built in and has "
        "no run. Import its answers under that name, or correct the name."
        for each in definition.conditions
        if each.model and not each.assist and each.model not in MODELS
        if run_for(each.model, definition, complete, ()) is None
    ]
