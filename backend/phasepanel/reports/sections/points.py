"""Where readers pointed, against where the model looked. No picture of a patient is shown."""

import numpy as np

from phasepanel.analysis.maps import Maps, maps_for_points
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import (
    Block,
    Field,
    Missing,
    Row,
    Table,
    count,
    fixed,
    or_missing,
    p_value,
    percent,
)
from phasepanel.reports.contrasts import DIFFERENCE, estimate_row
from phasepanel.reports.naming import NO_READERS, every_condition, prompt_field
from phasepanel.reports.prose import Prose, Value, say
from phasepanel.stats.grouping import grouped
from phasepanel.stats.points import RADIUS, Pointing, overlap
from phasepanel.studies.prompts import Points
from phasepanel_spec.models import SINGLE_FRAME

_NAME, _TITLE = "points_maps", "The model's activation maps near participants' points"
_HOW = "Draw them under Results in the dashboard, or with `phasepanel report --draw-maps`."
_CELL = ("prompt", "condition", "round")

# The answers to each prompt under each condition and in each round.
_Answers = dict[tuple[str, str | None, str], list[Pointing]]


def blocks(data: StudyData) -> list[Block]:
    if not data.scope.pointed:
        return []
    answers = _answers(data)
    given = or_missing(_given(data, answers), (answers, NO_READERS))
    # Built-in models learn phases, so a study without them can have no map.
    return [given, _against_maps(data, answers)] if answers and data.definition.phases else [given]


def _answers(data: StudyData) -> _Answers:
    trials = (t for key in data.scope.pointed for t in data.trials_of(key))
    given = (t for t in trials if t.answer and t.analysed and t.in_main_section)
    return {
        cell: [Pointing(t.reader, t.procedure, t.item, Points.places(t.answer or "")) for t in own]
        for cell, own in grouped(given, lambda t: (t.prompt, t.condition, str(t.round))).items()
    }


def _names(cell: tuple[str, str | None, str]) -> Row:
    return dict(zip(_CELL, cell, strict=True))


def _cell_fields(data: StudyData) -> list[Field]:
    condition = Field("Condition", "condition", names=every_condition(data))
    return [prompt_field(data), condition, *[Field("Round", "round")] * bool(data.scope.assisted())]


def _given(data: StudyData, answers: _Answers) -> Table:
    rows = [
        _names(cell)
        | {"readers": len({each.reader for each in own}), "items": len({each.item for each in own})}
        | {"answers": len(own), "points": sum(len(each.places) for each in own)}
        for cell, own in answers.items()
    ]
    counts = [Field("Participants", "readers", count)]
    counts += [Field(key.title(), key, count) for key in ("items", "answers", "points")]
    return Table("points", "Points that participants placed", [*_cell_fields(data), *counts], rows)


def _against_maps(data: StudyData, answers: _Answers) -> Block:
    if (maps := maps_for_points(data.scope)) is None:
        return Missing(_NAME, _TITLE, f"Maps need a complete {SINGLE_FRAME.name} run trained here.")
    if not maps.drawn:
        return Missing(_NAME, _TITLE, f"The maps of {maps.title} are not drawn yet. {_HOW}")
    grids = {item: np.load(path).astype(np.float64) for item, path in maps.drawn.items()}
    rows = []
    for cell, own in answers.items():
        found = overlap(own, grids)
        row = _names(cell) | {"answers": found.answers, "left_out": len(own) - found.answers}
        row |= {"own": found.own, "others": found.others, "run_id": maps.run.public_id}
        if found.own is not None and found.others is not None:
            row["difference"] = found.own - found.others
        rows.append(row | estimate_row(found.estimate, readers=found.readers))
    fields = [
        *_cell_fields(data),
        Field("Answers", "answers", count),
        Field("Left out", "left_out", count),
        Field("Near the item's points, %", "own", percent),
        Field("Near other items' points, %", "others", percent),
        DIFFERENCE,
        Field("Test", "test"),
        Field("p", "p", p_value),
    ]
    return Table(_NAME, _TITLE, fields, rows, _note(maps))


def _note(maps: Maps) -> Prose:
    lacking = say(" Items whose map is not drawn yet: {n}. {how}", n=len(maps.lacking), how=_HOW)
    note = say(
        "The share of the map of {run} that lies within {radius}% of the picture's size from a "
        "participant's points. Points and maps both favour the centre, so it is set against the "
        "share near the same participant's points on their other items. Answers without a map are "
        "left out. No p is corrected.",
        run=maps.title,
        radius=Value(RADIUS, fixed(0, scale=100)),
    )
    return note + lacking * bool(maps.lacking)
