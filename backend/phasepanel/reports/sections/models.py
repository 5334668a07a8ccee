"""How the models did, on all held-out seconds and on the items."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import (
    Block,
    Field,
    Pivot,
    Row,
    Table,
    count,
    decimal,
    or_missing,
    percent,
)
from phasepanel.reports.contrasts import pooled_row, share_field
from phasepanel.reports.naming import ABSTENTIONS, MODEL, NO_RUN, NO_SECONDS, run_names
from phasepanel.reports.prose import Format
from phasepanel.reports.sections import between_models, model_figures
from phasepanel.reports.sections.groups import mean_and
from phasepanel.runs.models import EXTERNAL
from phasepanel.stats.annotators import over_procedures, ratio
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.grouping import grouped
from phasepanel.stats.jackknife import Pooled
from phasepanel.stats.means import mean_of
from phasepanel.stats.metrics import Confusion, Scores, pooled, scores, spread

FRACTION = Field("Training data, %", "fraction", Format("g", 100))


def blocks(data: StudyData) -> list[Block]:
    runs = (data.runs, NO_RUN)
    by_fold, by_video = _by_fold(data), _by_video(data)
    return [
        or_missing(by_fold, runs, (by_fold.rows, "No run is cross-validated on every second.")),
        model_figures.training_data(data, by_fold.rows),
        or_missing(by_video, runs, (by_video.rows, NO_SECONDS)),
        or_missing(_on_items(data), (data.phase_runs, NO_RUN)),
        *between_models.blocks(data),
    ]


def _named(run: RunRow) -> Row:
    row = run_names(run) | {"recipe": run.recipe, "fraction": run.fraction, "run_id": run.id}
    return row | ({"remark": run.outdated_reason.sentence} if run.outdated_reason else {})


def _in_order(data: StudyData) -> list[RunRow]:
    models = list(dict.fromkeys(run.model for run in data.runs))
    return sorted(data.runs, key=lambda run: (models.index(run.model), run.recipe, run.fraction))


def _averaged(matrices: Collection[Confusion], error: str, *more: str) -> Row:
    """The means of the usual scores, and of those in `more`, each with this kind of error."""
    scored = [score for score in map(scores, matrices) if isinstance(score, Scores)]
    spreads = [value for value in map(spread, matrices) if isinstance(value, float)]
    row = {
        "n": len(scored),
        **mean_and("accuracy", (score.accuracy for score in scored), error),
        **mean_and("f1", (score.f1_weighted for score in scored), error),
        **mean_and("spread", spreads, error),
    }
    for name in more:
        row |= mean_and(name, (getattr(score, name) for score in scored), error)
    return row


def _by_fold(data: StudyData) -> Table:
    rows = [
        _named(run) | _averaged(data.held_out[run.id].by_fold.values(), "se")
        for run in _in_order(data)
        if not run.fixed_split
    ]
    for row in rows:
        if row["recipe"] == EXTERNAL:
            row.setdefault("remark", "Imported, and pooled as one fold. Their split is unknown.")
    rows = [row for row in rows if row["n"]]
    models = {run.id: run.full_name for run in data.runs}
    for own in grouped(rows, lambda row: (models[row["run_id"]], row["recipe"])).values():
        for row in own:
            row["series"] = own[-1]["title"]
            row |= pooled_row("pooled", _over_procedures(data, row["run_id"]))
    shares = {(shown := FRACTION.text(row)): f"{shown}% of the training data" for row in rows}
    fields = [
        Field("Model", "series"),
        replace(FRACTION, names=shares),
        Field("Folds", "n", count),
        Field("Accuracy, %, mean ± SE", "accuracy accuracy_se", percent),
        Field("Weighted F1, %, mean ± SE", "f1 f1_se", percent),
        Field("Spread, mean ± SE", "spread spread_se", decimal),
        share_field("Pooled accuracy", "pooled"),
    ]
    note = (
        "Means and standard errors are over folds, each of which pools its labelled held-out "
        "seconds. The pooled accuracy is that of all folds, with its interval by the jackknife "
        "over procedures. These spreads rest on far more answers than participants', so they "
        "are not comparable with them."
    )
    title, pivot = "Models under cross-validation", Pivot("series", "fraction", stacked=True)
    if len({(row["series"], row["fraction"]) for row in rows}) == len(rows) and len(shares) > 1:
        return Table("table4_models", title, fields, rows, note, pivot=pivot)
    return Table("table4_models", title, [MODEL, *fields[2:]], rows, note)


def _over_procedures(data: StudyData, run_id: str) -> Pooled:
    """The run's accuracy on all of its held-out seconds."""
    matrices = data.held_out[run_id].by_procedure.values()
    totals = [np.array([each.counts.trace(), each.support.sum()]) for each in matrices]
    return over_procedures(totals, ratio)


def _by_video(data: StudyData) -> Table:
    rows: list[Row] = []
    for run in _in_order(data):
        matrices = data.held_out[run.id].by_procedure.values()
        averaged = _averaged(matrices, "sd", "f1_macro", "jaccard")
        split = run.fixed_split or ("as given" if run.is_external else "folds")
        if averaged["n"]:
            rows.append(
                _named(run) | {"split": split, "seed": run.seed, "over": "videos"} | averaged
            )
    keys = ("model", "recipe", "fraction", "split")
    models = {run.id: run.full_name for run in data.runs}
    alike = grouped(rows, lambda row: (models[row["run_id"]], *(row[key] for key in keys)))
    for repeats in alike.values():
        by_seed = {row["seed"]: row for row in repeats if "remark" not in row}.values()
        if len(by_seed) > 1:
            row = {key: repeats[0][key] for key in keys} | {"over": "runs", "n": len(by_seed)}
            row["title"] = " and ".join(each["title"] for each in by_seed)
            for measure in ("accuracy", "f1", "f1_macro", "jaccard"):
                row |= mean_and(measure, (each[measure] for each in by_seed))
            rows.append(row)
    rows = [each | _intervals(each) for each in rows]
    repeated = any(row["over"] == "runs" for row in rows)
    fields = [
        MODEL,
        *[Field("Split", "split")] * any(row["split"] != "folds" for row in rows),
        *[Field("Seed", "seed"), Field("Over", "over", names={"videos": "procedures"})] * repeated,
        Field("n" if repeated else "Procedures", "n", count),
        share_field("Accuracy", "accuracy"),
        Field("SD, points", "accuracy_sd", percent),
        share_field("Weighted F1", "f1"),
        share_field("Macro F1", "f1_macro"),
        share_field("Jaccard", "jaccard"),
    ]
    note = (
        "Means over held-out procedures"
        + ", or over those means of runs with several seeds" * repeated
        + ", with t intervals. Macro F1 and Jaccard are strict, with no tolerance at phase "
        "boundaries. They are averaged first over the phases that a procedure's annotation has, "
        "and then over procedures."
    )
    return Table("tableS7_models_per_video", "Models, per procedure", fields, rows, note)


def _intervals(row: Row) -> Row:
    """The t interval of each mean that has an SD."""
    found: Row = {}
    for key in ("accuracy", "f1", "f1_macro", "jaccard"):
        if sd := row.get(f"{key}_sd"):
            low, high = Estimate(row[key], sd / math.sqrt(row["n"]), row["n"] - 1).interval()
            found |= {f"{key}_low": max(low, 0.0), f"{key}_high": high}
    return found


def _on_items(data: StudyData) -> Table:
    answered = {response.item for response in data.main}
    rows = []
    for run in data.phase_runs:
        predictions = list(data.predictions[run.id].values())
        sets = {"items": predictions, "answered": [p for p in predictions if p.item in answered]}
        matrices = {key: data.matrix(own) for key, own in sets.items()}
        if folds := data.held_out[run.id].by_fold.values():
            matrices["seconds"] = pooled(folds)
        row = _named(run) | pooled_row("accuracy_seconds", _over_procedures(data, run.id))
        for key, own in sets.items():
            found = mean_of((trial, trial.score) for trial in own)
            row |= {f"accuracy_{key}_low": found.low, f"accuracy_{key}_high": found.high}
        for key, matrix in matrices.items():
            if isinstance(score := scores(matrix), Scores):
                row |= {key: score.n, f"accuracy_{key}": score.accuracy}
                if matrix.undecided.any():
                    row[f"abstained_{key}"] = int(matrix.undecided.sum()) / score.n
        rows.append(row)
    fields = [MODEL]
    for key, label in [
        ("seconds", "All seconds"),
        ("items", "All items"),
        ("answered", "Items read"),
    ]:
        fields += [
            Field(label, key, count),
            share_field("Accuracy on them", f"accuracy_{key}"),
        ]
        if any(f"abstained_{key}" in row for row in rows):
            fields.append(Field("No answer, %", f"abstained_{key}", percent))
    note = (
        "Pooled, with intervals over procedures. "
        + "Items lie mid-phase and cover short phases evenly. " * (not data.is_listed)
        + "Only the accuracy on the items that were read compares with participants'."
    )
    if any(field.keys.startswith("abstained") for field in fields):
        note += f" {ABSTENTIONS}"
    return Table("models_items_seconds", "Models on items and on all seconds", fields, rows, note)
