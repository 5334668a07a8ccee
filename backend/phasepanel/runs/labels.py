"""What a run is called wherever a person reads of it."""

import re
from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.errors import UserError
from phasepanel.runs.models import Origin, Run
from phasepanel.runs.shortcuts import shortcuts_taken
from phasepanel_spec.models import PAPER_TRUNK, SINGLE_FRAME, model_named

_LONGEST_TEXT = 200
# Of a name that a researcher or a server chose, so that a label fits into a figure.
_LONGEST_TRUNK = 32


def run_labels(session: Session, *, study_id: int) -> dict[int, str]:
    """The label of each of the study's runs, keyed by the run's id. No two are the same.

    A label names the head, the trunk, and the recipe or source: `lstm10 on resnet50 (frozen, 50%)`
    or `mine on SmolVLM (asked, stills)`. Runs that agree in all of that are told apart by their
    seeds or their shortcuts if those differ, and otherwise by their ids.
    """
    alike: dict[str, list[Run]] = defaultdict(list)
    for run in session.scalars(select(Run).where(Run.study_id == study_id)):
        alike[_label(run)].append(run)
    labels: dict[int, str] = {}
    for label, runs in alike.items():
        texts = [label] if len(runs) == 1 else map(_label, runs, _marks(runs))
        labels |= {run.id: text for run, text in zip(runs, texts, strict=True)}
    return labels


def _marks(runs: list[Run]) -> list[str]:
    """For each of these runs, the plainest words that no other of them has."""
    shortcuts = [shortcuts_taken(run) for run in runs]
    for marks in (
        [f"seed {run.seed}" for run in runs],
        [taken.get("frozen_precision", "") for taken in shortcuts],
        [f"{taken.get('frozen_epochs', 'whole')} epochs" for taken in shortcuts],
    ):
        if all(marks) and len(set(marks)) == len(runs):
            return marks
    return [f"run {run.public_id}" for run in runs]


def run_label(session: Session, *, run: Run) -> str:
    """The label of one run. For several, call `run_labels` once."""
    return run_labels(session, study_id=run.study_id)[run.id]


def checked_text(text: str, what: str) -> str:
    """A researcher's words for a label or the methods, without the spaces around them."""
    text = text.strip()
    if not (0 < len(text) <= _LONGEST_TEXT and text.isprintable()):
        raise UserError(f"Give {what} as one line of 1 to {_LONGEST_TEXT} characters.")
    return text


def source_of(run: Run) -> str:
    """Where the run's answers came from, in the words of tables."""
    if run.imported:
        return "trained here on imported features"
    return "trained here" if run.origin == Origin.TRAINED else run.origin


def _label(run: Run, *marks: str) -> str:
    details = [run.origin if run.is_external else run.recipe]
    if run.imported:
        details = ["imported features"]
    if (length_s := run.asked_length_s) is not None:
        details.append(f"{length_s} s snippets" if length_s else "stills")
    if run.fraction != 1:
        details.append(f"{run.fraction * 100:g}%")
    if run.fixed_split:
        details.append(f"{run.fixed_split}, seed {run.seed}")
    return f"{_network(run)} ({', '.join([*details, *marks])})"


def _network(run: Run) -> str:
    name = run.trunk_name or ""
    # A repository's owner or a folder is left out. A researcher's own ViT-B/16 has neither.
    if run.origin != Origin.IMPORTED and not run.imported:
        name = name.rstrip("/").rpartition("/")[2]
    if run.is_external:
        is_named = not name or re.search(rf"(?i)(?<![a-z]){re.escape(name)}(?![a-z])", run.model)
        return run.model if is_named else f"{run.model} on {_shortened(name)}"
    model, trunk = model_named(run.model), run.training.trunk
    if trunk.file:
        return f"{model.head_label} on {name} from {trunk.file.name}"
    if trunk.name != PAPER_TRUNK:
        return f"{model.head_label} on {_shortened(name) if run.imported else name}"
    # The paper's single-frame model is its trunk with a linear head, and is named after it.
    return model.name if model == SINGLE_FRAME else f"{model.head_label} on {SINGLE_FRAME.name}"


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_TRUNK else f"{name[: _LONGEST_TRUNK - 1]}…"
