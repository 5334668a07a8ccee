"""A study's runs, and which of them people are compared with."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from phasepanel.analysis.scope import Scope
from phasepanel.runs.description import describe_runs
from phasepanel.runs.models import EXTERNAL, Run
from phasepanel.runs.outdated import Outdated
from phasepanel.studies.definition.document import Definition


@dataclass(frozen=True)
class RunRow:
    """A run, as pages, the API, exports and the report all know it."""

    id: str
    # Its label, which names the trunk and tells it from every other run of the study.
    title: str
    model: str
    recipe: str
    fraction: float
    fixed_split: str | None
    seed: int | None
    # An imported run has none of these three.
    trunk: str | None
    epochs: int | None
    grouped_by: str | None
    complete: bool
    # It is the one run that speaks for its model in the report.
    compared: bool
    outdated: bool
    outdated_reason: Outdated | None
    created_at: datetime

    @property
    def is_imported(self) -> bool:
        return self.recipe == EXTERNAL


def run_rows(scope: Scope) -> list[RunRow]:
    """All of the study's runs, oldest first."""
    ours = select(Run).where(Run.study_id == scope.study.id).order_by(Run.id)
    if not (runs := scope.session.scalars(ours).all()):
        return []
    described = describe_runs(scope.session, study=scope.study)
    outdated = {key for key, description in described.items() if description.outdated}
    compared = _compared(scope.definition, [run for run in runs if run.completed_at], outdated)
    return [
        RunRow(
            id=run.public_id,
            title=described[run.id].label,
            model=run.model,
            recipe=run.recipe,
            fraction=run.fraction,
            fixed_split=run.fixed_split,
            seed=run.seed,
            trunk=None if run.is_imported else run.training.trunk.name,
            epochs=None if run.is_imported else run.training.epochs,
            grouped_by=described[run.id].grouped_by,
            complete=run.completed_at is not None,
            compared=run.id in compared,
            outdated=run.id in outdated,
            outdated_reason=described[run.id].outdated,
            created_at=run.created_at,
        )
        for run in runs
    ]


def complete_run_rows(scope: Scope) -> list[RunRow]:
    """The runs that have all their predictions. Only these reach exports and the report."""
    return [run for run in run_rows(scope) if run.complete]


def paired_runs(definition: Definition, runs: Sequence[RunRow]) -> dict[str, RunRow]:
    """The run that each condition's readers are compared with, for the conditions that have one."""
    found = {c.name: _run_for(c.model, runs, definition) for c in definition.conditions}
    return {condition: run for condition, run in found.items() if run}


def conditions_of(run: RunRow, paired: Mapping[str, RunRow]) -> list[str]:
    """The conditions whose readers this run is paired with, given `paired_runs`."""
    return [condition for condition, theirs in paired.items() if theirs.id == run.id]


def _run_for(model: str | None, runs: Iterable[RunRow], definition: Definition) -> RunRow | None:
    """An imported run stands in for a model of another name only where the plan names it."""
    named = definition.analysis.runs.get(model or "")
    for run in runs:
        if run.compared and (run.model == model or (run.id == named and run.is_imported)):
            return run
    return None


def _compared(definition: Definition, complete: Sequence[Run], outdated: set[int]) -> set[int]:
    """The keys of the runs that speak for their models: those that the plan names, or by rule."""

    def fitness(run: Run) -> tuple[object, ...]:
        """Never by accuracy: picking the best of several runs would flatter the model."""
        planned = run.recipe == definition.training.recipe
        return not run.fixed_split, run.fraction, run.id not in outdated, planned, run.id

    named = definition.analysis.runs
    chosen = {run.model: run.public_id for run in sorted(complete, key=fitness)} | named
    return {
        run.id
        for run in complete
        if chosen[run.model] == run.public_id
        or (run.is_imported and run.public_id in named.values())
    }
