"""How each group did, and how sure of it they were."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from phasepanel.analysis.contrasts import unpaired
from phasepanel.analysis.measures import abstention_rate, spread_of
from phasepanel.analysis.study_data import Reader, StudyData
from phasepanel.reports import contrasts
from phasepanel.reports.content import (
    Block,
    Field,
    Pivot,
    Row,
    Table,
    count,
    decimal,
    fixed,
    or_missing,
    p_value,
    percent,
    value_or_remark,
)
from phasepanel.reports.naming import (
    BY_CONDITION,
    NO_READERS,
    condition_field,
    group_and_condition,
    unassisted_note,
)
from phasepanel.reports.plots import all_or_missing
from phasepanel.reports.sections import people_figures
from phasepanel.reports.sections.people_figures import who_said
from phasepanel.stats.corrections import holm
from phasepanel.stats.ranks import spearman
from phasepanel.stats.summary import Summary, summarise
from phasepanel.stats.unavailable import Unavailable

CELL = [Field("Group", "group"), Field("Condition", "condition")]

# A condition, then the name and the readers of each side.
Sides = tuple[str, str, Sequence[Reader], str, Sequence[Reader]]


def blocks(data: StudyData) -> list[Block]:
    readers = (data.main, NO_READERS)
    between = between_readers(data, "tests_groups", "Between groups", _group_pairs(data))
    within = between_readers(data, "tests_merged", "Within merged groups", _merged_pairs(data))
    merged = (within.rows, "The analysis plan merges no answers into one group.")
    return [
        or_missing(performance(data), readers),
        or_missing(between, (between.rows, "The analysis plan has only one group."), readers),
        *all_or_missing(people_figures.unmerged(data), merged, readers),
        or_missing(within, merged, readers),
        *all_or_missing(people_figures.confidence(data), readers)
        * data.definition.design.ask_confidence,
        *all_or_missing(people_figures.difficulty(data), readers),
        or_missing(_correlations(data), readers),
    ]


def mean_and(key: str, values: Iterable[float | None], error: str = "sd") -> Row:
    summary = summarise([value for value in values if value is not None])
    if not isinstance(summary, Summary):
        return {}
    return {key: summary.mean, f"{key}_{error}": getattr(summary, error)}


def performance(data: StudyData) -> Table:
    rows = []
    for group in data.groups_and_everyone:
        for condition in data.conditions:
            readers, answers = data.readers(group, condition), data.answers(group, condition)
            row: Row = {"group": group, "condition": condition, "participants": len(readers)}
            if readers:
                for measure in ("accuracy", "f1", "confidence", "response_s"):
                    row |= mean_and(measure, (getattr(reader, measure) for reader in readers))
                row |= value_or_remark("spread", spread_of(answers, data.definition.phase_names))
                row["cannot_tell"] = abstention_rate(answers)
            else:
                row["remark"] = "No participant of this group is in the analysis."
            rows.append(row)
    fields = [
        *group_and_condition(data),
        Field("n", "participants", count),
        Field("Accuracy (%)", "accuracy accuracy_sd", percent),
        Field("Weighted F1 (%)", "f1 f1_sd", percent),
        Field("Spread", "spread", decimal),
        *[Field("Confidence", "confidence", fixed(1))] * data.definition.design.ask_confidence,
        Field("Time (s)", "response_s", fixed(1)),
    ]
    note = (
        "Mean ± SD over participants; time is the mean of their medians. Spread is the L½ norm of "
        "the group's pooled confusion matrix, from 0 to 1. It reads low in small samples, so "
        "compare it only between equal numbers of answers."
    )
    if data.order_varies:
        note += " Order varied, so each participant counts with their first section only."
    if data.shares_procedures:
        note += " Readers share items, so spread is averaged over draws of one answer per item."
    if data.definition.design.cannot_tell:
        fields.append(Field("Cannot tell (%)", "cannot_tell", percent))
        note += " “Cannot tell” counts as wrong and is left out of spread."
    return Table(
        "table3_performance",
        "Participants' performance",
        fields,
        rows,
        note + unassisted_note(data),
        pivot=BY_CONDITION,
    )


def between_readers(data: StudyData, name: str, title: str, sides: Iterable[Sides]) -> Table:
    rated = data.definition.design.ask_confidence
    rows = [
        {"measure": measure, "condition": condition, "first": a, "second": b}
        | contrasts.as_row(unpaired(data, first, second, measure), bound=bound)
        for condition, a, first, b, second in sides
        for measure, bound in [("accuracy", 1), *[("confidence", 4)] * rated]
    ]
    rows.sort(key=lambda row: row["measure"])
    fields = [Field("Measure", "measure"), condition_field(data)]
    fields += [Field("A", "first"), Field("B", "second")]
    return Table(
        name,
        f"{title}: accuracy (0 to 1)" + " and confidence (1 to 5)" * rated,
        [*fields, *contrasts.side_fields(decimal), *contrasts.result_fields("Holm")],
        contrasts.corrected(rows, holm),
        f"{contrasts.choice_of_test(data)} The correction runs over this table.",
        file_only=contrasts.none_tested(rows),
    )


def _group_pairs(data: StudyData) -> Iterable[Sides]:
    for condition in data.conditions:
        for a, b in combinations(data.groups, 2):
            yield condition, a, data.readers(a, condition), b, data.readers(b, condition)


def _merged_pairs(data: StudyData) -> Iterable[Sides]:
    for condition in data.conditions:
        for answers in data.definition.analysis.groups.values():
            for a, b in combinations(answers, 2):
                yield condition, a, who_said(data, a, condition), b, who_said(data, b, condition)


def _correlations(data: StudyData) -> Table:
    measures = {"confidence": "confidence", "difficulty": "ease", "response_s": "response time"}
    if not data.definition.design.ask_confidence:
        del measures["confidence"]
    rows = []
    for measure, name in measures.items():
        for group in data.groups:
            for condition in data.conditions:
                rated = [
                    r for r in data.readers(group, condition) if getattr(r, measure) is not None
                ]
                test = spearman([r.accuracy for r in rated], [getattr(r, measure) for r in rated])
                row: Row = {
                    "measure": name,
                    "group": group,
                    "condition": condition,
                    "n": len(rated),
                }
                if isinstance(test, Unavailable):
                    rows.append(row | {"p": None, "remark": test.reason})
                else:
                    rows.append(row | {"rho": test.statistic, "p": test.p})
    fields = [Field("Accuracy against", "measure"), *group_and_condition(data)]
    fields += [Field("n", "n", count), Field("Rho", "rho", decimal), Field("p", "p", p_value)]
    note = "Over participants, two-sided. Ease is the difficulty rating, on which higher is easier."
    if data.shares_procedures:
        note += " Readers share procedures, so these p values are too small: read rho alone."
    return Table(
        "tests_spearman",
        "Spearman's correlations",
        [*fields, Field("p, Holm", "p_adjusted", p_value)],
        contrasts.corrected(rows, holm),
        note,
        pivot=Pivot(down="measure group", across="condition"),
        file_only=contrasts.none_tested(rows),
    )
