"""How much training data a model needs to match each group."""

from collections.abc import Sequence

from phasepanel.analysis.measures import accuracy
from phasepanel.analysis.model_questions import DataNeed, data_needs
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.curves import Curve, curves
from phasepanel.reports.content import (
    Block,
    Field,
    Missing,
    Pivot,
    Plot,
    Row,
    Table,
    count,
    points,
)
from phasepanel.reports.contrasts import estimate_row, uncertainty
from phasepanel.reports.naming import MODEL, colour_of, condition_field, run_names, shown_as
from phasepanel.reports.prose import Format, See, Value, say
from phasepanel.reports.verdicts import SEES_MORE
from phasepanel.stats.grouping import grouped
from phasepanel.stats.model_tests import matching_fractions
from phasepanel.studies.definition.analysis import EVERYONE

TITLE = "The training data that matches each group"
_SHARE = Format("g", 100)


def blocks(data: StudyData) -> list[Block]:
    margin = data.definition.analysis.margin_points
    rows = [row for need in data_needs(data) for row in _rows(need, margin / 100)]
    if not rows:
        reason = "No model that meets participants was trained on several shares of the data."
        return [Missing("training_data_needed", TITLE, reason)]
    cell = [MODEL, condition_field(data), Field("Group", "group")]
    keys = ("title", "model", "condition", "group", "readers", "pairs", "smallest_fraction")
    cells = grouped(rows, lambda row: (row["title"], row["condition"], row["group"]))
    needed = Table(
        "training_data_needed",
        TITLE,
        [*cell, Field("Participants", "readers", count), Field("Smallest share", "conclusion")],
        [{key: own[0][key] for key in keys} | _conclusion(own) for own in cells.values()],
        say(
            "Secondary. The smallest share of the training procedures with which the model is "
            "shown to be no more than {margin} points behind the group: the 95% interval of "
            "participants minus model ends below that margin, there and at every larger share. "
            "Testing from the largest share down needs no correction over shares, and none is "
            "made over groups or models. “None shown” may mean too few participants, and does "
            "not show that the model is worse.",
            margin=Value(margin),
        ),
    )
    differences = Table(
        "training_data_differences",
        "Participants minus model at each share of the training data",
        [
            *cell,
            Field("Training data", "share"),
            Field("Difference, points (95% CI)", "difference low high", points),
        ],
        rows,
        say(
            "On the same participants' answers at every share{see}. Intervals are {how}.",
            see=See("training_data_needed"),
            how=uncertainty(data),
        ),
        folded=True,
        pivot=Pivot(down="title condition group", across="share"),
    )
    figure = Plot(
        "figure_training_data_groups",
        differences.title,
        say(
            "Difference in accuracy on the same items, with its 95% interval. A model is no worse "
            "than a group where the interval ends below the dashed margin of {margin} points.",
            margin=Value(margin),
        ),
        lambda: curves(
            _charts(data, rows),
            label="Training procedures used (%)",
            ticks=range(25 * (min(row["fraction"] for row in rows) >= 0.25), 101, 25),
            margin=margin,
        ),
    )
    return [needed, figure, differences]


def _rows(need: DataNeed, margin: float) -> list[Row]:
    """From the least data to the most. Each is named after the model's run with the most."""
    leads, largest, rows = need.leads, next(iter(need.runs)), []
    matching = matching_fractions(leads, margin=margin)
    sees_more = any(p.sees_more for r in need.runs if (p := r.place_under(need.condition)))
    for run, pairs in reversed([*need.runs.items()]):
        people, model = (accuracy(side) for side in zip(*pairs, strict=True))
        readers = len({trial.reader for trial, _ in pairs})
        row = run_names(largest) | {"condition": need.condition, "group": need.group}
        row |= {"run_id": run.id, "fraction": run.fraction, "share": f"{_SHARE(run.fraction)}%"}
        row |= {"readers": readers, "pairs": len(pairs), "people": people, "model_accuracy": model}
        row |= {"difference": people - model} | estimate_row(leads[run.fraction], readers=readers)
        row |= {"no_worse": int(run.fraction in matching), "sees_more": int(sees_more)}
        rows.append(row | {"smallest_fraction": min(matching, default=None)})
    return rows


def _conclusion(rows: Sequence[Row]) -> Row:
    smallest, words = rows[0]["smallest_fraction"], "none shown"
    if smallest is not None:
        words = f"{_SHARE(smallest)}%" + ", the least tried" * (smallest == rows[0]["fraction"])
    remarks = filter(None, [SEES_MORE * rows[-1]["sees_more"], rows[-1].get("remark")])
    return {"conclusion": words, "remark": " ".join(remarks) or None}


def _charts(data: StudyData, rows: Sequence[Row]) -> dict[str, list[Curve]]:
    """A panel for each model that sees no more than the readers, or for all if there is none."""
    fair = [row for row in rows if not row["sees_more"]] or rows
    drawn = (row for row in fair if row["group"] != EVERYONE or data.groups == [EVERYONE])
    panels = grouped(drawn, lambda row: f"{shown_as(data)[row['condition']]} v {row['title']}")
    return {
        title: [
            Curve(
                group,
                colour_of(data, group),
                [100 * row["fraction"] for row in own],
                [100 * row["difference"] for row in own],
                [(100 * row["low"], 100 * row["high"]) if "low" in row else None for row in own],
            )
            for group, own in grouped(theirs, lambda row: row["group"]).items()
        ]
        for title, theirs in panels.items()
    }
