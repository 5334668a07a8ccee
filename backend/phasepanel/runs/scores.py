"""How runs did on all held-out seconds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.items.withdrawn import withdrawn_procedures
from phasepanel.procedures.models import Procedure
from phasepanel.runs.models import HeldOut, Run
from phasepanel.stats.metrics import Confusion, Scores, pooled, scores
from phasepanel.stats.summary import Summary, summarise


@dataclass(frozen=True, slots=True)
class RunScores:
    """A run's confusion matrices over labelled seconds, for each procedure and each fold.

    A run imported per second has one fold, None. One imported per item has no matrices.
    """

    by_procedure: dict[str, Confusion] = field(default_factory=dict)
    by_fold: dict[int | None, Confusion] = field(default_factory=dict)


def scores_by_run(session: Session, *, runs: Sequence[Run]) -> dict[int, RunScores]:
    found = {run.id: RunScores() for run in runs}
    phases = {run.id: tuple(run.phases) for run in runs}
    rows = session.execute(
        select(HeldOut.run_id, HeldOut.fold, Procedure.name, HeldOut.counts)
        .join(Procedure)
        .where(HeldOut.run_id.in_(found), Procedure.id.not_in(withdrawn_procedures()))
        .order_by(HeldOut.fold, Procedure.name)
    )
    by_fold: dict[tuple[int, int | None], list[Confusion]] = {}
    for run_id, fold, name, counts in rows:
        table = np.array(counts, np.int64)
        if not table.any():  # The procedure has no annotation to score against.
            continue
        matrix = Confusion(phases[run_id], table[:, :-1], table[:, -1])
        found[run_id].by_procedure[name] = matrix
        by_fold.setdefault((run_id, fold), []).append(matrix)
    for (run_id, fold), matrices in by_fold.items():
        found[run_id].by_fold[fold] = pooled(matrices)
    return found


def run_scores(session: Session, *, run: Run) -> RunScores:
    return scores_by_run(session, runs=[run])[run.id]


def summary_of(matrices: Collection[Confusion], metric: str = "accuracy") -> Summary | None:
    """The mean and spread of one metric over the confusion matrices of folds or procedures."""
    scored = (one for one in map(scores, matrices) if isinstance(one, Scores))
    summary = summarise([getattr(one, metric) for one in scored])
    return summary if isinstance(summary, Summary) else None
