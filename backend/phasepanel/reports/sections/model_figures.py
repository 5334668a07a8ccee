"""The figures of models alone."""

from collections.abc import Sequence

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.curves import Curve, curves
from phasepanel.reports.content import Block, Plot, Row, or_missing
from phasepanel.reports.naming import NO_RUN
from phasepanel.reports.plots import colour_of_run
from phasepanel.reports.prose import joined, say
from phasepanel.runs.models import EXTERNAL
from phasepanel.stats.grouping import grouped


def training_data(data: StudyData, by_fold: Sequence[Row]) -> Block:
    """`by_fold` holds the rows of the table of models under cross-validation."""
    trained = [row for row in by_fold if row["recipe"] != EXTERNAL]
    models = {run.id: run.full_name for run in data.runs}
    series = grouped(trained, lambda row: (models[row["run_id"]], row["recipe"]))
    fractions = {row["fraction"] for row in trained}
    figure = Plot(
        "figure_training_data",
        "Accuracy by amount of training data",
        say(
            "On all held-out seconds: mean and standard error over {folds} folds.",
            folds=joined((say("{n}", n=n) for n in sorted({row["n"] for row in trained})), " or "),
        ),
        lambda: curves(
            {"": [_curve(data, rows) for rows in series.values()]},
            label="Training procedures used (%)",
            ticks=range(25 * (min(fractions, default=1) >= 0.25), 101, 25),
            whole_scale=False,
        ),
    )
    several = len(fractions) > 1
    same = "Every run used the same share of the training data."
    return or_missing(figure, (data.runs, NO_RUN), (several, same))


def _curve(data: StudyData, rows: Sequence[Row]) -> Curve:
    """One network's accuracy at each share of the data, named after its run on the largest."""
    latest = {row["fraction"]: row for row in rows}.values()
    y = [100 * row["accuracy"] for row in latest]
    errors = [row["accuracy_se"] and 100 * row["accuracy_se"] for row in latest]
    intervals = [(m - e, m + e) if e else None for m, e in zip(y, errors, strict=True)]
    x = [100 * row["fraction"] for row in latest]
    (run,) = (run for run in data.runs if run.id == rows[-1]["run_id"])
    return Curve(run.title, colour_of_run(data, run), x, y, intervals)
