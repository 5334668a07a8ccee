"""What a run is called wherever a person reads of it."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.runs.models import Run
from phasepanel_spec.models import PAPER_TRUNK, SINGLE_FRAME, model_named


def run_labels(session: Session, *, study_id: int) -> dict[int, str]:
    """The label of each of the study's runs, keyed by the run's id. No two are the same.

    A label names the head, the trunk and the recipe: `lstm10 on resnet50 (frozen, 50%)`. Runs that
    agree in all of that are told apart by their seeds if those differ, and otherwise by their ids.
    """
    alike: dict[str, list[Run]] = defaultdict(list)
    for run in session.scalars(select(Run).where(Run.study_id == study_id)):
        alike[_label(run)].append(run)
    labels = {}
    for label, runs in alike.items():
        seeds_differ = len({run.seed for run in runs}) == len(runs)
        for run in runs:
            mark = f"seed {run.seed}" if seeds_differ else f"run {run.public_id}"
            labels[run.id] = label if len(runs) == 1 else _label(run, mark)
    return labels


def run_label(session: Session, *, run: Run) -> str:
    """The label of one run. For several, call `run_labels` once."""
    return run_labels(session, study_id=run.study_id)[run.id]


def _label(run: Run, *marks: str) -> str:
    details = [run.recipe]
    if run.fraction != 1:
        details.append(f"{run.fraction * 100:g}%")
    if run.fixed_split:
        details.append(f"{run.fixed_split}, seed {run.seed}")
    return f"{run.model if run.is_external else _network(run)} ({', '.join([*details, *marks])})"


def _network(run: Run) -> str:
    model, trunk = model_named(run.model), run.training.trunk
    if trunk.file:
        return f"{model.head_label} on {trunk.name} from {trunk.file.name}"
    if trunk.name != PAPER_TRUNK:
        return f"{model.head_label} on {trunk.name}"
    # The paper's single-frame model is its trunk with a linear head, and is named after it.
    return model.name if model == SINGLE_FRAME else f"{model.head_label} on {SINGLE_FRAME.name}"
