"""The study's own prompts: against their references, against models, and between readers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from operator import itemgetter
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
    Row,
    Table,
    count,
    decimal,
    fixed,
    or_missing,
    p_value,
    percent,
    points,
)
from phasepanel.reports.contrasts import (
    estimate_row,
    mean_field,
    mean_row,
    pooled_row,
    share_field,
    uncertainty,
)
from phasepanel.reports.naming import (
    MODEL,
    NO_READERS,
    condition_field,
    prompt_field,
    run_names,
    unassisted_note,
)
from phasepanel.reports.prose import Format
from phasepanel.reports.sections.conditions import order_caveat
from phasepanel.reports.sections.reliability import AGREEMENT, agreement_row, ratings_of
from phasepanel.stats.agreement import against_reference, alpha_with_interval
from phasepanel.stats.clustered import mean_by_design
from phasepanel.stats.grouping import grouped
from phasepanel.stats.means import mean_of
from phasepanel.stats.plain import PlainTrial, accuracy_contrast
from phasepanel.studies.prompts import Choice, Scale, YesNo
from phasepanel.survey.models import Round

_ACCURACY = share_field("Accuracy", "accuracy")
# The name, title and columns of the table for each kind of prompt.
_KINDS = {
    Choice: ("prompts_choice", "Multiple-choice prompts", [_ACCURACY]),
    YesNo: (
        "prompts_yes_no",
        "Yes-or-no prompts",
        [
            _ACCURACY,
            share_field("Sensitivity", "sensitivity"),
            share_field("Specificity", "specificity"),
        ],
    ),
    Scale: (
        "prompts_scale",
        "Prompts with a scale",
        [
            share_field("Exactly right", "accuracy"),
            mean_field("Mean absolute error (95% CI)", "absolute_error", decimal),
            mean_field("Ordinal alpha (95% CI)", "alpha", decimal),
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
    shared = any(row["items"] for row in agreement.rows), "No item has two participants' answers."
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
    fields = [Field("Prompt", "label", prose=True)]
    fields.append(Field("Items read that have a reference", "items_scored", count))
    note = "Without a reference there is agreement alone."
    return Table("prompts", "What was asked", fields, rows, note, file_only=len(rows) == 1)


def _scores(data: StudyData, cells: dict[str, list[Cell]]) -> Iterator[Table]:
    pooled = f"Pooled, with intervals {uncertainty(data)}; n counts participants."
    on_models = " A model is scored once on each item read, with intervals over procedures."
    for kind, (name, title, measures) in _KINDS.items():
        rows = []
        for key in (key for key in cells if type(data.scope.prompts[key]) is kind):
            rows += [cell_names(cell) | _scored(data, key, cell.trials) for cell in cells[key]]
            read = {t.item for cell in cells[key] for t in cell.trials}
            for run, answers in model_answers(data, key).items():
                if own := [trial for item, trial in answers.items() if item in read]:
                    names = {"prompt": key, "group": run.title, "run_id": run.id}
                    rows.append(names | _scored(data, key, own))
        has_models = any("run_id" in row for row in rows)
        who, note = "Group" + " or model" * has_models, pooled + on_models * has_models
        fields = [*cell_fields(data, rounds=True, who=who), Field("n", "readers", count)]
        fields += [Field("Answers", "answers", count), *measures]
        if any(row["abstained"] for row in rows):
            fields.append(Field("No answer, %", "abstained", percent))
            note += " An abstention is wrong."
            if kind is Scale:
                note += " Error and Krippendorff's alpha against the reference leave it out."
                note += (
                    " Where that leaves a participant without a procedure, it is clustered."
                    * data.is_crossed
                )
        elif kind is Scale:
            note += " Alpha is Krippendorff's, against the reference."
        yield Table(name, f"{title} against the reference", fields, rows, note)


def _scored(data: StudyData, key: str, trials: Sequence[PlainTrial]) -> Row:
    prompt = data.scope.prompts[key]
    row: Row = {"answers": len(trials), "abstained": fmean(t.answer is None for t in trials)}
    for measure in measures_of(prompt):
        values = ((trial, measure.value(trial)) for trial in trials)
        row |= mean_row(measure.name, mean_of(values, most=measure.most))
    if isinstance(prompt, Scale):
        given = (t for t in trials if t.answer is not None)
        pairs = against_reference((t.reader, t.procedure, t.answer, t.reference) for t in given)
        row |= pooled_row("alpha", alpha_with_interval(pairs, ordinal=True))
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
        Field("n", "readers", count),
        Field("Pairs", "pairs", count),
        Field("Participants", "people", percent, show_in=_unit),
        Field("Model", "model_value", percent, show_in=_unit),
        Field("Difference (95% CI)", "difference low high", points, show_in=_unit_of_difference),
        Field("p", "p", p_value),
    ]
    note = (
        "Participants minus model, pooled over answers that the model also has. Shares are in "
        "percent and their differences in points. The absolute error is in steps of the scale, and "
        f"less is better. Intervals and tests are {uncertainty(data)}, and not corrected."
    )
    title = "Participants against models on the prompts"
    return Table("prompts_models", title, fields, rows, note + unassisted_note(data))


def _unit(row: Row) -> Format:
    return decimal if row["measure"] == "absolute error" else percent


def _unit_of_difference(row: Row) -> Format:
    return points if _unit(row) == percent else fixed(2, sign="+")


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
    fields = [prompt_field(data), Field("Group", "group"), condition_field(data, "A", "first")]
    fields += [condition_field(data, "B", "second"), *contrasts.side_fields(percent)]
    note = f"{contrasts.choice_of_test(data)} The p values are not corrected either. "
    note += order_caveat(data) + unassisted_note(data)
    title = "Accuracy on the prompts between conditions"
    return Table("prompts_conditions", title, [*fields, Field("p", "p", p_value)], rows, note)


def _agreement(data: StudyData, keys: Sequence[str]) -> Table:
    rows = []
    for key in keys:
        for cell in agreement_cells(data, key):
            sizes = Counter(trial.item for trial in cell.trials)
            row = cell_names(cell) | {"items": sum(n > 1 for n in sizes.values())}
            ordinal = isinstance(data.scope.prompts[key], Scale)
            alpha = alpha_with_interval(ratings_of(cell.trials), ordinal=ordinal)
            rows.append(row | agreement_row(cell.trials) | pooled_row("alpha", alpha))
    fields = [*cell_fields(data, rounds=True), *AGREEMENT]
    fields.append(mean_field("Alpha (95% CI)", "alpha", decimal))
    note = (
        "Fleiss' kappa and Krippendorff's alpha, over items that several participants answered"
        + ", anchor items included" * bool(data.definition.design.anchor_items)
        + ". Alpha is ordinal for a scale; the other two ask for the very same answer"
        * any(isinstance(data.scope.prompts[key], Scale) for key in keys)
        + f". Intervals are {contrasts.JACKKNIFE}."
    )
    title = "Agreement between participants on the prompts"
    return Table("prompts_agreement", title, fields, rows, note, prints=itemgetter("items"))
