"""Balanced accuracy, F1 and spread of participants and models, on the very same items."""

from collections.abc import Sequence

from phasepanel.analysis.comparisons import ModelComparison
from phasepanel.analysis.measures import abstention_rate, spread_of
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import (
    Field,
    Row,
    Table,
    count,
    decimal,
    percent,
    points,
    value_or_remark,
)
from phasepanel.reports.contrasts import JACKKNIFE, mean_field, pooled_row, share_field
from phasepanel.reports.naming import (
    ABSTENTIONS,
    BY_GROUP,
    MODEL,
    SPREAD,
    group_and_condition,
    run_names,
)
from phasepanel.stats.metrics import spread
from phasepanel.stats.scored_sides import balanced_accuracy_and_f1

# Each side's key, and its name in a heading.
_SIDES = {"people": "participants", "model": "model"}
_SCORES = {"balanced": "Balanced accuracy", "f1": "Weighted F1"}


def table(data: StudyData, comparisons: Sequence[ModelComparison]) -> Table:
    paired = [each for each in comparisons if each.pairs]
    abstains = any(abstention_rate(each.model) for each in paired)
    several = len({(each.condition, each.name) for each in paired}) > len(data.paired_runs)
    fields = [*group_and_condition(data), *[MODEL] * several, Field("Pairs", "pairs", count)]
    for key, name in _SCORES.items():
        fields += [share_field(f"{name}, {who}", f"{side}_{key}") for side, who in _SIDES.items()]
        fields.append(mean_field("Difference, points (95% CI)", f"difference_{key}", points))
    for side, who in _SIDES.items():
        fields.append(Field(f"Spread, {who}", f"{side}_spread", decimal))
        fields += [Field(f"No answer, {who}, %", f"{side}_abstained", percent)] * abstains
    note = (
        f"Pooled over pairs of an answer and a prediction. Intervals are {JACKKNIFE}, and not "
        "corrected. Balanced accuracy is the mean of the phases' accuracies. Pooled F1 differs "
        f"from the mean of each participant's own. {SPREAD}" + f" {ABSTENTIONS}" * abstains
    )
    return Table(
        "people_models_metrics",
        "Balanced accuracy, F1 and spread on the same items",
        fields,
        [_row(data, each, abstains=abstains) for each in paired],
        note,
        pivot=BY_GROUP,
    )


def _row(data: StudyData, each: ModelComparison, *, abstains: bool) -> Row:
    people, model = each.people, each.model
    row: Row = {"group": each.group, "condition": each.condition, "pairs": len(people)}
    row |= run_names(each.run) if each.run else {}
    scores = balanced_accuracy_and_f1(
        [t.reference for t in people],
        [t.answer for t in people],
        [t.answer for t in model],
        [t.reader for t in people],
        [t.procedure for t in people],
    )
    for key, sides in zip(_SCORES, scores, strict=True):
        for side, found in zip([*_SIDES, "difference"], sides, strict=True):
            row |= pooled_row(f"{side}_{key}", found)
    # Like for like: the model counts once on each item that a participant named a phase for.
    once = {its.item: its for person, its in each.pairs if person.answer is not None}
    row |= value_or_remark("people_spread", spread_of(people, data.definition.phase_names))
    row |= value_or_remark("model_spread", spread(data.matrix(list(once.values()))))
    if abstains:
        row |= {"people_abstained": abstention_rate(people)}
        row |= {"model_abstained": abstention_rate(model)}
    return row
