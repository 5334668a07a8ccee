"""Assisted reading: whether the model helped its readers, and whether it misled them."""

from collections.abc import Sequence

from phasepanel.analysis.assistance import Assisted, assisted_results, baseline_of
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports import contrasts
from phasepanel.reports.cells import cell_fields, cell_names
from phasepanel.reports.charts.reliance import Reading, assisted_reading, pages
from phasepanel.reports.content import (
    Block,
    Field,
    Missing,
    Pivot,
    Row,
    Table,
    Text,
    count,
    p_value,
    points,
)
from phasepanel.reports.contrasts import estimate_row, mean_row, share_field
from phasepanel.reports.naming import NO_READERS, every_condition, in_a_sentence, stimuli_of
from phasepanel.reports.phrases import listed
from phasepanel.reports.plots import paged
from phasepanel.reports.prose import Prose, See, Value, Words, joined, say
from phasepanel.reports.quoting import difference_words, share_words
from phasepanel.stats.assistance import Synergy
from phasepanel.stats.means import mean_of
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.prompts import PHASE

NOTHING = "No assisted answer in the analysis has both a suggestion and a reference."
INTERVALS = "95% intervals that allow for both participants and procedures"
CONFOUNDED = (
    "Participants met the items unassisted first and with suggestions after the washout, so "
    "assistance and order are confounded: a gain may also come from practice, or from remembering "
    "the items."
)
SYNERGY: dict[Synergy, str] = {
    "better than both": "Assisted, they were more accurate than alone and than the model",
    "worse than both": "Assisted, they were less accurate than alone and than the model",
    "worse than the model": "Assisted, they were less accurate than the model by itself",
    "worse than alone": "They were less accurate with the model than without it",
    "inconclusive": "It is not shown that, assisted, they beat both themselves alone and the model",
    "not testable": "Whether, assisted, they beat both of these cannot be tested",
}
RELIANCE = {
    "wrong_followed": "Wrong suggestion followed",
    "right_refused": "Right suggestion refused",
    "switched_to_wrong": "Switched to a wrong suggestion",
    "right_to_wrong": "Right to wrong",
    "wrong_to_right": "Wrong to right",
}
# What each of those is a share of.
_OUT_OF = {
    "wrong_followed": "Wrong suggestions",
    "right_refused": "Right suggestions",
    "switched_to_wrong": "Wrong suggestions unlike their own answer",
    "right_to_wrong": "Right answers alone",
    "wrong_to_right": "Wrong answers alone",
}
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
    figures = paged(
        "figure_assistance",
        "Participants with and without the model",
        f"All participants. Pooled over answers, with {INTERVALS}. The model "
        "is scored on the suggestions that were shown. Each n counts the answers of which its row "
        "is a share: for reliance, those with a wrong or a right suggestion, and those that were "
        "right or wrong alone. Overlapping intervals do not test the gain: its own interval does.",
        assisted_reading,
        pages([_reading(data, each) for each in overall]),
    )
    return [
        Text(
            "assistance_findings", "Did the model help?", [*filter(None, findings)], file_only=True
        ),
        *figures,
        *tables,
    ]


def order_caveat(data: StudyData) -> str:
    """What readers had seen earlier that a gain may reflect. Empty if there is nothing."""
    scope, has_washout = data.scope, bool(data.definition.design.washout_days)
    called = {key: in_a_sentence(name) for key, name in every_condition(data).items()}
    sentences = [CONFOUNDED] * (has_washout and bool(scope.assisted("with")))
    for name in scope.assisted("after"):
        if told := [c for c in scope.assisted() if c in _met_before(data, name)]:
            sentences.append(
                f"Before their first answers on {called[name]}, participants had seen the model's "
                f"suggestions for the same items on {' and '.join(called[c] for c in told)}, so "
                "those answers are not wholly unassisted."
            )
    for name in scope.assisted("with") * (not has_washout):
        if _met_before(data, name) != _met_before(data, twin := baseline_of(data, name)):
            sentences.append(
                f"Participants on {called[name]} and on {called[twin]} had not met the same "
                "conditions before, so that gain may also come from having seen the items."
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
    row = cell_names(each.cell) | mean_row("assisted", mean_of((t, t.score) for t in shown))
    row |= mean_row("model", found.model)
    row["difference"] = row["assisted"] - row["model"]
    row["finding"] = found.synergy(data.definition.analysis.alpha)
    return row | estimate_row(found.lead, readers=each.cell.readers)


def _gains(data: StudyData, results: Sequence[Assisted]) -> Table:
    lacking = any(each.benefit.lacking for each in results)
    fields = [
        *cell_fields(data),
        Field("n", "readers", count),
        share_field("Alone", "alone"),
        share_field("Assisted", "assisted"),
        Field("Gain, points (95% CI)", "difference low high", points),
        Field("Test", "test"),
        Field("p", "p", p_value),
        *[Field("Lacking a round", "lacking_a_round", count)] * lacking,
    ]
    note = [
        "n is the number of participants who were assisted. Accuracies are pooled over answers, "
        "and the gain is averaged over each participant's procedures.",
        "An answer that lacks its other round is counted, and left out of these." * lacking,
        "Where the suggestion came with the picture, the answers alone are those of the condition "
        "without one." * any(each.baseline != each.cell.condition for each in results),
        f"Intervals are {contrasts.uncertainty(data)}. Tests are two-sided, and not corrected.",
        order_caveat(data),
    ]
    rows = [_gain(each) for each in results]
    return Table("assistance", "The gain from assistance", fields, rows, joined(note))


def _against_parts(data: StudyData, results: Sequence[Assisted]) -> Table:
    fields = [
        *cell_fields(data),
        Field("n", "readers", count),
        share_field("Assisted", "assisted"),
        share_field("Model", "model"),
        contrasts.DIFFERENCE,
        Field("p", "p", p_value),
        Field("Assisted, they were", "finding"),
    ]
    note = say(
        "Each assisted answer is paired with the suggestion that was shown. Participant and model "
        "together beat the better of their parts if both this difference and the gain are above "
        "zero at a level of {alpha}. Intervals and tests are {uncertainty}, and not corrected.",
        alpha=Value(data.definition.analysis.alpha),
        uncertainty=contrasts.uncertainty(data),
    )
    rows = [_lead(data, each) for each in results]
    return Table("assistance_parts", "Assisted participants against the model", fields, rows, note)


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
    fields = cell_fields(data)
    pivot = Pivot(" ".join(f.keys for f in fields if f.keys != "group"), "group", stacked=True)
    for name, label in RELIANCE.items():
        if any(row[f"{name}_n"] for row in rows):
            fields += [Field(f"{_OUT_OF[name]}, n", f"{name}_n", count), share_field(label, name)]
    note = (
        f"Each share is of the n before it, with {INTERVALS}, wherever the data give one. Followed "
        "and refused also count participants who would have answered so anyway."
    )
    title = "What participants did with the suggestions"
    return Table("reliance", title, fields, rows, note, pivot=pivot)


def _title(data: StudyData, each: Assisted) -> str:
    shown = stimuli_of(data.definition.length_of(each.cell.condition))
    return f"{data.scope.label_of(each.cell.prompt)} ({shown.lower()})"


def _start(data: StudyData, each: Assisted) -> str:
    """The words with which a finding begins. They name its condition, and any prompt of its own."""
    name = stimuli_of(data.definition.length_of(each.cell.condition))
    if len(data.scope.assisted()) > 1:
        name = every_condition(data)[each.cell.condition]
    asked = f", asked “{data.scope.label_of(each.cell.prompt)}”" * (each.cell.prompt != PHASE)
    return f"On {in_a_sentence(name)}{asked},"


def _size(row: Row) -> str:
    if row["difference"] is None:
        return _UNKNOWN
    interval = f" (95% CI {points(row['low'])} to {points(row['high'])})" if "low" in row else ""
    return f"{points(row['difference'])} points{interval}"


def _in_words(data: StudyData, each: Assisted, tables: Sequence[Table], row: int) -> Prose:
    """`row` is where the result stands in the tables of gains, leads and reliance."""
    gains, leads, reliance = tables
    gain, lead, relied = (table.rows[row] for table in tables)
    has_alone = gain["alone"] is not None
    accuracies = say(
        "{start} participants were right in "
        + "{alone} of their answers alone and in {assisted} " * has_alone
        + "{assisted} of their answers " * (not has_alone)
        + "with the model's suggestion. The model was right in {model}{see}.",
        start=_start(data, each),
        alone=share_words(gains, gain, "alone"),
        assisted=share_words(gains, gain, "assisted"),
        model=share_words(leads, lead, "model"),
        see=See("figure_assistance", gains.name),
    )
    apart = has_alone and abs(gain["assisted"] - gain["alone"] - gain["difference"]) > 5e-4
    by_group = [
        difference_words(gains, own) + f" for {own['group']}"
        for own in gains.rows
        if (own["prompt"], own["condition"]) == (gain["prompt"], gain["condition"])
        and own["group"] != EVERYONE
        and "low" in own
    ]
    sentences: list[Words] = [
        accuracies,
        say(
            "The gain{averaged} was {size}" + ": {groups}" * (len(by_group) > 1) + ".",
            groups=listed(by_group),
            averaged=", averaged over each participant's procedures," * apart,
            size=difference_words(gains, gain) or _UNKNOWN,
        ),
        say(
            "{finding}: the difference from the model was {size}{see}.",
            finding=SYNERGY[lead["finding"]],
            size=difference_words(leads, lead),
            see=See(leads.name),
        ),
        *dict.fromkeys(own["remark"] for own in (gain, lead) if "remark" in own),
    ]
    if share := share_words(reliance, relied, "wrong_followed"):
        followed = "They followed {share} of the wrong suggestions{see}."
        sentences.append(say(followed, share=share, see=See(reliance.name)))
    return joined(sentences)


def _reading(data: StudyData, each: Assisted) -> Reading:
    found, lead = each.benefit, _lead(data, each)
    shares = {RELIANCE[name]: share for name, share in vars(each.reliance).items() if share.n}
    shares.pop(RELIANCE["switched_to_wrong"], None)
    return Reading(
        title=_title(data, each),
        finding=f"Gain {_size(_gain(each))}\nAgainst the model {_size(lead)}",
        accuracies={"Alone": found.alone, "Model": found.model, "Assisted": found.assisted},
        shares=shares,
    )
