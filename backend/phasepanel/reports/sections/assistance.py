"""Assisted reading: whether the model helped its readers, and whether it misled them."""

from collections.abc import Sequence

from phasepanel.analysis.assistance import Assisted, assisted_results, baseline_of
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports import contrasts
from phasepanel.reports.cells import cell_fields, cell_names
from phasepanel.reports.charts.reliance import Reading, assisted_reading
from phasepanel.reports.content import (
    Block,
    Field,
    Missing,
    Plot,
    Row,
    Table,
    Text,
    count,
    p_value,
    percent,
    points,
)
from phasepanel.reports.contrasts import estimate_row, mean_field, mean_row
from phasepanel.reports.naming import NO_READERS, stimuli_of
from phasepanel.reports.prose import Prose, See, Value, Words, joined, say
from phasepanel.stats.assistance import Synergy
from phasepanel.studies.definition.analysis import EVERYONE

NOTHING = "No assisted answer in the analysis has both a suggestion and a reference."
INTERVALS = "95% intervals that allow for both readers and procedures"
CONFOUNDED = (
    "Readers met the items unassisted first and with suggestions after the washout, so assistance "
    "and order are confounded: a gain may also come from practice, or from remembering the items."
)
SYNERGY: dict[Synergy, str] = {
    "better than both": "Assisted readers were more accurate than readers alone and the model.",
    "worse than both": "Assisted readers were less accurate than readers alone and the model.",
    "worse than the model": "Assisted readers were less accurate than the model by itself.",
    "worse than alone": "Readers were less accurate with the model than without it.",
    "inconclusive": "It is not shown that assisted readers beat both readers alone and the model.",
    "not testable": "Whether assisted readers beat both of these cannot be tested.",
}
RELIANCE = {
    "wrong_followed": "Wrong suggestion followed",
    "right_refused": "Right suggestion refused",
    "switched_to_wrong": "Switched to a wrong suggestion",
    "right_to_wrong": "Right to wrong",
    "wrong_to_right": "Wrong to right",
}
_QUOTED = ("alone", "assisted", "difference", "low", "high")
_UNKNOWN = "unknown without unassisted answers"


def blocks(data: StudyData) -> list[Block]:
    if not data.scope.assisted():
        return []
    if not (results := assisted_results(data)):
        return [Missing("assistance", "Assisted reading", NOTHING if data.counted else NO_READERS)]
    overall = [each for each in results if each.cell.group == EVERYONE]
    tables = _gains(data, results), _against_parts(data, results), _reliance(data, results)
    findings: list[Words] = [
        _in_words(data, each, tables, row)
        for row, each in enumerate(results)
        if each.cell.group == EVERYONE
    ]
    findings.append(order_caveat(data))
    figure = Plot(
        "figure_assistance",
        "Readers with and without the model",
        f"All participants. Pooled over answers, with {INTERVALS}. The model "
        "is scored on the suggestions that were shown. Each n counts the answers that could have "
        "gone that way. Overlapping intervals do not test the gain: its own interval does.",
        lambda: assisted_reading([_reading(data, each) for each in overall]),
    )
    return [
        Text("assistance_findings", "Did the model help?", [*filter(None, findings)]),
        figure,
        *tables,
    ]


def order_caveat(data: StudyData) -> str:
    """What readers had seen earlier that a gain may reflect. Empty if there is nothing."""
    scope, has_washout = data.scope, bool(data.definition.design.washout_days)
    sentences = [CONFOUNDED] * (has_washout and bool(scope.assisted("with")))
    for name in scope.assisted("after"):
        if told := [c for c in scope.assisted() if c in _met_before(data, name)]:
            sentences.append(
                f"Before their first answers under {name}, readers had seen the model's "
                f"suggestions for the same items under {' and '.join(told)}, so those answers are "
                "not wholly unassisted."
            )
    for name in scope.assisted("with") * (not has_washout):
        if _met_before(data, name) != _met_before(data, twin := baseline_of(data, name)):
            sentences.append(
                f"Readers under {name} and under {twin} had not met the same conditions before, "
                "so that gain may also come from having seen the items."
            )
    return " ".join(sentences)


def _met_before(data: StudyData, condition: str) -> set[str]:
    arms = (arm for arm in data.definition.arms if condition in arm)
    return {name for arm in arms for name in arm[: arm.index(condition)]}


def _gain(each: Assisted) -> Row:
    found = each.benefit
    row = cell_names(each.cell) | {"baseline": each.baseline, "lacking_a_round": found.lacking}
    row |= mean_row("alone", found.alone) | mean_row("assisted", found.assisted)
    return row | contrasts.as_row(found.gain)


def _lead(data: StudyData, each: Assisted) -> Row:
    found = each.benefit
    shown = [t for t in each.cell.trials if t.suggestion is not None]
    assisted = sum(t.score for t in shown) / len(shown)
    row = cell_names(each.cell) | {"assisted": assisted} | mean_row("model", found.model)
    row["difference"] = assisted - (found.model.mean or 0)
    row["finding"] = found.synergy(data.definition.analysis.alpha)
    return row | estimate_row(found.lead, readers=each.cell.readers)


def _gains(data: StudyData, results: Sequence[Assisted]) -> Table:
    fields = [
        *cell_fields(data),
        Field("n", "readers", count),
        Field("Alone (%)", "alone", percent),
        Field("Assisted (%)", "assisted", percent),
        Field("Gain (95% CI)", "difference low high", points),
        Field("Test", "test"),
        Field("p", "p", p_value),
        Field("Lacking a round", "lacking_a_round", count),
    ]
    twins = sorted(
        {(e.cell.condition, e.baseline) for e in results if e.baseline != e.cell.condition}
    )
    note = [
        "Accuracies are pooled over answers. The gain is in points, averaged over each reader's "
        "procedures. An answer that lacks its other round is counted, and left out of these.",
        *(f"The unassisted answers for {name} are those under {twin}." for name, twin in twins),
        "Tests are two-sided, and no p is corrected.",
        "The interval is a t interval, so with few readers it can exclude zero where a rank test "
        "finds nothing." * (not data.shares_procedures),
        order_caveat(data),
    ]
    rows = [_gain(each) for each in results]
    return Table("assistance", "The gain from assistance", fields, rows, " ".join(note).strip())


def _against_parts(data: StudyData, results: Sequence[Assisted]) -> Table:
    fields = [
        *cell_fields(data),
        Field("Assisted (%)", "assisted", percent),
        Field("Model (%)", "model", percent),
        Field("Assisted − model (95% CI)", "difference low high", points),
        Field("Test", "test"),
        Field("p", "p", p_value),
        Field("Assisted readers are", "finding"),
    ]
    note = say(
        "Each assisted answer is paired with the suggestion that was shown. Reader and model "
        "together beat the better of their parts if both this difference and the gain are above "
        "zero at a level of {alpha}. No p is corrected.",
        alpha=Value(data.definition.analysis.alpha),
    )
    rows = [_lead(data, each) for each in results]
    return Table("assistance_parts", "Does the pair beat both of its parts?", fields, rows, note)


def _reliance(data: StudyData, results: Sequence[Assisted]) -> Table:
    rows = [
        cell_names(each.cell)
        | {
            key: value
            for name, m in vars(each.reliance).items()
            for key, value in mean_row(name, m).items()
        }
        for each in results
    ]
    fields = cell_fields(data) + [
        mean_field(f"{label} (%)", name)
        for name, label in RELIANCE.items()
        if any(row[f"{name}_n"] for row in rows)
    ]
    note = (
        f"With {INTERVALS}, wherever the data give one. Followed and refused "
        "are shares of the wrong and of the right suggestions, and count readers who would have "
        "answered so anyway."
    )
    if any(each.benefit.gain.is_paired for each in results):
        note += (
            " Switched is a share of the wrong suggestions that differed from the reader's own "
            "answer. The last two are shares of the answers that were right, and wrong, alone."
        )
    return Table("reliance", "What readers did with the suggestions", fields, rows, note)


def _title(data: StudyData, each: Assisted) -> str:
    shown = stimuli_of(data.definition.length_of(each.cell.condition))
    return f"{data.scope.label_of(each.cell.prompt)} ({shown.lower()})"


def _size(row: Row) -> str:
    if row["difference"] is None:
        return _UNKNOWN
    interval = f" (95% CI {points(row['low'])} to {points(row['high'])})" if "low" in row else ""
    return f"{points(row['difference'])} points{interval}"


def _in_words(data: StudyData, each: Assisted, tables: Sequence[Table], row: int) -> Prose:
    """`row` is where the result stands in the tables of gains, leads and reliance."""
    gains, leads, reliance = tables
    gain, lead, relied = (table.rows[row] for table in tables)
    shown = {key: gains.value(gain, key) for key in _QUOTED if gain.get(key) is not None}
    alone = "{alone}% alone and " * ("alone" in shown)
    apart = alone and abs(gain["assisted"] - gain["alone"] - gain["difference"]) > 5e-4
    averaged = ", averaged over each reader's procedures," if apart else ""
    size = "{difference} points" if "difference" in shown else _UNKNOWN
    size += " (95% CI {low} to {high})" * ("low" in shown)
    sentences: list[Words] = [
        say(
            "{title}: readers were right on " + alone + "{assisted}% assisted, and the model on "
            "{model}%{figure}.",
            title=_title(data, each),
            model=leads.value(lead, "model"),
            figure=See("figure_assistance", gains.name),
            **shown,
        ),
        say(f"The gain{averaged} was {size}.", **shown),
        SYNERGY[lead["finding"]],
        *dict.fromkeys(own["remark"] for own in (gain, lead) if "remark" in own),
    ]
    if relied["wrong_followed"] is not None:
        share = reliance.value(relied, "wrong_followed")
        sentences.append(
            say(
                "They followed {share}% of the wrong suggestions{see}.",
                share=share,
                see=See(reliance.name),
            )
        )
    return joined(sentences)


def _reading(data: StudyData, each: Assisted) -> Reading:
    found, lead = each.benefit, _lead(data, each)
    shares = {RELIANCE[name]: share for name, share in vars(each.reliance).items() if share.n}
    shares.pop(RELIANCE["switched_to_wrong"], None)
    return Reading(
        title=_title(data, each),
        finding=f"Gain {_size(_gain(each))}\nAgainst the model {_size(lead)}",
        accuracies={"Readers alone": found.alone, "Model": found.model, "Assisted": found.assisted},
        shares=shares,
    )
