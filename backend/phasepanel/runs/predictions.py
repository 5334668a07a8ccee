"""Deriving a run's predictions on items from its answers for every second."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from phasepanel.items.models import Item, ItemStatus
from phasepanel.items.withdrawn import is_withdrawn
from phasepanel.procedures.models import Procedure
from phasepanel.runs.inputs import Files, Source
from phasepanel.runs.models import HeldOut, Prediction, Run
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study
from phasepanel_spec.tasks import UNLABELLED

# A file of answers holds probabilities (seconds x phases), or for an external run the index of
# each second's answer, with UNLABELLED where it gave none.
Answers = NDArray[Any]


def chosen(answers: Answers) -> Answers:
    """For each second, the index of the phase that was answered, or UNLABELLED."""
    return answers if answers.ndim == 1 else answers.argmax(axis=1)


def count_answers(source: Source, answers: Answers, phases: Sequence[str]) -> list[list[int]]:
    """The labelled seconds, counted by true phase and answer. The last column is "no answer"."""
    labels = np.array(source.labels(phases))
    counts = np.zeros((len(phases), len(phases) + 1), int)
    scored = labels != UNLABELLED
    # As an index, UNLABELLED is the last column.
    np.add.at(counts, (labels[scored], chosen(answers)[scored]), 1)
    return [row.tolist() for row in counts]


def refresh_predictions(session: Session, *, procedure_id: int, media_dir: Path) -> None:
    """Give the procedure's new items every run's answer, and drop those of its replaced items."""
    study_id = session.scalar(select(Procedure.study_id).where(Procedure.id == procedure_id))
    if study_id is None:
        return
    study = lock_study(session, study_id=study_id)
    kept = (ItemStatus.ACTIVE, ItemStatus.WITHDRAWN)
    replaced = select(Item.id).where(Item.procedure_id == procedure_id, Item.status.not_in(kept))
    session.execute(delete(Prediction).where(Prediction.item_id.in_(replaced)))
    add_predictions(session, study=study, media_dir=media_dir, procedure_ids=[procedure_id])


def add_predictions(
    session: Session, *, study: Study, media_dir: Path, procedure_ids: Iterable[int]
) -> None:
    """Add the missing predictions on these procedures' items. The caller holds the study's lock."""
    known = select(Prediction).where(Prediction.run_id == Run.id, Prediction.item_id == Item.id)
    missing = session.execute(
        select(Run, Procedure.name, HeldOut.fold, Item.id, Item.second)
        .join(HeldOut, HeldOut.run_id == Run.id)
        .join(Procedure, Procedure.id == HeldOut.procedure_id)
        .join(Item, Item.procedure_id == Procedure.id)
        .where(Procedure.id.in_(procedure_ids), Item.status == ItemStatus.ACTIVE, ~known.exists())
    )
    by_file: dict[tuple[Run, str], list[Any]] = {}
    for row in missing:
        by_file.setdefault((row.Run, row.name), []).append(row)
    files, rows = Files(media_dir, study.id), []
    for (run, name), items in by_file.items():
        answers = _stored(files.answers(run, name))
        for item in items:
            # A recording that was replaced after the run can be longer than its answers.
            if item.second < len(answers):
                answer, probability = _answer(run, answers, item.second)
                values = {"fold": item.fold, "answer": answer, "probability": probability}
                rows.append({"run_id": run.id, "item_id": item.id, **values})
    if rows:
        session.execute(insert(Prediction), rows)


def _stored(path: Path) -> Answers:
    """A file of answers. One that is lost has no seconds, and must not stop an amendment."""
    answers: Answers = np.load(path, mmap_mode="r") if path.exists() else np.empty(0)
    return answers


def _answer(run: Run, answers: Answers, second: int) -> tuple[str | None, float | None]:
    """The phase answered for this second and its probability. An abstention has neither."""
    (index,) = chosen(answers[second : second + 1])
    if index == UNLABELLED:
        return None, None
    probability = round(float(answers[second].max()), 6) if answers.ndim == 2 else None
    return run.phases[index], probability


def item_probabilities(
    session: Session, *, run: Run, item: Item, media_dir: Path
) -> dict[str, float] | None:
    """The run's probability for each phase. None if it has none, or their file is lost."""
    answered = session.get(HeldOut, (run.id, item.procedure_id))
    if not answered or is_withdrawn(session, procedure_id=item.procedure_id):
        return None
    name = session.get_one(Procedure, item.procedure_id).name
    answers = _stored(Files(media_dir, run.study_id).answers(run, name))
    if answers.ndim == 1 or item.second >= len(answers):
        return None
    return dict(zip(run.phases, answers[item.second].tolist(), strict=True))
