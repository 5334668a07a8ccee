"""The columns that say which prompt, group, condition and round a row is about."""

from phasepanel.analysis.prompts import Cell
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Field, Row


def cell_names(cell: Cell) -> Row:
    names = {key: getattr(cell, key) for key in ("prompt", "group", "condition", "round")}
    return names | {"readers": cell.readers}


def cell_fields(data: StudyData, *, rounds: bool = False) -> list[Field]:
    """Without the columns that would be the same on every row. The files have them all."""
    return [
        *[Field("Prompt", "prompt")] * (len(data.scope.prompts) > 1),
        Field("Readers", "group"),
        *[Field("Condition", "condition")] * (len(data.definition.conditions) > 1),
        *[Field("Round", "round")] * bool(rounds and data.scope.assisted()),
    ]
