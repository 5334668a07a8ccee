"""How the models did, on all held-out seconds and on the items."""

from collections.abc import Collection

from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import (
    Block,
    Field,
    Row,
    Table,
    count,
    decimal,
    fixed,
    or_missing,
    percent,
)
from phasepanel.reports.naming import ABSTENTIONS, MODEL, NO_RUN, NO_SECONDS, run_names
from phasepanel.reports.sections import between_models, model_figures
from phasepanel.reports.sections.groups import mean_and
from phasepanel.runs.models import EXTERNAL
from phasepanel.stats.grouping import grouped
from phasepanel.stats.metrics import Confusion, Scores, pooled, scores, spread

RUN = [
    MODEL,
    Field("Training data (%)", "fraction", fixed(0, scale=100)),
]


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
    fields = [
        *RUN,
        Field("Folds", "n", count),
        Field("Accuracy (%)", "accuracy accuracy_se", percent),
        Field("Weighted F1 (%)", "f1 f1_se", percent),
        Field("Spread", "spread spread_se", decimal),
    ]
    note = (
        "Mean ± standard error over folds, in the same unit. Within a fold, all labelled held-out "
        "seconds are pooled. These spreads rest on far more answers than people's, so they are not "
        "comparable with them."
    )
    title = "Models under cross-validation"
    return Table("table4_models", title, fields, [row for row in rows if row["n"]], note)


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
    fields = [
        *RUN,
        Field("Split", "split"),
        Field("Seed", "seed"),
        Field("Over", "over"),
        Field("n", "n", count),
        Field("Accuracy (%)", "accuracy accuracy_sd", percent),
        Field("Weighted F1 (%)", "f1 f1_sd", percent),
        Field("Macro F1 (%)", "f1_macro f1_macro_sd", percent),
        Field("Jaccard (%)", "jaccard jaccard_sd", percent),
    ]
    note = (
        "Mean ± SD over held-out videos, or over the per-video means of runs with several seeds. "
        "Macro F1 and Jaccard are strict, with no tolerance at phase boundaries. They are averaged "
        "first over the phases that a video's annotation has, and then over videos."
    )
    return Table("tableS7_models_per_video", "Models, per video", fields, rows, note)


def _on_items(data: StudyData) -> Table:
    answered = {response.item for response in data.main}
    rows = []
    for run in data.phase_runs:
        predictions = list(data.predictions[run.id].values())
        matrices = {
            "items": data.matrix(predictions),
            "answered": data.matrix([p for p in predictions if p.item in answered]),
        }
        if folds := data.held_out[run.id].by_fold.values():
            matrices["seconds"] = pooled(folds)
        row = _named(run)
        for key, matrix in matrices.items():
            if isinstance(score := scores(matrix), Scores):
                row |= {key: score.n, f"accuracy_{key}": score.accuracy}
                if matrix.undecided.any():
                    row[f"abstained_{key}"] = int(matrix.undecided.sum()) / score.n
        rows.append(row)
    fields = list(RUN)
    for key, label in [
        ("seconds", "All seconds"),
        ("items", "All items"),
        ("answered", "Items read"),
    ]:
        fields += [
            Field(f"{label}, n", key, count),
            Field(f"{label}, accuracy (%)", f"accuracy_{key}", percent),
        ]
        if any(f"abstained_{key}" in row for row in rows):
            fields.append(Field(f"{label}, no answer (%)", f"abstained_{key}", percent))
    note = (
        "Pooled. Items lie mid-phase and cover short phases evenly, so only the accuracy on the "
        "items that were read compares with people's."
    )
    if data.is_listed:
        note = "Pooled. Only the accuracy on the items that were read compares with people's."
    if any(field.keys.startswith("abstained") for field in fields):
        note += f" {ABSTENTIONS}"
    return Table("models_items_seconds", "Models on items and on all seconds", fields, rows, note)
