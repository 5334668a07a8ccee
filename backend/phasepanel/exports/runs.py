"""The tables of complete runs and of what they predicted. They are the same for every cohort."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import select

from phasepanel.analysis.runs import complete_run_rows
from phasepanel.analysis.scope import Scope
from phasepanel.analysis.trials import Trial, analysed_only, read_trials, run_trials
from phasepanel.exports.table import Column, Table, flag, table_of
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import HeldOut
from phasepanel.runs.outdated import Outdated
from phasepanel.runs.scores import run_scores
from phasepanel.runs.service import complete_runs

_FRACTION = "The share of each fold's training procedures that was used."
_FOLD = Column("fold", int, "The fold that held the procedure out, from 1.")


class _ConfusionCell(NamedTuple):
    run_id: str
    fold: int | None
    procedure: str
    phase: str
    answer: str | None
    seconds: int


def runs_table(scope: Scope) -> Table:
    columns = (
        Column("run_id", str, "A random id.", "id"),
        Column("title", str, "The run's name in the report."),
        Column("model", str, "The model."),
        Column("recipe", str, "paper (fine-tuned), frozen (only heads trained) or external."),
        Column("fraction", float, _FRACTION),
        Column("fixed_split", str, "Such as 40/8/32. Empty for cross-validation."),
        Column("seed", int, "The seed of its training."),
        Column("trunk", str, "The pretrained network that it starts from."),
        Column("source", str, "trained here, perhaps on imported features; imported; or asked."),
        Column("pretrained_on", str, "The data that its model had seen. Empty if not recorded."),
        Column("epochs", int, "Passes over the training procedures."),
        Column(
            "compared",
            int,
            "1 for the one run that speaks for its model against people.",
            flag("compared"),
        ),
        Column("outdated", int, "1 if it no longer fits the study.", flag("outdated")),
        Column(
            "outdated_reason",
            str,
            f"One of {', '.join(Outdated)}.",
        ),
        Column("grouped_by", str, "The attribute whose groups each lie in one of its folds."),
    )
    return table_of(columns, lambda: complete_run_rows(scope))


def predictions_table(scope: Scope) -> Table:
    runs = cache(lambda: {run.id: run for run in complete_run_rows(scope)})

    def of_run(attribute: str) -> Callable[[Trial], Any]:
        return lambda trial: getattr(runs()[trial.reader], attribute)

    columns = (
        Column("item_id", str, "As in items.", "item"),
        Column("procedure", str, "The item's procedure."),
        Column("run_id", str, "As in runs.", "reader"),
        Column("model", str, "The run's model.", of_run("model")),
        Column("recipe", str, "paper, frozen or external.", of_run("recipe")),
        Column("fraction", float, _FRACTION, of_run("fraction")),
        _FOLD,
        Column("phase", str, "The annotated phase.", "reference"),
        Column("answer", str, "The predicted phase. Empty where the model abstained."),
        Column("correct", int, "1 or 0. An abstention is 0.", "score"),
        Column("probability", float, "The model's probability for its answer."),
    )
    return table_of(
        columns, lambda: read_trials(scope, analysed_only(run_trials(scope, [*runs()])))
    )


def confusions_table(scope: Scope) -> Table:
    columns = (
        Column("run_id", str, "As in runs."),
        _FOLD,
        Column("procedure", str, "As in procedures."),
        Column("phase", str, "The annotated phase."),
        Column("answer", str, "The predicted phase, if the run gave one."),
        Column("seconds", int, "Held-out seconds with this phase and answer."),
    )
    return table_of(columns, lambda: _confusion_cells(scope))


def _confusion_cells(scope: Scope) -> Iterator[_ConfusionCell]:
    for run in complete_runs(scope.session, study=scope.study):
        held_out = scope.session.execute(
            select(Procedure.name, HeldOut.fold).join(HeldOut).where(HeldOut.run_id == run.id)
        )
        folds = dict(held_out.all())
        for name, matrix in run_scores(scope.session, run=run).by_procedure.items():
            for cell in matrix.cells():
                yield _ConfusionCell(run.public_id, folds.get(name), name, *cell)
