"""The main result again: on undisputed items, and against each annotator's own phases."""

from collections.abc import Mapping

from phasepanel.analysis.assistance import assisted_results
from phasepanel.analysis.comparisons import compare_with_models
from phasepanel.analysis.measures import accuracy
from phasepanel.analysis.prompts import scored_cells
from phasepanel.analysis.reference import phases_from, undisputed_phases
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Field, Pivot, Row, Table, count, points
from phasepanel.reports.contrasts import (
    DIFFERENCE,
    as_row,
    estimate_row,
    mean_field,
    mean_row,
    uncertainty,
)
from phasepanel.reports.naming import MODEL, condition_field, every_condition, run_names, shown_as
from phasepanel.reports.prose import Prose, say
from phasepanel.reports.verdicts import NOT_TESTABLE, verdict_row
from phasepanel.stats.means import mean_of
from phasepanel.stats.verdicts import Verdict
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.studies.prompts import PHASE
from phasepanel.survey.models import Round

# Each takes a further reading of all trials.
MOST_ANNOTATORS = 10
REFERENCE = Field("Reference", "reference")
READERS = Field("n", "readers", count)


def blocks(data: StudyData) -> list[Block]:
    """A table for each main result that the study has."""
    if not (data.scope.scores_phase and data.counted):
        return []
    theirs = {each.title: own for each in data.annotators if (own := phases_from(data, each))}
    largest = sorted(theirs, key=lambda title: -len(theirs[title]))[:MOST_ANNOTATORS]
    references = {"Undisputed items": undisputed_phases(data)}
    references |= {title: own for title, own in theirs.items() if title in largest}
    views = {"Main analysis": data} | {name: data.against(own) for name, own in references.items()}
    note = say(
        "Sensitivity analysis; n counts participants. Undisputed items have several annotators, "
        "who all agree. An annotator's rows have only the items to which they gave a phase."
        + " These are the {shown} annotators with most items, of {all}."
        * (theirs.keys() > {*largest}),
        shown=len(largest),
        all=len(theirs),
    )
    tables = _accuracies(views, note), _comparisons(views, note), _gains(views, note)
    return [table for table in tables if table.rows]


def _accuracies(views: Mapping[str, StudyData], note: Prose) -> Table:
    data = next(iter(views.values()))
    rows = [
        {"condition": cell.condition, "reference": name, "readers": cell.readers}
        | mean_row("accuracy", mean_of((trial, trial.score) for trial in cell.trials))
        for name, view in views.items()
        for cell in scored_cells(view, PHASE)
        if (cell.group, cell.round) == (EVERYONE, Round.ALONE)
    ]
    rows.sort(key=lambda row: data.conditions.index(str(row["condition"])))
    fields = [condition_field(data), REFERENCE, READERS, Field("Answers", "accuracy_n", count)]
    fields.append(mean_field("Accuracy, % (95% CI)", "accuracy"))
    note += f" All participants, pooled over answers. Intervals are {uncertainty(data)}."
    title, pivot = "Participants' accuracy by reference", Pivot("reference", "condition")
    return Table("reference_accuracy", title, fields, rows, note, pivot=pivot)


def _comparisons(views: Mapping[str, StudyData], note: Prose) -> Table:
    data = next(iter(views.values()))
    found = [compare_with_models(view) for view in views.values()]
    rows = []
    for same in zip(*found, strict=True):
        for name, each in zip(views, same, strict=True):
            if each.verdict is None or not (each.run and each.pairs):
                continue
            items, readers = {t.item for t in each.people}, len({t.reader for t in each.people})
            main = [pair for pair in same[0].pairs if pair[0].item in items]
            row: Row = {"condition": each.condition, **run_names(each.run), "group": each.group}
            row |= {"reference": name, "readers": readers, "pairs": len(each.pairs)}
            row |= {"people": accuracy(each.people), "model_accuracy": accuracy(each.model)}
            row |= {"difference": each.difference} | estimate_row(each.estimate, readers=readers)
            row["main_difference"] = accuracy([p for p, _ in main]) - accuracy([m for _, m in main])
            row["conclusion"] = NOT_TESTABLE
            if isinstance(each.verdict, Verdict):
                row |= verdict_row(each.verdict)
                row["conclusion"] = each.verdict.in_short("participants better", "model better")
            rows.append(row)
    models = {(row["condition"], row["title"]) for row in rows}
    has_several = len(models) > len(dict(models))
    # Without this interval, a verdict of equivalence could not be checked.
    is_equivalent = any("equivalent" in row.get("finding", "") for row in rows)
    fields = [
        condition_field(data),
        *[MODEL] * has_several,
        *[Field("Group", "group")] * (len(data.groups) > 1),
        REFERENCE,
        READERS,
        Field("Pairs", "pairs", count),
        DIFFERENCE,
        Field("Main, same items, points", "main_difference", points),
        Field("Corrected CI, difference", "differ_interval"),
        *[Field("Corrected CI, equivalence", "equivalent_interval")] * is_equivalent,
        Field("Verdict", "conclusion"),
    ]
    shown = shown_as(data)
    named = "; ".join(dict.fromkeys(f"{shown[row['condition']]}: {row['title']}" for row in rows))
    note += " Differences are participants minus model" + f" ({named})" * (not has_several)
    note += (
        f", with intervals {uncertainty(data)}. Both are scored against the "
        "same reference. “Main, same items” scores those items by the study's own annotation, to "
        "tell a change of labels from a change of items. For each reference, verdicts are "
        "Holm-corrected over the primary comparisons, and the sides differ if the corrected "
        "interval excludes zero. Models were not trained again."
    )
    return Table(
        "reference_people_models", "Participants against models by reference", fields, rows, note
    )


def _gains(views: Mapping[str, StudyData], note: Prose) -> Table:
    data = next(iter(views.values()))
    assisted = data.scope.assisted()
    rows = [
        {"condition": each.cell.condition, "reference": name, "readers": each.cell.readers}
        | mean_row("alone", each.benefit.alone)
        | mean_row("assisted", each.benefit.assisted)
        | as_row(each.benefit.gain)
        for name, view in views.items()
        for each in (assisted_results(view) if assisted else ())
        if (each.cell.prompt, each.cell.group) == (PHASE, EVERYONE)
    ]
    rows.sort(key=lambda row: assisted.index(str(row["condition"])))
    fields = [
        Field("Condition", "condition", names=every_condition(data)),
        REFERENCE,
        READERS,
        Field("Answers", "assisted_n", count),
        mean_field("Alone, % (95% CI)", "alone"),
        mean_field("Assisted, % (95% CI)", "assisted"),
        Field("Gain, points (95% CI)", "difference low high", points),
    ]
    note += f" All participants. Intervals are {uncertainty(data)}."
    return Table(
        "reference_assistance", "The gain from assistance by reference", fields, rows, note
    )
