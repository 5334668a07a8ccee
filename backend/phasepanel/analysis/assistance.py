"""Assisted reading: each assisted condition against unassisted reading, and against its model."""

from dataclasses import dataclass

from sqlalchemy import select

from phasepanel.analysis.prompts import Cell, scored_cells
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.runs.models import Run
from phasepanel.stats.assistance import Benefit, Reliance, benefit, reliance
from phasepanel.survey.models import Participant, Question, Round, Suggestion


@dataclass(frozen=True)
class Assisted:
    """One group's assisted answers to one prompt under one condition, and what they show."""

    cell: Cell
    # The condition of the unassisted answers: the same one, or its twin without suggestions.
    baseline: str
    benefit: Benefit
    reliance: Reliance


def assisted_results(data: StudyData) -> list[Assisted]:
    """A result for each prompt, group and assisted condition with suggestions and references."""
    found = []
    for prompt in data.scope.scorable:
        cells = {(c.group, c.condition, c.round): c for c in scored_cells(data, prompt)}
        for cell in cells.values():
            if any(trial.suggestion is not None for trial in cell.trials):
                baseline = baseline_of(data, cell.condition)
                before = cells.get((cell.group, baseline, Round.ALONE))
                sides = before.trials if before else [], cell.trials
                gained = benefit(*sides, shared=data.shares_procedures)
                found.append(Assisted(cell, baseline, gained, reliance(*sides)))
    return found


def runs_shown(data: StudyData) -> list[RunRow]:
    """The runs whose answers the cohort was given. The report may compare people with others."""
    given = select(Run.public_id).select_from(Participant).join(Question).join(Suggestion).join(Run)
    ids = set(data.scope.session.scalars(given.where(data.scope.has_participant).distinct()))
    return [run for run in data.runs if run.id in ids]


def baseline_of(data: StudyData, condition: str) -> str:
    """The condition whose unassisted answers an assisted condition's are compared with."""
    if condition in data.conditions:
        return condition
    length_s = data.definition.length_of(condition)
    return next(
        c.name for c in data.definition.conditions if c.length_s == length_s and not c.assist
    )
