"""The figures of models alone."""

from collections.abc import Sequence

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.curves import Curve, curves
from phasepanel.reports.charts.style import model_colour
from phasepanel.reports.content import Block, Plot, Row, or_missing
from phasepanel.reports.naming import NO_RUN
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
        "On all held-out seconds: mean and standard error over folds.",
        lambda: curves(
            {"": [_curve(position, rows) for position, rows in enumerate(series.values())]},
            label="Training procedures used (%)",
            ticks=range(25, 101, 25) if min(fractions, default=1) >= 0.25 else range(0, 101, 25),
            whole_scale=False,
        ),
    )
    several = len(fractions) > 1
    same = "Every run used the same share of the training data."
    return or_missing(figure, (data.runs, NO_RUN), (several, same))


def _curve(position: int, rows: Sequence[Row]) -> Curve:
    """One network's accuracy at each share of the data, named after its run on the largest."""
    latest = {row["fraction"]: row for row in rows}.values()
    y = [100 * row["accuracy"] for row in latest]
    errors = [row["accuracy_se"] and 100 * row["accuracy_se"] for row in latest]
    intervals = [(m - e, m + e) if e else None for m, e in zip(y, errors, strict=True)]
    x = [100 * row["fraction"] for row in latest]
    return Curve(rows[-1]["title"], model_colour(position), x, y, intervals)
