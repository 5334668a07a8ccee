"""Training runs, and following them."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from phasepanel.actions import runs
from phasepanel.analysis.run_list import RunProgress, run_of, run_progress
from phasepanel.db.paging import Page
from phasepanel.runs.outdated import (
    outdated_runs,
)
from phasepanel.runs.plans import plan_training
from phasepanel.web.access import Editor, Paged, Viewer
from phasepanel.web.api.shapes import JobRow, Label
from phasepanel_spec.models import Recipe

router = APIRouter(prefix="/studies/{slug}/runs", tags=["Runs"])


class NewRuns(BaseModel):
    models: Annotated[list[Label], Field(min_length=1, max_length=20)] | None = None
    recipe: Recipe | None = None
    # The name of imported features, to stand in for the trunk.
    features: Label | None = None
    fractions: (
        Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1, max_length=20)]
        | None
    ) = None


@router.get("")
def list_runs(access: Viewer, window: Paged) -> Page[RunProgress]:
    with access.store.read() as session:
        return run_progress(session, study=access.study, window=window)


@router.post("", status_code=202)
def train(given: NewRuns, access: Editor) -> list[JobRow]:
    """By default the conditions' models, under the study's recipe. Asking again resumes.

    Before a long run, the first job measures how long it will take, and says so in its log.
    """
    started = runs.train(access.caller, partial(plan_training, **dict(given)), with_estimate=True)
    return [*map(JobRow.of, started.jobs)]


@router.get("/{run_id}")
def get_run(run_id: str, access: Viewer) -> dict[str, Any]:
    """Its settings, and for each fold the procedures, the loss by epoch and the versions."""
    with access.store.read() as session:
        run = run_of(session, study=access.study, public_id=run_id)
        folds = [
            {"number": f.number, "procedures": f.procedures, "epochs": f.epochs, "record": f.record}
            for f in run.folds
        ]
        outdated = run.id in outdated_runs(session, study=access.study)
    names = ("model", "recipe", "fraction", "seed", "settings", "completed_at")
    return {name: getattr(run, name) for name in names} | {"outdated": outdated, "folds": folds}


@router.post("/{run_id}/cancel", status_code=204)
def cancel_run(run_id: str, access: Editor) -> None:
    runs.cancel_run(access.caller, run_id)


@router.post("/{run_id}/retry", status_code=204)
def retry_run(run_id: str, access: Editor) -> None:
    """Its unfinished folds go on from their last epoch."""
    runs.retry_run(access.caller, run_id)


@router.delete("/{run_id}", status_code=204)
def delete_run(run_id: str, access: Editor) -> None:
    """Delete the run with its weights and predictions."""
    runs.delete_run(access.caller, run_id)
