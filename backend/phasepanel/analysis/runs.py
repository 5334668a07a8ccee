"""A study's runs, and which of them people are compared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from phasepanel.analysis.panel import Panel, Place
from phasepanel.analysis.scope import Scope
from phasepanel.runs.choice import Chooser, full_name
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
    # What all runs of its model share: `lstm10@resnet50.tv_in1k`, or an external run's name.
    full_name: str
    recipe: str
    fraction: float
    fixed_split: str | None
    seed: int | None
    origin: Origin
    asked_length_s: int | None
    # Its origin in words, which also tell of imported features.
    source: str
    on_imported_features: bool
    pretrained_on: str | None
    pretraining_warning: str | None
    trunk: str | None
    # The name of the checkpoint that the trunk's weights came from, if they are not its own.
    trunk_file: str | None
    # An external run has neither of these two.
    epochs: int | None
    grouped_by: str | None
    complete: bool
    # It is the one run that speaks for its model in the report.
    compared: bool
    # The conditions of which it is the first model. Results that take one model take that one.
    conditions: tuple[str, ...]
    # Every condition against whose readers it stands, as a primary or a secondary model.
    places: tuple[Place, ...]
    outdated: bool
    outdated_reason: Outdated | None
    created_at: datetime

    @property
    def is_external(self) -> bool:
        return self.recipe == EXTERNAL

    def place_under(self, condition: str) -> Place | None:
        return next((place for place in self.places if place.condition == condition), None)


def run_rows(scope: Scope) -> list[RunRow]:
    """All of the study's runs, oldest first."""
    ours = select(Run).where(Run.study_id == scope.study.id).order_by(Run.id)
    if not (runs := scope.session.scalars(ours).all()):
        return []
    described = describe_runs(scope.session, study=scope.study)
    outdated = {key for key, description in described.items() if description.outdated}
    complete = [run for run in runs if run.completed_at]
    panel = Panel(Chooser(scope.study, scope.definition, complete, outdated))
    placed = {place.model for place in panel.places}
    compared = {*panel.places.values()}
    compared |= {run for model in {*panel.models} - placed for run in panel.runs_of(model)}
    places = {run: tuple(p for p, its in panel.places.items() if its is run) for run in runs}
    first = {c.name: scope.definition.first_model(c.name) for c in scope.definition.conditions}
    names = {meant: name for name, meant in scope.definition.analysis.names.items()}
    return [
        RunRow(
            id=run.public_id,
            title=_title(run, described[run.id].label, names),
            model=run.model,
            full_name=full_name(run),
            recipe=run.recipe,
            fraction=run.fraction,
            fixed_split=run.fixed_split,
            seed=run.seed,
            origin=run.origin,
            asked_length_s=run.asked_length_s,
            source=described[run.id].source,
            on_imported_features=run.imported is not None,
            pretrained_on=described[run.id].pretrained_on,
            pretraining_warning=described[run.id].pretraining_warning,
            trunk=run.trunk_name,
            trunk_file=run.trunk_file,
            epochs=None if run.is_external else run.training.epochs,
            grouped_by=described[run.id].grouped_by,
            complete=run.completed_at is not None,
            compared=run in compared,
            conditions=tuple(p.condition for p in places[run] if p.model == first[p.condition]),
            places=places[run],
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


def _title(run: Run, label: str, names: Mapping[str, str]) -> str:
    """Its label, after the name that the researcher has given its model, if there is one."""
    name = names.get(run.public_id) or names.get(full_name(run))
    return f"{name} [{label}]" if name else label
