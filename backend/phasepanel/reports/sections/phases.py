"""Results phase by phase, and confusion matrices."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

from phasepanel.analysis.comparisons import lead_over_model
from phasepanel.analysis.runs import RunRow
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.reports.charts import matrices, phases
from phasepanel.reports.charts.distributions import ModelMean
from phasepanel.reports.charts.phases import ByPhase
from phasepanel.reports.content import (
    Block,
    Field,
    Pivot,
    Plot,
    Row,
    Table,
    count,
    or_missing,
    percent,
)
from phasepanel.reports.contrasts import DIFFERENCE, mean_row, share_field, uncertainty
from phasepanel.reports.naming import NO_READERS, NO_RUN, colour_of, condition_field, shown_as
from phasepanel.reports.plots import all_or_missing, colour_of_run, paged
from phasepanel.reports.prose import See, say
from phasepanel.reports.sections.accuracy import model_mean, people_mean
from phasepanel.stats.clustered import Estimate
from phasepanel.stats.grouping import grouped
from phasepanel.stats.means import Mean
from phasepanel.stats.metrics import Confusion, phase_scores, pooled
from phasepanel.studies.definition.analysis import EVERYONE

OVER: tuple[matrices.Over, ...] = ("annotated", "chosen")
# A phase's accuracy is drawn if it rests on so many answers, about so many different items.
LEAST_ANSWERS = 10
LEAST_ITEMS = 5
FEW = f"Fewer than {LEAST_ANSWERS} answers or {LEAST_ITEMS} items."
READ = "items read"

# Confusion matrices, by whose they are and what they were counted on.
Matrices = Mapping[tuple[str, str], Confusion]


def blocks(data: StudyData) -> list[Block]:
    people = {
        (group, condition): data.matrix(answers)
        for group in data.groups
        for condition in data.conditions
        if (answers := data.answers(group, condition))
    }
    on_seconds = {}
    for run in data.phase_runs:
        folds = data.held_out[run.id].by_fold.values()
        if folds and (matrix := pooled(folds)).labels == data.definition.phase_names:
            on_seconds[run.title, "all seconds"] = matrix
    on_items = {
        (run.title, "items"): data.matrix(list(data.predictions[run.id].values()))
        for run in data.phase_runs
    }
    on_read = {
        (run.title, READ): data.matrix(own) for run in data.phase_runs if (own := _read(data, run))
    }
    everything = people | on_items | on_seconds | on_read
    readers, something = (people, NO_READERS), (everything, f"{NO_READERS} {NO_RUN}")
    rows = {
        (group, condition): _rows(data, group, condition)
        for group in data.groups_and_everyone
        for condition in data.conditions
        if data.answers(group, condition)
    }
    models = on_read or {key: own for key, own in on_items.items() if own.support.any()}
    return [
        *_figures(data, rows),
        *(or_missing(table, readers) for table in _accuracy_tables(data, rows)),
        or_missing(_phase_table(data, everything), something),
        *_matrices(data, "people", people, NO_READERS),
        *_matrices(data, "models", models, NO_RUN),
        or_missing(_counts_table(data, everything), something),
    ]


def _read(data: StudyData, run: RunRow) -> list[Trial]:
    """The run's answers on the items that were read: by those whom it stands against, if any."""
    met = {place.condition for place in run.places} & {*data.conditions} or {*data.conditions}
    items = {trial.item for trial in data.main if trial.condition in met}
    return [trial for item, trial in data.predictions[run.id].items() if item in items]


def _rows(data: StudyData, group: str, condition: str) -> list[Row]:
    """A row for each phase: the group's accuracy, and that of the condition's first model."""
    answers = grouped(data.answers(group, condition), lambda trial: trial.reference)
    pairs = grouped(data.pairs(group, condition), lambda pair: pair[0].reference)
    run, rows = data.paired_runs.get(condition), []
    for phase in data.definition.phase_names:
        people, own = people_mean(answers.get(phase, [])), pairs.get(phase, [])
        row: Row = {"group": group, "condition": condition, "phase": phase}
        row["items"] = len({trial.item for trial in answers.get(phase, [])})
        row |= mean_row("people", people) | mean_row("model_accuracy", model_mean(own))
        if run and own:
            row["title"] = run.title
            row["difference"] = sum((p.score or 0) - (m.score or 0) for p, m in own) / len(own)
            if isinstance(lead := lead_over_model(own), Estimate):
                row["low"], row["high"] = lead.interval()
        is_few = people.n and (people.n < LEAST_ANSWERS or row["items"] < LEAST_ITEMS)
        rows.append(row | ({"remark": FEW} if is_few else {}))
    return rows


def _figures(data: StudyData, rows: Mapping[tuple[str, str], Sequence[Row]]) -> list[Block]:
    def panel(group: str, condition: str) -> ByPhase:
        own = rows[group, condition]
        people, model = (
            [Mean(*(row[key + end] for end in ("_n", "", "_low", "_high"))) for row in own]
            for key in ("people", "model_accuracy")
        )
        run = data.paired_runs.get(condition)
        models = [ModelMean(run.title, colour_of_run(data, run), m) for m in model] if run else []
        few = [line for line, row in enumerate(own) if "remark" in row]
        name, colour = shown_as(data)[condition], colour_of(data, group)
        return ByPhase(group, name, colour, people, models, few)

    panels = [panel(g, c) for c in data.conditions for g in data.groups if (g, c) in rows]
    caption = say(
        "The share of each annotated phase's n answers that was right, with its 95% interval "
        "({uncertainty}){see}.{model} A share of fewer than {least} answers or {items} items is "
        "not drawn. One without an interval did not vary, or is from a single participant.",
        uncertainty=uncertainty(data),
        see=See("phase_accuracy"),
        model=" Hollow markers are the model, on the same items as the group beside it."
        * any(each.model for each in panels),
        least=LEAST_ANSWERS,
        items=LEAST_ITEMS,
    )
    draw = partial(phases.by_phase, phases=data.definition.phase_names)
    pages = phases.pages(panels) if panels else [panels]
    is_enough = any(sum(bool(m.n) for m in each.people) > len(each.too_few) for each in panels)
    return all_or_missing(
        paged("figure_phases", "Accuracy by phase", caption, draw, pages),
        (panels, NO_READERS),
        (is_enough, "No group has enough answers on any phase."),
    )


def _accuracy_tables(data: StudyData, rows: Mapping[tuple[str, str], Sequence[Row]]) -> list[Table]:
    every = [row for own in rows.values() for row in own]
    together = [row for row in every if row["group"] == EVERYONE]
    models = {row["condition"]: row["title"] for row in together if "title" in row}
    fields = [
        Field("Phase", "phase"),
        condition_field(data),
        *[Field("Items", "items", count)] * data.shares_procedures,
        Field("n", "people_n", count),
        share_field("Participants", "people"),
    ]
    if models:
        fields.append(share_field("Model", "model_accuracy"))
        fields.append(DIFFERENCE)
    named = "; ".join(f"{shown_as(data)[c]}: {title}" for c, title in models.items())
    note = (
        f"Pooled over n answers. Intervals are {uncertainty(data)}, and are not corrected for the "
        "number of phases."
        + f" The difference is participants minus the model, on the same items ({named})."
        * bool(models)
    )
    title, fields_by_group = "Accuracy by phase", [Field("Group", "group"), *fields]
    return [
        Table(
            "phase_accuracy",
            f"{title}, all participants",
            fields,
            together,
            note,
            pivot=Pivot(down="phase", across="condition"),
            file_only=all("remark" in row for row in together if row["people_n"]),
        ),
        Table(
            "phase_accuracy_groups",
            f"{title} and group",
            fields_by_group,
            every,
            note,
            pivot=Pivot(down="group phase", across="condition"),
            file_only=True,
        ),
    ]


def _matrices(data: StudyData, who: str, panels: Matrices, reason: str) -> list[Block]:
    counts = {
        f"{name}\n{shown_as(data)[what]}" if who == "people" else name: matrix
        for (name, what), matrix in panels.items()
    }
    undecided = any(matrix.undecided.any() for matrix in panels.values())
    rest = ", less the share for which no phase was named"
    is_read = any(what == READ for _, what in panels)
    items = "the items that participants read" if is_read else "all items"
    on = f"Each model is scored once on {items}. " * (who == "models")
    whose = "participants" if who == "people" else who
    is_enough = any(matrix.support.max() >= LEAST_ANSWERS for matrix in panels.values())
    found: list[Block] = []
    for over in OVER:
        plots: list[Plot] = paged(
            f"figure_confusion_{who}_by_{over}",
            f"Confusion matrices of {whose}, normalised over the {over} phase",
            f"{on}A row is one {over} phase, and n counts its answers. The rows add up to 100%"
            f"{rest * (undecided and over == 'annotated')}; hatched ones are empty. Cells that "
            "round to zero are blank.",
            partial(matrices.matrices, labels=data.definition.phase_names, over=over),
            matrices.pages(counts) or [counts],
            folded=over == "chosen",
            file_only=not is_enough,
        )
        found += all_or_missing(plots, (panels, reason))
    return found


def _whose(data: StudyData) -> list[Field]:
    return [Field("Group or model", "who"), condition_field(data, "On", "on")]


def _phase_table(data: StudyData, everything: Matrices) -> Table:
    rows = [
        {"who": who, "on": what} | asdict(score)
        for (who, what), matrix in everything.items()
        for score in phase_scores(matrix)
    ]
    fields = [
        *_whose(data),
        Field("Phase", "phase"),
        Field("n", "n", count),
        Field("Recall (%)", "recall", percent),
        Field("Precision (%)", "precision", percent),
        Field("F1 (%)", "f1", percent),
    ]
    note = "Pooled. A phase that never occurred has no recall, and one never chosen no precision."
    return Table("phases", "Results for each phase", fields, rows, note, file_only=True)


def _counts_table(data: StudyData, everything: Matrices) -> Table:
    rows = [
        {"who": who, "on": what, "phase": phase, "answer": answer, "n": n}
        for (who, what), matrix in everything.items()
        for phase, answer, n in matrix.cells()
    ]
    fields = [*_whose(data), Field("Annotated", "phase")]
    fields += [Field("Chosen", "answer"), Field("n", "n", count)]
    return Table(
        "confusion_counts", "Counts of the confusion matrices", fields, rows, file_only=True
    )
