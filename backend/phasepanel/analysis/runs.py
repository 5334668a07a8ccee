"""A study's runs, and which of them people are compared with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from phasepanel.analysis.scope import Scope
from phasepanel.runs.choice import run_for
from phasepanel.runs.description import describe_runs
from phasepanel.runs.models import EXTERNAL, Origin, Run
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
    origin: Origin
    asked_length_s: int | None
    pretrained_on: str | None
    # An external run has none of these three.
    trunk: str | None
    epochs: int | None
    grouped_by: str | None
    complete: bool
    # It is the one run that speaks for its model in the report.
    compared: bool
    # The conditions whose readers it is paired with.
    conditions: tuple[str, ...]
    outdated: bool
    outdated_reason: Outdated | None
    created_at: datetime

    @property
    def is_external(self) -> bool:
        return self.recipe == EXTERNAL


def run_rows(scope: Scope) -> list[RunRow]:
    """All of the study's runs, oldest first."""
    ours = select(Run).where(Run.study_id == scope.study.id).order_by(Run.id)
    if not (runs := scope.session.scalars(ours).all()):
        return []
    described = describe_runs(scope.session, study=scope.study)
    outdated = {key for key, description in described.items() if description.outdated}
    complete = [run for run in runs if run.completed_at]
    paired = _paired(scope, complete, outdated)
    compared = _compared(scope.definition, complete, outdated, paired.values())
    return [
        RunRow(
            id=run.public_id,
            title=described[run.id].label,
            model=run.model,
            recipe=run.recipe,
            fraction=run.fraction,
            fixed_split=run.fixed_split,
            seed=run.seed,
            origin=run.origin,
            asked_length_s=run.asked_length_s,
            pretrained_on=run.pretrained_on,
            trunk=None if run.is_external else run.training.trunk.name,
            epochs=None if run.is_external else run.training.epochs,
            grouped_by=described[run.id].grouped_by,
            complete=run.completed_at is not None,
            compared=run.id in compared,
            conditions=tuple(name for name, theirs in paired.items() if theirs is run),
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
    found = {condition: run for run in runs for condition in run.conditions}
    return {c.name: found[c.name] for c in definition.conditions if c.name in found}


def _paired(scope: Scope, complete: Sequence[Run], outdated: set[int]) -> dict[str, Run]:
    """Each condition's run: the one fixed for its suggestions, or else the one for its model."""
    fixed, by_id = scope.study.suggesting_runs or {}, {run.public_id: run for run in complete}
    found = {
        c.name: by_id.get(fixed.get(c.name, ""))
        or run_for(c.model, scope.definition, complete, outdated)
        for c in scope.definition.conditions
        if c.model
    }
    return {condition: run for condition, run in found.items() if run}


def _compared(
    definition: Definition, complete: Sequence[Run], outdated: set[int], paired: Collection[Run]
) -> set[int]:
    """The keys of the runs that speak for their models: the conditions', and one of each other."""
    others = {run.model for run in complete} - {run.model for run in paired}
    models = others | definition.analysis.runs.keys()
    chosen = (run_for(model, definition, complete, outdated) for model in models)
    return {run.id for run in (*paired, *chosen) if run}
