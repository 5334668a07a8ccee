"""Calibration of people and models, and agreement between readers."""

from collections.abc import Iterable, Mapping, Sequence

from phasepanel.analysis.consensus import for_agreement
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.reports.charts.curves import Curve, curves
from phasepanel.reports.charts.style import model_colour
from phasepanel.reports.content import (
    Block,
    Field,
    Pivot,
    Plot,
    Row,
    Table,
    count,
    decimal,
    fixed,
    or_missing,
    percent,
)
from phasepanel.reports.contrasts import JACKKNIFE, mean_field, pooled_row, share_field
from phasepanel.reports.naming import (
    BY_GROUP,
    MODEL,
    NO_READERS,
    NO_RUN,
    colour_of,
    group_and_condition,
    run_names,
    shown_as,
)
from phasepanel.reports.prose import say
from phasepanel.stats.agreement import Rating, fleiss
from phasepanel.stats.calibration import Bin, accuracy_by_confidence, model_calibration
from phasepanel.stats.plain import PlainTrial
from phasepanel.stats.unavailable import Unavailable
from phasepanel.survey.models import Role

# A handful of answers has no interval, and would be drawn as if it were certain.
LEAST_DRAWN = 10
LEFT_OUT = say("Points with fewer than {n} answers are left out.", n=LEAST_DRAWN)
BIN = [Field("Answers", "n", count), Field("Accuracy, % (95% CI)", "accuracy low high", percent)]
AGREEMENT = [
    Field("Participants", "readers", count),
    Field("Items", "items", count),
    share_field("Same answer", "observed"),
    mean_field("Kappa (95% CI)", "kappa", decimal),
]


def blocks(data: StudyData) -> list[Block]:
    agreement = _agreement(data)
    shared = (
        any(map(has_agreement, agreement.rows)),
        "Participants share too few items, or all gave one answer.",
    )
    people = _people(data) if data.definition.design.ask_confidence else []
    return [*people, *_models(data), or_missing(agreement, (data.main, NO_READERS), shared)]


def _people(data: StudyData) -> list[Block]:
    charts: dict[str, list[Curve]] = {name: [] for name in shown_as(data).values()}
    rows: list[Row] = []
    for condition, chart in zip(data.conditions, charts.values(), strict=True):
        for group in data.groups:
            # "Cannot tell" is no claim whose confidence could be right or wrong.
            rated = [r for r in data.answers(group, condition) if r.answer and r.confidence]
            keys = ("confidence", "score", "reader", "procedure")
            bins = accuracy_by_confidence(*([getattr(r, key) for r in rated] for key in keys))
            if not isinstance(bins, Unavailable):
                chart.append(_curve(group, colour_of(data, group), bins, scale=1))
                start = {"group": group, "condition": condition}
                rows += [start | _bin_row(each, "confidence") for each in bins]
    note = "Pooled over answers, with 95% intervals clustered by participant and by procedure."
    label = "Confidence (1 = a guess, 5 = very confident)"
    title = "Accuracy at each level of confidence"
    figure = Plot(
        "figure_calibration_people",
        title,
        f"{note} " + LEFT_OUT,
        lambda: curves(charts, label=label, ticks=range(1, 6)),
    )
    fields = [*group_and_condition(data), Field("Confidence", "confidence", count), *BIN]
    pivot = Pivot(down="group confidence", across="condition")
    few = all(row["n"] < LEAST_DRAWN for row in rows)
    table = Table(
        "calibration_people", title, fields, rows, note, folded=True, pivot=pivot, file_only=few
    )
    needs = (data.main, NO_READERS), (rows, "No answer has a confidence rating.")
    return [or_missing(figure, *needs, _drawable(charts)), or_missing(table, *needs)]


def _models(data: StudyData) -> list[Block]:
    charts: dict[str, list[Curve]] = {}
    rows: list[Row] = []
    bin_rows: list[Row] = []
    for position, run in enumerate(data.phase_runs):
        stated = [p for p in data.predictions[run.id].values() if p.probability is not None]
        keys = ("probability", "score", "procedure")
        result = model_calibration(*([getattr(p, key) for p in stated] for key in keys))
        row: Row = run_names(run) | {"recipe": run.recipe, "items": len(stated)}
        if isinstance(result, Unavailable):
            rows.append(row | {"remark": result.reason})
            continue
        row |= pooled_row("expected_error", result.expected_error)
        rows.append(row | pooled_row("brier", result.brier))
        bin_rows += [run_names(run) | _bin_row(each, "probability") for each in result.bins]
        charts[run.title] = [_curve(run.title, model_colour(position), result.bins, scale=100)]
    label = "Probability of the predicted phase (%)"
    figure = Plot(
        "figure_calibration_models",
        "Calibration of the models",
        "On all items, in ten bins of probability, with 95% intervals clustered by procedure. A "
        "calibrated model lies on the diagonal. " + LEFT_OUT,
        lambda: curves(charts, label=label, ticks=range(0, 101, 20), diagonal=True),
    )
    fields = [MODEL, Field("Items", "items", count)]
    fields += [mean_field("Expected calibration error, points (95% CI)", "expected_error")]
    fields += [mean_field("Brier score (95% CI)", "brier", fixed(3))]
    note = (
        "Of the predicted phase's probability, with intervals by the jackknife over procedures. "
        "Chance alone gives some calibration error, so a small one and its interval read high."
    )
    table = Table("calibration_models", "Calibration error of the models", fields, rows, note)
    fields = [MODEL, Field("Mean probability", "probability", decimal), *BIN]
    title = "Accuracy in each bin of probability"
    bins = Table("calibration_model_bins", title, fields, bin_rows, file_only=True)
    needs = (rows, NO_RUN), (charts, "The predictions come without probabilities.")
    tables = (or_missing(block, *needs) for block in (table, bins))
    return [or_missing(figure, *needs, _drawable(charts)), *tables]


def _drawable(charts: Mapping[str, Sequence[Curve]]) -> tuple[bool, str]:
    has_points = any(curve.x for chart in charts.values() for curve in chart)
    return has_points, "No point would rest on enough answers."


def _bin_row(each: Bin, key: str) -> Row:
    low, high = each.interval or (None, None)
    return {key: each.stated, "n": each.n, "accuracy": each.accuracy, "low": low, "high": high}


def _curve(name: str, colour: str, bins: Sequence[Bin], *, scale: int) -> Curve:
    bins = [each for each in bins if each.n >= LEAST_DRAWN]
    intervals = [b.interval and (100 * b.interval[0], 100 * b.interval[1]) for b in bins]
    x, y = [scale * b.stated for b in bins], [100 * b.accuracy for b in bins]
    return Curve(name, colour, x, y, intervals)


def _agreement(data: StudyData) -> Table:
    counted = for_agreement(data.trials, data.analysed, data.hidden_items)
    usable = [trial for trial in counted if trial.answer]
    rows = []
    for group in data.groups_and_everyone:
        for condition in data.conditions:
            theirs = data.within(usable, group, condition)
            rows.append({"group": group, "condition": condition} | agreement_row(theirs))
    anchors = ", anchor items included" * any(trial.role == Role.ANCHOR for trial in usable)
    note = (
        f"Fleiss' kappa over items that several participants named a phase for{anchors}. "
        f"Intervals are {JACKKNIFE}."
    )
    fields = [*group_and_condition(data), *AGREEMENT]
    title = "Agreement between participants"
    return Table("agreement", title, fields, rows, note, pivot=BY_GROUP, prints=has_agreement)


def ratings_of(trials: Iterable[Trial | PlainTrial]) -> list[Rating]:
    return [Rating(t.reader, t.procedure, t.item, t.answer) for t in trials]


def agreement_row(trials: Sequence[Trial] | Sequence[PlainTrial]) -> Row:
    """The columns of `AGREEMENT`, or the reason why there are none."""
    if isinstance(found := fleiss(ratings_of(trials)), Unavailable):
        return {"remark": found.reason}
    row = {"readers": len({t.reader for t in trials}), "items": found.items}
    return (
        row
        | {"answers": found.answers}
        | pooled_row("observed", found.observed)
        | pooled_row("kappa", found.kappa)
    )


def has_agreement(row: Row) -> bool:
    return "kappa" in row
