"""People against models, on the very same items."""

from collections.abc import Sequence
from dataclasses import replace

from phasepanel.analysis.comparisons import ModelComparison, compare_with_models
from phasepanel.analysis.measures import abstention_rate, accuracy, spread_of
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.forest import Difference, forest
from phasepanel.reports.content import (
    Block,
    Field,
    Missing,
    Plot,
    Row,
    Table,
    Text,
    count,
    decimal,
    or_missing,
    p_value,
    percent,
    points,
    value_or_remark,
)
from phasepanel.reports.contrasts import uncertainty, with_caveat
from phasepanel.reports.naming import (
    ABSTENTIONS,
    MODEL,
    NO_READERS,
    colour_of,
    run_names,
    shown_as,
    unassisted_note,
)
from phasepanel.reports.sections.groups import CELL, performance
from phasepanel.stats.metrics import Scores, scores, spread
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import Verdict
from phasepanel.studies.definition.analysis import EVERYONE

NO_MODEL = "No condition in the study file names a model."
NO_PAIRS = "No response has a prediction from a complete run of its condition's model."
SECONDARY = "not primary"
SIDES = ("people", "model")


def blocks(data: StudyData) -> list[Block]:
    table = _table(data)
    rows = table.rows
    needs = [(rows, NO_MODEL), (data.main, NO_READERS), (any(r["pairs"] for r in rows), NO_PAIRS)]
    margin = data.definition.analysis.margin_points
    sampled = "" if data.is_listed else " mid-phase"
    figure = Plot(
        "figure_people_models",
        "People against models",
        f"Mean difference in accuracy on the same{sampled} items, with its 95% interval. "
        f"The band is the margin of equivalence, ±{margin:g} points. The verdicts are "
        "Holm-corrected and the intervals are not, so an interval can exclude zero under an "
        "inconclusive verdict.",
        lambda: forest(_differences(data, rows), margin=margin),
    )
    sentences = [row["verdict"] for row in rows if row["primary"]]
    return [
        Text("verdicts", "Primary comparisons", sentences or [NO_MODEL]),
        *(or_missing(block, *needs) for block in (figure, table, _other_metrics(data))),
        *_sensitivity(data),
    ]


def _table(data: StudyData) -> Table:
    comparisons = compare_with_models(data)
    fields = [
        *CELL,
        MODEL,
        Field("Readers", "readers", count),
        Field("People (%)", "people", percent),
        Field("Model (%)", "model_accuracy", percent),
        Field("Difference (95% CI)", "difference low high", points),
        Field("p, differ", "p_differ", p_value),
        Field("p, equivalent", "p_equivalent", p_value),
        Field("Verdict", "finding"),
    ]
    without_pair = sum(each.unpaired for each in comparisons if each.group == EVERYONE)
    primary = sum(each.verdict is not None for each in comparisons)
    named = "; ".join(dict.fromkeys(f"{r.title}: run {r.id}" for r in data.paired_runs.values()))
    note = (
        f"Accuracies are pooled over pairs of a response and the {prediction_kind(data)} for its "
        f"item ({named}). Responses without a pair: {without_pair:,}. Intervals and "
        f"tests are {uncertainty(data)}. Equivalence is two one-sided tests within "
        f"{data.definition.analysis.margin_points:g} points. Each p is Holm-corrected over the "
        f"{primary} primary comparisons."
        + " Order varied, so each participant counts with their first section only."
        * data.order_varies
        + unassisted_note(data)
    )
    rows = [_row(data, comparison) for comparison in comparisons]
    if any(not row.get("test", "Clustered").startswith("Clustered") for row in rows):
        fields.insert(-3, Field("Test", "test"))
    return Table("people_models", "People against models on the same items", fields, rows, note)


def prediction_kind(data: StudyData) -> str:
    """What people's answers were paired with. Only folds trained here are known to be held out."""
    kinds = (
        "imported" if run.is_external else "held-out" if run.fixed_split else "out-of-fold"
        for run in data.paired_runs.values()
    )
    return f"{' or '.join(dict.fromkeys(kinds))} prediction".lstrip()


def _row(data: StudyData, comparison: ModelComparison) -> Row:
    group, condition, run = comparison.group, comparison.condition, comparison.run
    estimate, verdict, people = comparison.estimate, comparison.verdict, comparison.people
    row: Row = {
        "group": group,
        "condition": condition,
        **(run_names(run) if run else dict.fromkeys(("title", "model"), data.model_of(condition))),
        "run_id": run and run.id,
        "recipe": run and run.recipe,
        "primary": int(verdict is not None),
        "readers": len({trial.reader for trial in people}),
        "procedures": len({trial.procedure for trial in people}),
        "pairs": len(people),
        "unpaired": comparison.unpaired,
    }
    if people:
        row |= {"people": accuracy(people), "model_accuracy": accuracy(comparison.model)}
        row["difference"] = comparison.difference
    if isinstance(estimate, Unavailable):
        words = f"{group} against {row['title']} cannot be tested. {estimate.reason}"
        row |= {"finding": "not testable", "remark": estimate.reason}
        return row | {"verdict": f"{shown_as(data)[condition]}: {words}"}
    low, high = estimate.interval()
    row |= {"low": low, "high": high, "se": estimate.se, "df": estimate.df, "finding": SECONDARY}
    row |= {"test": estimate.test, "p": estimate.p} | with_caveat(estimate, readers=row["readers"])
    if isinstance(verdict, Verdict):
        row |= {key: getattr(verdict, key) for key in ("p_differ", "p_equivalent", "finding")}
        row["verdict"] = f"{shown_as(data)[condition]}: {verdict.in_words(group, row['title'])}"
        row["verdict"] += f" {row['remark']}" if "remark" in row else ""
    return row


def _differences(data: StudyData, rows: Sequence[Row]) -> list[Difference]:
    return [
        Difference(
            heading=f"{shown_as(data)[row['condition']]} v {row['title']}",
            label=row["group"] + (f" (n = {row['readers']})" if row["pairs"] else ""),
            colour=colour_of(data, row["group"]),
            mean=100 * row["difference"] if row["pairs"] else None,
            interval=(100 * row["low"], 100 * row["high"]) if "low" in row else None,
            finding=row["finding"],
        )
        for row in rows
    ]


def _other_metrics(data: StudyData) -> Table:
    comparisons = [each for each in compare_with_models(data) if each.pairs]
    abstains = any(abstention_rate(each.model) for each in comparisons)
    phases, rows = data.definition.phase_names, []
    for each in comparisons:
        # Like for like: the model counts once on each item that a person named a phase for.
        once = {model.item: model for person, model in each.pairs if person.answer is not None}
        spreads = spread_of(each.people, phases), spread(data.matrix(list(once.values())))
        row: Row = {"group": each.group, "condition": each.condition, "pairs": len(each.pairs)}
        for side, trials, value in zip(SIDES, (each.people, each.model), spreads, strict=True):
            score = scores(data.matrix(trials))
            assert isinstance(score, Scores)
            row |= {f"{side}_balanced": score.balanced_accuracy, f"{side}_f1": score.f1_weighted}
            row |= value_or_remark(f"{side}_spread", value)
            if abstains:
                row[f"{side}_abstained"] = abstention_rate(trials)
        rows.append(row)
    fields = [*CELL, Field("Pairs", "pairs", count)]
    for label, key, show in [
        ("Balanced accuracy (%)", "balanced", percent),
        ("Weighted F1 (%)", "f1", percent),
        ("Spread", "spread", decimal),
        *[("No answer (%)", "abstained", percent)] * abstains,
    ]:
        fields += [Field(f"{label}, {side}", f"{side}_{key}", show) for side in SIDES]
    title = "Balanced accuracy, F1 and spread on the same items"
    note = "Pooled over pairs." + f" {ABSTENTIONS}" * abstains
    return Table("people_models_metrics", title, fields, rows, note)


def _sensitivity(data: StudyData) -> list[Block]:
    corrected = data.with_corrected_labels()
    results: list[Block] = []
    for key, what, build in [
        ("people_models", "People against models", _table),
        ("performance", "Participants' performance", performance),
    ]:
        name, title = f"sensitivity_{key}", f"{what}, with corrected labels"
        if data.corrections:
            table = build(corrected)
            note = f"Sensitivity analysis. Labels corrected: {len(data.corrections)}. {table.note}"
            results.append(replace(table, name=name, title=title, note=note))
        else:
            results.append(Missing(name, title, "No label in the analysis has been corrected."))
    return results
