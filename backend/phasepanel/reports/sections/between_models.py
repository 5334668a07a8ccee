"""Model against model, on the very same items."""

from collections.abc import Sequence

from phasepanel.analysis.measures import accuracy
from phasepanel.analysis.model_questions import BetweenModels, between_models
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.between import triangle
from phasepanel.reports.content import (
    Block,
    Field,
    Plot,
    Row,
    Table,
    count,
    or_missing,
    percent,
    points,
)
from phasepanel.reports.contrasts import estimate_row
from phasepanel.reports.verdicts import CONCLUSION, DIFFER, NOT_TESTABLE, verdict_row
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import Verdict, verdicts

# A longer table than this is not printed. The figure shows it, and its files hold it.
MOST_PRINTED = 28


def blocks(data: StudyData) -> list[Block]:
    found, plan = between_models(data), data.definition.analysis
    family = [each.estimate for each in found]
    judged = verdicts(family, margin=plan.margin_points / 100, alpha=plan.alpha)
    rows = [_row(each, verdict) for each, verdict in zip(found, judged, strict=True)]
    fields = [
        Field("Model A", "title_first"),
        Field("Model B", "title_second"),
        Field("Items", "items", count),
        Field("A, %", "accuracy_first", percent),
        Field("B, %", "accuracy_second", percent),
        Field("B − A, points (95% CI)", "difference low high", points),
        CONCLUSION,
        DIFFER,
    ]
    note = (
        "Secondary. On all items that both models answer, read or not, and clustered by procedure. "
        "Each p is Holm-corrected over this table, and the corrected interval is at the level at "
        "which its test was made. The models count as given: how much they would vary if trained "
        "again is not in the intervals."
    )
    title, is_long = "Model against model", len(rows) > MOST_PRINTED
    table = Table("models_between", title, fields, rows, note, len(rows) > 3, file_only=is_long)
    figure = Plot(
        "figure_models_between",
        title,
        "Difference in accuracy on the items that both models answer. A star marks those that "
        "differ after Holm's correction over all pairs.",
        lambda: triangle([run.title for run in data.phase_runs], _cells(data, rows)),
        # A table of three pairs is as quickly read.
        file_only=len(rows) <= 3,
    )
    several = any(row["items"] for row in rows), "No two models answer the same items."
    return [or_missing(table, several), *[or_missing(figure, several)] * (len(rows) > 1)]


def _row(each: BetweenModels, verdict: Verdict | Unavailable) -> Row:
    row: Row = {"items": len(each.pairs), "procedures": len({t.procedure for t, _ in each.pairs})}
    for side, (name, run) in enumerate([("first", each.first), ("second", each.second)]):
        row |= {f"title_{name}": run.title, f"run_id_{name}": run.id}
        if each.pairs:
            row[f"accuracy_{name}"] = accuracy([pair[side] for pair in each.pairs])
    if each.pairs:
        row["difference"] = row["accuracy_second"] - row["accuracy_first"]
    row |= estimate_row(each.estimate, readers=0)
    if isinstance(verdict, Unavailable):
        return row | {"conclusion": NOT_TESTABLE}
    # Only the test of a difference is asked here.
    row |= {key: value for key, value in verdict_row(verdict).items() if "differ" in key}
    return row | {"conclusion": verdict.ahead("B better", "A better") or "no difference shown"}


def _cells(data: StudyData, rows: Sequence[Row]) -> dict[tuple[int, int], tuple[float, bool]]:
    position = {run.id: n for n, run in enumerate(data.phase_runs)}
    return {
        (position[row["run_id_second"]], position[row["run_id_first"]]): (
            100 * row["difference"],
            row.get("p_differ", 1) < data.definition.analysis.alpha,
        )
        for row in rows
        if row["items"]
    }
