"""A run's answers for every second of its best, median and worst procedure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.db.store import media_dir_of
from phasepanel.procedures.service import get_procedure, timeline_of
from phasepanel.runs.inputs import Files
from phasepanel.runs.predictions import chosen
from phasepanel.runs.service import get_run
from phasepanel.stats.metrics import Scores, scores
from phasepanel.stats.unavailable import Unavailable
from phasepanel_spec.tasks import UNLABELLED


@dataclass(frozen=True)
class Example:
    """One procedure, second by second. A second that is not scored has no phase on either side."""

    rank: str
    accuracy: float
    annotated: Sequence[str | None]
    predicted: Sequence[str | None]


def examples(data: StudyData, row: RunRow) -> list[Example] | Unavailable:
    """The procedures on which the run was best, median and worst. None comes twice."""
    session, study = data.scope.session, data.scope.study
    scored = ((scores(matrix), name) for name, matrix in data.held_out[row.id].by_procedure.items())
    ranked = sorted((s.accuracy, name) for s, name in scored if isinstance(s, Scores))
    if not ranked:
        return Unavailable(f"{row.title} has answers on items only, and not for every second.")
    if row.outdated:
        return Unavailable(f"{row.title} is outdated, so it was scored on other timelines.")
    last = len(ranked) - 1
    ranks = {last // 2: "Median"} | ({0: "Worst", last: "Best"} if last else {})
    run, files = get_run(session, public_id=row.id), Files(media_dir_of(session), study.id)
    found = []
    for position in sorted(ranks, reverse=True):
        accuracy, name = ranked[position]
        if not (path := files.answers(run, name)).exists():
            return Unavailable(f"The files with the answers of {row.title} are missing.")
        procedure = get_procedure(session, study=study, name=name)
        answers = chosen(np.load(path)).tolist()
        seconds = min(len(answers), math.ceil(sum(part.duration_s for part in procedure.parts)))
        annotated = timeline_of(procedure).phases_by_second(seconds)
        predicted = [
            run.phases[index] if phase and index != UNLABELLED else None
            for phase, index in zip(annotated, answers, strict=False)
        ]
        found.append(Example(ranks[position], accuracy, annotated, predicted))
    return found
