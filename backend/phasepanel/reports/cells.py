"""The columns that say which prompt, group, condition and round a row is about."""

from phasepanel.analysis.prompts import Cell
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Field, Row
from phasepanel.reports.naming import every_condition, prompt_field


def cell_names(cell: Cell) -> Row:
    names = {key: getattr(cell, key) for key in ("prompt", "group", "condition", "round")}
    return names | {"readers": cell.readers}


def cell_fields(data: StudyData, *, rounds: bool = False, who: str = "Group") -> list[Field]:
    """Without the columns that would be the same on every row. The files have them all."""
    condition = Field("Condition", "condition", names=every_condition(data))
    return [
        *[prompt_field(data)] * (len(data.scope.prompts) > 1),
        Field(who, "group"),
        *[condition] * (len(data.definition.conditions) > 1),
        *[Field("Round", "round")] * bool(rounds and data.scope.assisted()),
    ]
