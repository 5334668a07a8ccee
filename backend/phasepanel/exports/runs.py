"""Complete runs, which of them people are compared with, and how each did on all seconds."""

from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from sqlalchemy import select

from phasepanel.exports.scope import Scope
from phasepanel.exports.table import Table, table_of
from phasepanel.procedures.models import Procedure
from phasepanel.runs.labels import run_labels
from phasepanel.runs.models import EXTERNAL, HeldOut, Run
from phasepanel.runs.outdated import (
    outdated_runs,
)
from phasepanel.runs.scores import run_scores
from phasepanel.runs.service import complete_runs
from phasepanel.studies.definition.analysis import Analysis


class RunRow(NamedTuple):
    run_id: Annotated[str, "A random id."]
    title: Annotated[str, "The run's name in the report."]
    model: Annotated[str, "The model."]
    recipe: Annotated[str, "paper (fine-tuned), frozen (only heads trained) or external."]
    fraction: Annotated[float, "The share of each fold's training procedures that was used."]
    fixed_split: Annotated[str | None, "Such as 40/8/32. Empty for cross-validation."]
    seed: Annotated[int | None, "The seed of its training."]
    trunk: Annotated[str | None, "The pretrained network that it starts from."]
    epochs: Annotated[int | None, "Passes over the training procedures."]
    compared: Annotated[int, "1 for the one run that speaks for its model against people."]
    outdated: Annotated[int, "1 if recordings or labels have changed since."]


class ConfusionRow(NamedTuple):
    run_id: Annotated[str, "As in runs."]
    fold: Annotated[int | None, "The fold that held the procedure out, from 1."]
    procedure: Annotated[str, "As in procedures."]
    phase: Annotated[str, "The annotated phase."]
    answer: Annotated[str | None, "The predicted phase, if the run gave one."]
    seconds: Annotated[int, "Held-out seconds with this phase and answer."]


def runs_table(scope: Scope) -> Table:
    return table_of(RunRow, run_rows(scope))


def confusions_table(scope: Scope) -> Table:
    return table_of(ConfusionRow, _confusion_rows(scope))


def run_rows(scope: Scope) -> Iterator[RunRow]:
    runs = complete_runs(scope.session, study=scope.study)
    if not runs:
        return
    outdated = outdated_runs(scope.session, study=scope.study)
    labels = run_labels(scope.session, study_id=scope.study.id)

    def fitness(run: Run) -> tuple[object, ...]:
        """Never by accuracy: picking the best of several runs would flatter the model."""
        planned = run.recipe == scope.definition.training.recipe
        current = run.id not in outdated
        return not run.fixed_split, run.fraction, current, planned, run.id

    compared = {run.model: run.public_id for run in sorted(runs, key=fitness)}
    named = scope.definition.analysis.runs
    compared |= named
    stand_ins = {run.public_id for run in runs if run.recipe == EXTERNAL} & set(named.values())
    for run in runs:
        yield RunRow(
            run_id=run.public_id,
            title=labels[run.id],
            model=run.model,
            recipe=run.recipe,
            fraction=run.fraction,
            fixed_split=run.fixed_split,
            seed=run.seed,
            trunk=None if run.is_imported else run.training.trunk.name,
            epochs=None if run.is_imported else run.training.epochs,
            compared=int(compared[run.model] == run.public_id or run.public_id in stand_ins),
            outdated=int(run.id in outdated),
        )


def run_for(model: str | None, runs: Iterable[RunRow], analysis: Analysis) -> RunRow | None:
    """The run to pair with a condition's readers. An imported one stands in only when named."""
    named = analysis.runs.get(model or "")
    for run in runs:
        if run.run_id == named and run.recipe == EXTERNAL:
            return run
        if run.model == model and run.compared:
            return run
    return None


def _confusion_rows(scope: Scope) -> Iterator[ConfusionRow]:
    for run in complete_runs(scope.session, study=scope.study):
        held_out = scope.session.execute(
            select(Procedure.name, HeldOut.fold).join(HeldOut).where(HeldOut.run_id == run.id)
        )
        folds = dict(held_out.all())
        for name, matrix in run_scores(scope.session, run=run).by_procedure.items():
            for cell in matrix.cells():
                yield ConfusionRow(run.public_id, folds.get(name), name, *cell)
