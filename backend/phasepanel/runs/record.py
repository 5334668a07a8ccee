"""All that is known of one run, as plain values."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from phasepanel.runs.description import describe_runs
from phasepanel.runs.inputs import Files
from phasepanel.runs.models import Fold, Run
from phasepanel.runs.scores import run_scores
from phasepanel.stats.metrics import Confusion, scores
from phasepanel.studies.models import Study


def run_record(session: Session, *, run: Run, media_dir: Path) -> dict[str, Any]:
    study, scored = session.get_one(Study, run.study_id), run_scores(session, run=run)
    files, by_fold = Files(media_dir, study.id), _plain(scored.by_fold)
    folds = select(Fold).where(Fold.run_id == run.id).order_by(Fold.number)
    columns = ("model", "recipe", "fraction", "fixed_split", "seed", "settings", "phases")
    described = describe_runs(session, study=study)[run.id]
    return {
        "run_id": run.public_id,
        "study": study.slug,
        **{name: getattr(run, name) for name in (*columns, "created_at", "completed_at")},
        "base_run_id": run.base and run.base.public_id,
        "label": described.label,
        "source": described.source,
        "trunk": run.trunk_name,
        "pretrained_on": described.pretrained_on,
        "pretraining_warning": described.pretraining_warning,
        "outdated": described.outdated is not None,
        "outdated_reason": described.outdated,
        "grouped_by": described.grouped_by,
        "folds": [
            {
                "fold": fold.number,
                **fold.procedures,
                "folder": files.fold(run, fold.number),
                "scores": by_fold.get(fold.number),
                "record": fold.record,
                "epochs": fold.epochs,
            }
            for fold in session.scalars(folds.options(undefer(Fold.procedures)))
        ],
        "procedures": {
            name: {"scores": values, "answers": files.answers(run, name)}
            for name, values in _plain(scored.by_procedure).items()
        },
    }


def _plain(matrices: Mapping[Any, Confusion]) -> dict[Any, dict[str, Any]]:
    return {key: asdict(scores(matrix)) for key, matrix in matrices.items()}
