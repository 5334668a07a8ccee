"""Participants against models, on the very same items."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from phasepanel.analysis.comparisons import (
    ModelComparison,
    compare_with_models,
    compare_with_other_models,
)
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.reports.charts.forest import Difference, forest, pages
from phasepanel.reports.charts.style import INK
from phasepanel.reports.content import (
    Block,
    Field,
    Missing,
    Pivot,
    Row,
    Table,
    Text,
    count,
    or_missing,
    p_value,
)
from phasepanel.reports.contrasts import (
    DIFFERENCE,
    estimate_row,
    mean_row,
    share_field,
    uncertainty,
)
from phasepanel.reports.naming import (
    BY_GROUP,
    MODEL,
    NO_READERS,
    colour_of,
    condition_field,
    run_names,
    shown_as,
    unassisted_note,
)
from phasepanel.reports.phrases import some
from phasepanel.reports.plots import all_or_missing, colour_of_run, paged
from phasepanel.reports.prose import Prose, Value, joined, say
from phasepanel.reports.sections import other_metrics, snippet_gains, training_data
from phasepanel.reports.sections.groups import performance
from phasepanel.reports.verdicts import (
    NOT_TESTABLE,
    SEES_MORE,
    VERDICT_FIELDS,
    plain,
    verdict_note,
    verdict_row,
    verdict_sentence,
)
from phasepanel.runs.models import Origin
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.means import mean_of
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import Verdict
from phasepanel.studies.definition.analysis import EVERYONE

NO_MODEL = "No condition in the study file names a model."
NO_PAIRS = "No answer has a prediction from a complete run of its condition's model."
NOT_PRIMARY = "not primary"
_ACCURACIES = [
    MODEL,
    Field("Group", "group"),
    Field("Participants", "readers", count),
    Field("Pairs", "pairs", count),
    share_field("Their accuracy", "people"),
    share_field("Model's accuracy", "model_accuracy"),
    DIFFERENCE,
]


def blocks(data: StudyData) -> list[Block]:
    comparisons = compare_with_models(data)
    table = _table(data, comparisons)
    rows, metrics = table.rows, other_metrics.table(data, comparisons)
    needs = [(rows, NO_MODEL), (data.main, NO_READERS), (any(r["pairs"] for r in rows), NO_PAIRS)]
    margin = data.definition.analysis.margin_points
    sampled = "" if data.is_listed else " mid-phase"
    tested = any(isinstance(each.verdict, Verdict) for each in comparisons)
    on_verdicts = (
        "Each verdict follows from the two intervals at the levels of its Holm-corrected tests: "
        "the sides differ if the thin one excludes zero, and are equivalent if the dotted one lies "
        "within the band. "
    )
    figures = paged(
        "figure_people_models",
        "Participants against models",
        say(
            "Mean difference in accuracy on the same{sampled} items, with its 95% interval "
            "(thick). The band is the margin of equivalence, ±{margin} points. {on_verdicts}"
            "{secondary}n is the number of participants.",
            sampled=sampled,
            margin=Value(margin),
            on_verdicts=on_verdicts * tested,
            secondary="A secondary comparison is outside the plan's tests, and has no verdict. "
            * any(row["finding"] == NOT_PRIMARY for row in rows),
        ),
        partial(forest, margin=margin),
        pages([_difference(data, each) for each in comparisons]),
    )
    sentences = [
        _sentence(data, each, rows[n], n) for n, each in enumerate(comparisons) if each.verdict
    ]
    return [
        Text("verdicts", "Primary comparisons", sentences or [NO_MODEL], file_only=not tested),
        *all_or_missing(figures, *needs),
        *(or_missing(block, *needs) for block in (table, metrics)),
        *_secondary(data),
        *snippet_gains.blocks(data),
        *training_data.blocks(data),
        *_sensitivity(data),
    ]


def _table(data: StudyData, comparisons: Sequence[ModelComparison] | None = None) -> Table:
    comparisons = compare_with_models(data) if comparisons is None else comparisons
    rows = [_row(data, comparison) for comparison in comparisons]
    fields = [condition_field(data), *_ACCURACIES, *VERDICT_FIELDS]
    primary = sum(each.verdict is not None for each in comparisons)
    margin = data.definition.analysis.margin_points
    family = some(primary, "primary comparison")
    tested = any(isinstance(each.verdict, Verdict) for each in comparisons)
    note = joined([_pairing(data, comparisons), verdict_note(margin, family) * tested])
    title = "Participants against models on the same items"
    pivot = _layout(rows)
    return Table("people_models", title, fields, rows, note, pivot=pivot, prints=_has_answers)


def _layout(rows: Sequence[Row]) -> Pivot:
    """Where groups stand side by side, a model is named once for all of them."""
    groups = {row["group"] for row in rows if _has_answers(row)}
    return replace(BY_GROUP, down="condition title") if len(groups) > 1 else BY_GROUP


def _has_answers(row: Row) -> bool:
    return bool(row["pairs"] or row["unpaired"])


def _secondary(data: StudyData) -> list[Block]:
    """The models that no primary comparison names. A study without any has no such blocks."""
    if not (data.main and (comparisons := compare_with_other_models(data))):
        return []
    rows = [_row(data, comparison) for comparison in comparisons]
    left_off = ", ".join(run.title for run in data.phase_runs if not run.places)
    note = _pairing(data, comparisons) + (
        " These comparisons are secondary: no p is corrected, and none has a verdict."
        + f" The plan compares no participants with {left_off}." * bool(left_off)
    )
    fields = [condition_field(data), *_ACCURACIES, Field("p", "p", p_value)]
    margin = data.definition.analysis.margin_points
    differences = [
        replace(
            _difference(data, each),
            heading=f"{shown_as(data)[each.condition]} (n = {_readers(each.people):,})",
            label=_title(each),
            colour=colour_of_run(data, each.run) if each.run else INK,
            finding="",
        )
        for each in comparisons
        if each.group == EVERYONE
    ]
    title = "Participants against the secondary models"
    figures = paged(
        "figure_people_models_secondary",
        title,
        say(
            "All participants together: mean difference in accuracy on the same items, with its "
            "uncorrected 95% interval. The band is ±{margin} points.",
            margin=Value(margin),
        ),
        partial(forest, margin=margin),
        pages(differences),
    )
    return [
        *figures,
        Table(
            "people_models_secondary",
            title,
            fields,
            rows,
            note,
            folded=True,
            pivot=_layout(rows),
            prints=_has_answers,
        ),
    ]


def _pairing(data: StudyData, comparisons: Sequence[ModelComparison]) -> Prose:
    """Sentences on what was paired with what, and how the uncertainty was found."""
    runs = list(dict.fromkeys(each.run for each in comparisons if each.run))
    first_only = " Order varied, so each participant counts with their first section only."
    return say(
        "Accuracies are pooled over pairs of an answer and the {kind} for its item. "
        "Answers without a pair: {unpaired}. Intervals and tests are "
        "{uncertainty}.{cautions}",
        kind=_kinds(runs),
        unpaired=sum(each.unpaired for each in comparisons if each.group == EVERYONE),
        uncertainty=uncertainty(data),
        cautions=first_only * data.order_varies + unassisted_note(data),
    )


def prediction_kind(data: StudyData) -> str:
    """What people's answers were paired with. Only folds trained here are known to be held out."""
    return _kinds(run for run in data.runs if run.conditions or any(p.primary for p in run.places))


def _kinds(runs: Iterable[RunRow]) -> str:
    kinds = (
        run.origin if run.is_external else "held-out" if run.fixed_split else "out-of-fold"
        for run in runs
    )
    named = " or ".join(dict.fromkeys(kinds)).replace(Origin.ASKED, "prompted")
    return f"{named} prediction".lstrip()


def _row(data: StudyData, comparison: ModelComparison) -> Row:
    group, condition, run = comparison.group, comparison.condition, comparison.run
    estimate, verdict, people = comparison.estimate, comparison.verdict, comparison.people
    row: Row = {
        "group": group,
        "condition": condition,
        **(run_names(run) if run else dict.fromkeys(("title", "model"), comparison.name)),
        "run_id": run and run.id,
        "recipe": run and run.recipe,
        "primary": int(verdict is not None),
        "sees_more": int(comparison.sees_more),
        "readers": _readers(people),
        "procedures": len({trial.procedure for trial in people}),
        "pairs": len(people),
        "unpaired": comparison.unpaired,
        "conclusion": _conclusion(comparison),
    }
    if people:
        row |= mean_row("people", mean_of((t, t.score) for t in people))
        row |= mean_row("model_accuracy", mean_of((t, m.score) for t, m in comparison.pairs))
        row["difference"] = comparison.difference
    row |= estimate_row(estimate, readers=row["readers"])
    if isinstance(estimate, Unavailable):
        row["finding"] = NOT_TESTABLE
    else:
        row |= {"se": estimate.se, "df": estimate.df, "finding": NOT_PRIMARY}
        row["difference"] = estimate.mean
        if comparison.sees_more:
            row["remark"] = f"{SEES_MORE} {row.get('remark', '')}".strip()
    if isinstance(verdict, Verdict):
        row |= verdict_row(verdict) | {"better": verdict.ahead("people", "model")}
    if verdict or isinstance(estimate, Unavailable):
        row["verdict"] = plain(_sentence(data, comparison, row, 0))
    return row


def _sentence(data: StudyData, each: ModelComparison, row: Row, position: int) -> Prose:
    """The comparison's verdict, or why it has none. `position` is its row's in the table."""
    words = say("{group} against {model} cannot be tested.", group=each.group, model=row["title"])
    if isinstance(each.verdict, Verdict):
        words = verdict_sentence(
            each.verdict, each.group, row["title"], ("people_models", position)
        )
    return joined([f"{shown_as(data)[each.condition]}:", words, row.get("remark", "")])


def _readers(trials: Iterable[Trial]) -> int:
    return len({trial.reader for trial in trials})


def _conclusion(comparison: ModelComparison) -> str:
    if isinstance(comparison.verdict, Verdict):
        return comparison.verdict.in_short("participants better", "model better")
    return NOT_TESTABLE if isinstance(comparison.estimate, Unavailable) else "secondary"


def _title(comparison: ModelComparison) -> str:
    title = comparison.run.title if comparison.run else comparison.name
    return title + ", which sees more" * comparison.sees_more


def _difference(data: StudyData, each: ModelComparison) -> Difference:
    estimate = each.estimate
    low, high = estimate.interval() if isinstance(estimate, Estimate) else (0, 0)
    return Difference(
        heading=f"{shown_as(data)[each.condition]} v {_title(each)}",
        label=each.group + (f" (n = {_readers(each.people)})" if each.pairs else ""),
        colour=colour_of(data, each.group),
        mean=100 * each.difference if each.pairs else None,
        interval=(100 * low, 100 * high) if isinstance(estimate, Estimate) else None,
        finding=_conclusion(each),
        verdict=each.verdict if isinstance(each.verdict, Verdict) else None,
    )


def _sensitivity(data: StudyData) -> list[Block]:
    corrected = data.with_corrected_labels()
    results: list[Block] = []
    for key, what, build in [
        ("people_models", "Participants against models", _table),
        ("performance", "Participants' performance", performance),
    ]:
        name, title = f"sensitivity_{key}", f"{what}, with corrected labels"
        if data.corrections:
            table = build(corrected)
            note = say(
                "Sensitivity analysis. Labels corrected: {n}. {rest}",
                n=len(data.corrections),
                rest=table.note,
            )
            results.append(replace(table, name=name, title=title, note=note))
        else:
            results.append(Missing(name, title, "No label in the analysis has been corrected."))
    return results
