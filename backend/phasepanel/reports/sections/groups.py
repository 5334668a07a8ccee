"""How each group did, and how sure of it they were."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from operator import itemgetter

from phasepanel.analysis.contrasts import unpaired
from phasepanel.analysis.measures import abstention_rate, accuracy, spread_of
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
    points,
    value_or_remark,
)
from phasepanel.reports.contrasts import share_field
from phasepanel.reports.naming import (
    BY_GROUP,
    NO_READERS,
    SPREAD,
    condition_field,
    group_and_condition,
    unassisted_note,
)
from phasepanel.reports.plots import all_or_missing
from phasepanel.reports.prose import Format
from phasepanel.reports.sections import people_figures
from phasepanel.reports.sections.people_figures import who_said
from phasepanel.stats.corrections import holm
from phasepanel.stats.correlation import correlation
from phasepanel.stats.grouping import grouped
from phasepanel.stats.means import mean_of
from phasepanel.stats.summary import Summary, summarise
from phasepanel.stats.unavailable import Unavailable
from phasepanel.studies.definition.analysis import EVERYONE

# A condition, then the name and the readers of each side.
Sides = tuple[str, str, Sequence[Reader], str, Sequence[Reader]]


def blocks(data: StudyData) -> list[Block]:
    readers = (data.main, NO_READERS)
    between = between_readers(data, "tests_groups", "between groups", _group_pairs(data))
    within = between_readers(data, "tests_merged", "within merged groups", _merged_pairs(data))
    merged = (within.rows, "The analysis plan merges no answers into one group.")
    rated = _has_difficulty(data), "No participant in the analysis has rated the difficulty."
    return [
        or_missing(performance(data), readers),
        or_missing(between, (between.rows, "The analysis plan has only one group."), readers),
        *all_or_missing(people_figures.unmerged(data), merged, readers),
        or_missing(within, merged, readers),
        *all_or_missing(people_figures.confidence(data), readers)
        * data.definition.design.ask_confidence,
        *all_or_missing(people_figures.difficulty(data), readers, rated),
        or_missing(_correlations(data), readers),
    ]


def _has_difficulty(data: StudyData) -> bool:
    return any(reader.difficulty for c in data.conditions for reader in data.readers(EVERYONE, c))


def mean_and(key: str, values: Iterable[float | None], error: str = "sd") -> Row:
    summary = summarise([value for value in values if value is not None])
    if not isinstance(summary, Summary):
        return {}
    return {key: summary.mean, f"{key}_{error}": getattr(summary, error)}


def _interval(key: str, readers: Sequence[Reader]) -> Row:
    """Of the mean over participants. A reader's value is shared out among their procedures.

    Each procedure keeps its own deviation in accuracy, which is all that differs between them.
    """
    values = []
    for reader in readers:
        by_procedure = grouped(reader.trials, lambda trial: trial.procedure).values()
        for own in by_procedure:
            weight = len(own) * len(by_procedure) / len(reader.trials)
            deviation = weight * (accuracy(own) - reader.accuracy)
            values.append((own[0], getattr(reader, key) + deviation))
    found = mean_of(values)
    return {f"{key}_low": found.low, f"{key}_high": found.high}


def performance(data: StudyData) -> Table:
    rows = []
    for group in data.groups_and_everyone:
        for condition in data.conditions:
            readers, answers = data.readers(group, condition), data.answers(group, condition)
            row: Row = {"group": group, "condition": condition, "participants": len(readers)}
            if readers:
                for measure in ("accuracy", "f1", "confidence", "response_s"):
                    row |= mean_and(measure, (getattr(reader, measure) for reader in readers))
                row |= _interval("accuracy", readers) | _interval("f1", readers)
                row |= value_or_remark("spread", spread_of(answers, data.definition.phase_names))
                row |= {"cannot_tell": abstention_rate(answers), "answers": len(answers)}
            else:
                row["remark"] = "No participant of this group is in the analysis."
            rows.append(row)
    fields = [
        *group_and_condition(data),
        Field("Participants", "participants", count),
        Field("Answers", "answers", count),
        share_field("Accuracy", "accuracy"),
        Field("SD of accuracy, points", "accuracy_sd", percent),
        share_field("Weighted F1", "f1"),
        Field("Spread", "spread", decimal),
        Field("Confidence, mean ± SD", "confidence confidence_sd", fixed(1)),
        Field("Response time, s, mean ± SD", "response_s response_s_sd", fixed(1)),
    ]
    note = (
        f"Means over participants, with intervals {contrasts.uncertainty(data)}. Response time is "
        f"each participant's median. {SPREAD}"
    )
    if data.order_varies:
        note += " Order varied, so each participant counts with their first section only."
    if data.shares_procedures:
        note += " Items are shared, so spread is averaged over draws of one answer per item."
    if data.definition.design.cannot_tell:
        fields.append(Field("Cannot tell, %", "cannot_tell", percent))
        note += " “Cannot tell” counts as wrong and is left out of spread."
    return Table(
        "table3_performance",
        "Participants' performance",
        fields,
        rows,
        note + unassisted_note(data),
        pivot=BY_GROUP,
        prints=itemgetter("participants"),
    )


def between_readers(data: StudyData, name: str, title: str, sides: Iterable[Sides]) -> Table:
    rated = data.definition.design.ask_confidence
    family = [
        contrasts.Tested(
            {"measure": measure, "condition": condition, "first": a, "second": b}
            | {"comparison": _versus(b, a)},
            unpaired(data, first, second, measure),
            bound,
        )
        for condition, a, first, b, second in sides
        for measure, bound in [("accuracy", 1), *[("confidence", 4)] * rated]
    ]
    family.sort(key=lambda each: each.names["measure"])
    rows = contrasts.corrected_family(family, "Holm", alpha=data.definition.analysis.alpha)

    def unit(of_accuracy: Format, of_confidence: Format) -> Callable[[Row], Format]:
        return lambda row: of_accuracy if row["measure"] == "accuracy" else of_confidence

    means = Field("Means", "mean_second mean_first", percent, form="{} v {}")
    difference = Field("Difference (95% CI)", "difference low high", points)
    fields = [
        Field("Outcome", "measure", names={"accuracy": "Accuracy", "confidence": "Confidence"}),
        condition_field(data),
        Field("Comparison", "comparison"),
        Field("Participants", "n_second n_first", count, form="{} v {}"),
        replace(means, show_in=unit(percent, decimal)),
        replace(difference, show_in=unit(points, fixed(2, sign="+"))),
        Field("p", "p", p_value),
        contrasts.CORRECTED_INTERVAL,
        Field("p, Holm", "p_adjusted", p_value),
    ]
    return Table(
        name,
        f"Accuracy{' and confidence' * rated} {title}",
        fields,
        rows,
        "Accuracy is in percent and its differences in points. "
        + "Confidence is on its scale of 1 to 5. " * rated
        + f"{contrasts.how_tested(data, rows)} Holm's correction runs over this table.",
        pivot=Pivot(down="measure condition", across="comparison", stacked=True),
        file_only=contrasts.none_tested(rows),
        prints=lambda row: row["n_first"] and row["n_second"],
    )


def _versus(one: str, other: str) -> str:
    """As in "Residents v Fellows". Two parts of one group are as in "Residents: no v yes"."""
    group, colon, _ = one.rpartition(": ")
    return f"{one} v {other.removeprefix(group + colon)}"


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
                found = correlation(
                    [r.accuracy for r in rated],
                    [getattr(r, measure) for r in rated],
                    [{trial.procedure for trial in r.trials} for r in rated],
                )
                row: Row = {
                    "measure": name,
                    "group": group,
                    "condition": condition,
                    "n": len(rated),
                }
                if isinstance(found, Unavailable):
                    rows.append(row | {"p": None, "remark": found.reason})
                else:
                    rows.append(row | asdict(found))
    names = {name: name.capitalize() for name in measures.values()}
    fields = [Field("Accuracy against", "measure", names=names), *group_and_condition(data)]
    fields += [Field("n", "n", count), Field("Rho (95% CI)", "rho low high", decimal)]
    fields.append(Field("p", "p", p_value))
    note = (
        "Over participants, two-sided. "
        + "Ease is the difficulty rating, on which higher is easier. " * _has_difficulty(data)
        + "Intervals are not corrected, so one can exclude zero where Holm's p shows nothing."
    )
    if data.shares_procedures and not data.is_crossed:
        note += " Intervals and tests allow for participants who share a procedure."
    return Table(
        "tests_spearman",
        "Spearman's correlations",
        [*fields, Field("p, Holm", "p_adjusted", p_value)],
        contrasts.corrected(rows, holm),
        note,
        pivot=Pivot(down="measure group", across="condition"),
        prints=itemgetter("n"),
        file_only=contrasts.none_tested(rows),
    )
