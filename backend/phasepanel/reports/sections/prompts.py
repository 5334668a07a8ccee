"""The study's own prompts: against their references, against models, and between readers."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import combinations
from statistics import fmean

from phasepanel.analysis.prompts import (
    Cell,
    Measure,
    agreement_cells,
    measures_of,
    model_answers,
    other_prompts,
    scored_cells,
)
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports import contrasts
from phasepanel.reports.cells import cell_fields, cell_names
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
from phasepanel.reports.contrasts import estimate_row, mean_field, mean_row, uncertainty
from phasepanel.reports.naming import MODEL, NO_READERS, run_names, unassisted_note
from phasepanel.reports.sections.conditions import order_caveat
from phasepanel.stats.agreement import Agreement, fleiss, krippendorff
from phasepanel.stats.clustered import mean_by_design
from phasepanel.stats.grouping import grouped
from phasepanel.stats.means import mean_of
from phasepanel.stats.plain import PlainTrial, accuracy_contrast
from phasepanel.studies.prompts import Choice, Scale, YesNo
from phasepanel.survey.models import Round

_ACCURACY = mean_field("Accuracy (%)", "accuracy")
# The name, title and columns of the table for each kind of prompt.
_KINDS = {
    Choice: ("prompts_choice", "Choices", [_ACCURACY]),
    YesNo: (
        "prompts_yes_no",
        "Yes or no",
        [
            _ACCURACY,
            mean_field("Sensitivity (%)", "sensitivity"),
            mean_field("Specificity (%)", "specificity"),
        ],
    ),
    Scale: (
        "prompts_scale",
        "Scales",
        [
            mean_field("Exactly right (%)", "accuracy"),
            mean_field("Mean absolute error", "absolute_error", decimal),
            Field("Ordinal alpha", "alpha", decimal),
        ],
    ),
}


def blocks(data: StudyData) -> list[Block]:
    if not (keys := other_prompts(data)):
        return []
    cells = {key: scored_cells(data, key) for key in keys}
    alone = [cell for own in cells.values() for cell in own if cell.round == Round.ALONE]
    tables = [*_scores(data, cells), _against_models(data, alone), _conditions(data, alone)]
    agreement = _agreement(data, keys)
    shared = any(row["items"] for row in agreement.rows), "No item has answers from two readers."
    return [
        _asked(data, cells),
        *(table for table in tables if table.rows),
        or_missing(agreement, (data.counted, NO_READERS), shared),
    ]


def _asked(data: StudyData, cells: dict[str, list[Cell]]) -> Table:
    rows = [
        {"prompt": key, "label": data.scope.label_of(key)}
        | {"items_scored": len({t.item for cell in own for t in cell.trials})}
        for key, own in cells.items()
    ]
    fields = [Field("Prompt", "prompt"), Field("As asked", "label", prose=True)]
    fields.append(Field("Items read that have a reference", "items_scored", count))
    note = (
        "Without a reference there is agreement alone. The consensus export has each item's votes."
    )
    return Table("prompts", "What was asked", fields, rows, note)


def _scores(data: StudyData, cells: dict[str, list[Cell]]) -> Iterator[Table]:
    note = (
        f"Pooled, with 95% intervals {uncertainty(data)}. A model is scored once on each item that "
        "was read, with intervals over procedures. An abstention counts as wrong."
    )
    for kind, (name, title, measures) in _KINDS.items():
        rows = []
        for key in (key for key in cells if type(data.scope.prompts[key]) is kind):
            rows += [cell_names(cell) | _scored(data, key, cell.trials) for cell in cells[key]]
            read = {t.item for cell in cells[key] for t in cell.trials}
            for run, answers in model_answers(data, key).items():
                if own := [trial for item, trial in answers.items() if item in read]:
                    names = {"prompt": key, "group": run.title, "run_id": run.id}
                    rows.append(names | _scored(data, key, own))
        fields = [*cell_fields(data, rounds=True), Field("Answers", "answers", count), *measures]
        if any(row["abstained"] for row in rows):
            fields.append(Field("No answer (%)", "abstained", percent))
        scale = " Error and Krippendorff's alpha against the reference leave it out." * (
            kind is Scale
        )
        if scale and data.is_crossed and any(row["abstained"] for row in rows):
            scale += " Where that leaves a reader without a procedure, its interval is clustered."
        yield Table(name, f"{title}, against the reference", fields, rows, note + scale)


def _scored(data: StudyData, key: str, trials: Sequence[PlainTrial]) -> Row:
    prompt = data.scope.prompts[key]
    row: Row = {"answers": len(trials), "abstained": fmean(t.answer is None for t in trials)}
    for measure in measures_of(prompt):
        values = ((trial, measure.value(trial)) for trial in trials)
        row |= mean_row(measure.name, mean_of(values, most=measure.most))
    if isinstance(prompt, Scale):
        pairs = [(t.answer, t.reference) for t in trials if t.answer is not None]
        row |= value_or_remark("alpha", krippendorff(pairs, ordinal=True))
    return row


def _against_models(data: StudyData, cells: Sequence[Cell]) -> Table:
    rows = []
    for key, own in grouped(cells, lambda cell: cell.prompt).items():
        for run, answers in model_answers(data, key).items():
            conditions = [place.condition for place in run.places]
            for cell in (cell for cell in own if cell.condition in conditions):
                pairs = [(t, answers[t.item]) for t in cell.trials if t.item in answers]
                names = (
                    cell_names(cell) | run_names(run) | {"unpaired": len(cell.trials) - len(pairs)}
                )
                found = (_lead(pairs, each) for each in measures_of(data.scope.prompts[key]))
                rows += [names | row for row in found if row]
    fields = [
        *cell_fields(data),
        MODEL,
        Field("Measure", "measure"),
        Field("Pairs", "pairs", count),
    ]
    fields += [Field("People", "people", fixed(3)), Field("Model", "model_value", fixed(3))]
    fields += [Field("Difference (95% CI)", "difference low high", fixed(3, sign="+"))]
    fields += [Field("Test", "test"), Field("p", "p", p_value)]
    note = (
        "People minus model, pooled over answers that the model also has. Shares run from 0 to 1. "
        "The absolute error is in steps of the scale, and less is better. No p is corrected."
    )
    return Table(
        "prompts_models", "People against models", fields, rows, note + unassisted_note(data)
    )


def _lead(pairs: Sequence[tuple[PlainTrial, PlainTrial]], measure: Measure) -> Row | None:
    values = ((t, measure.value(t), measure.value(model)) for t, model in pairs)
    if not (both := [(t, a, b) for t, a, b in values if a is not None and b is not None]):
        return None
    trials, people, model = zip(*both, strict=True)
    leads, readers = [a - b for _, a, b in both], [t.reader for t in trials]
    estimate = mean_by_design(leads, readers, [t.procedure for t in trials])
    row: Row = {"measure": measure.name.replace("_", " "), "pairs": len(both)}
    row |= {"people": fmean(people), "model_value": fmean(model), "difference": fmean(leads)}
    return row | estimate_row(estimate, readers=len(set(readers)), bound=measure.most)


def _conditions(data: StudyData, cells: Sequence[Cell]) -> Table:
    rows = [
        {"prompt": a.prompt, "group": a.group, "first": a.condition, "second": b.condition}
        | contrasts.as_row(accuracy_contrast(a.trials, b.trials, shared=data.shares_procedures))
        for own in grouped(cells, lambda cell: (cell.prompt, cell.group)).values()
        for a, b in combinations(own, 2)
    ]
    fields = [Field("Prompt", "prompt"), Field("Group", "group")]
    fields += [Field("A", "first"), Field("B", "second"), *contrasts.side_fields(percent)]
    fields += [Field("Test", "test"), Field("p", "p", p_value)]
    note = f"No p is corrected. {order_caveat(data)}{unassisted_note(data)}"
    return Table("prompts_conditions", "Accuracy (%) between conditions", fields, rows, note)


def _agreement(data: StudyData, keys: Sequence[str]) -> Table:
    rows = []
    for key in keys:
        for cell in agreement_cells(data, key):
            items = [
                [t.answer for t in own] for own in grouped(cell.trials, lambda t: t.item).values()
            ]
            alpha = krippendorff(items, ordinal=isinstance(data.scope.prompts[key], Scale))
            row = cell_names(cell) | {"items": sum(len(answers) > 1 for answers in items)}
            if isinstance(found := fleiss(items), Agreement):
                row |= asdict(found)
            rows.append(row | value_or_remark("alpha", alpha))
    fields = [*cell_fields(data, rounds=True), Field("n", "readers", count)]
    fields += [Field("Items", "items", count), Field("Agreement (%)", "observed", percent)]
    fields += [Field("Kappa", "kappa", decimal), Field("Alpha", "alpha", decimal)]
    note = (
        "Fleiss' kappa and Krippendorff's alpha, over items that several readers answered, anchor "
        "items included. Alpha is ordinal for a scale. The other two ask for the very same answer."
    )
    several = len(data.definition.conditions) > 1
    pivot = Pivot(down="prompt group round", across="condition") if several else None
    return Table("prompts_agreement", "Agreement between readers", fields, rows, note, pivot=pivot)
