"""Whether models gain as much from snippets as people do."""

from phasepanel.analysis.model_questions import SnippetGain, snippet_gains
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Field, Pivot, Row, Table, count, or_missing, points
from phasepanel.reports.contrasts import estimate_row, mean_field, uncertainty
from phasepanel.reports.naming import condition_field, unassisted_note
from phasepanel.reports.verdicts import NOT_TESTABLE, VERDICT_FIELDS, verdict_note, verdict_row
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.unavailable import Unavailable
from phasepanel.stats.verdicts import Verdict, verdicts

# Each gain lies within ±1, so their difference lies within twice that.
_BOUND = 2


def blocks(data: StudyData) -> list[Block]:
    found, plan = list(snippet_gains(data)), data.definition.analysis
    family = [each.gains.estimate for each in found]
    judged = verdicts(family, margin=plan.margin_points / 100, alpha=plan.alpha, bound=_BOUND)
    rows = [_row(each, verdict) for each, verdict in zip(found, judged, strict=True)]
    several = len({row["condition"] for row in rows}) > 1
    fields = [
        Field("Model", "title"),
        *[condition_field(data)] * several,
        Field("Group", "group"),
        Field("Participants", "readers", count),
        mean_field("Their gain, points (95% CI)", "gain_people", points),
        mean_field("Model's gain, points (95% CI)", "gain_model", points),
        Field("Difference, points (95% CI)", "difference low high", points),
        *VERDICT_FIELDS,
    ]
    if any(each.gains.is_paired for each in found):
        design = (
            "Each participant counts with the items that have a pair under both conditions, and "
            f"intervals are {uncertainty(data)}. Order was fixed, so participants' gain includes "
            "what they gained by meeting the items a second time. The model's does not."
        )
    else:
        design = (
            "Each participant counts with their first section only, so different participants "
            "gave the two sides. Each is set against the model on their own items, and intervals "
            "are clustered by participant and by procedure."
        )
    note = (
        "Secondary. A gain is accuracy on snippets minus that on stills, in points, and the "
        f"difference is participants' minus the model's. {design} "
        + verdict_note(plan.margin_points, "comparisons in this table")
        + unassisted_note(data)
    )
    title = "What participants and models gain from snippets"
    pivot = Pivot(down="title" + " condition" * several, across="group", stacked=True)
    table = Table("snippet_gains", title, fields, rows, note, pivot=pivot)
    return [
        or_missing(table, (rows, "No model stands against participants on stills and on snippets."))
    ]


def _row(each: SnippetGain, verdict: Verdict | Unavailable) -> Row:
    (short, long), gains = each.runs, each.gains
    row: Row = {"title": f"{short.title} → {long.title}", "group": each.group}
    row |= {"condition_first": each.conditions[0], "condition": each.conditions[1]}
    row |= {"run_id_first": short.id, "run_id_second": long.id}
    row |= {"readers": gains.readers, "pairs": gains.pairs, "paired": int(gains.is_paired)}
    row |= {"gain_people": gains.people, "gain_model": gains.model, "difference": gains.difference}
    for key, own in [("gain_people", gains.people_estimate), ("gain_model", gains.model_estimate)]:
        if isinstance(own, Estimate):
            row[f"{key}_low"], row[f"{key}_high"] = own.interval()
    row |= estimate_row(gains.estimate, readers=gains.readers, bound=_BOUND)
    if isinstance(verdict, Unavailable):
        return row | {"conclusion": NOT_TESTABLE}
    conclusion = verdict.in_short("participants gain more", "model gains more")
    return row | verdict_row(verdict) | {"conclusion": conclusion}
