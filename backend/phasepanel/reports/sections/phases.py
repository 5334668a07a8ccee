"""Results phase by phase, and confusion matrices."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.charts.curves import Dots, by_phase
from phasepanel.reports.charts.matrices import Over, matrices
from phasepanel.reports.charts.style import INK
from phasepanel.reports.content import Block, Field, Plot, Table, count, or_missing, percent
from phasepanel.reports.naming import NO_READERS, NO_RUN, NO_SECONDS, colour_of, shown_as
from phasepanel.stats.metrics import Confusion, phase_scores, pooled
from phasepanel.studies.definition.analysis import EVERYONE

OVER: dict[Over, str] = {"annotated": "rows", "chosen": "columns"}


def blocks(data: StudyData) -> list[Block]:
    people = {
        (group, condition): data.matrix(answers)
        for group in data.groups
        for condition in data.conditions
        if (answers := data.answers(group, condition))
    }
    models = {}
    for run in data.phase_runs:
        folds = data.held_out[run.id].by_fold.values()
        if folds and (matrix := pooled(folds)).labels == data.definition.phase_names:
            models[run.title, "all seconds"] = matrix
    on_items = {
        (run.title, "items"): data.matrix(list(data.predictions[run.id].values()))
        for run in data.phase_runs
    }
    everything = people | on_items | models
    figure = Plot(
        "figure_phases",
        "Recognition of each phase",
        "The share of each annotated phase's items that was recognised. The model is scored on the "
        "items of all groups together.",
        lambda: by_phase(_recalls(data, people), data.definition.phase_names),
    )
    something = (everything, f"{NO_READERS} {NO_RUN}")
    return [
        or_missing(figure, (people, NO_READERS)),
        or_missing(_phase_table(everything), something),
        *(or_missing(plot, (people, NO_READERS)) for plot in _matrices(data, "people", people)),
        *(or_missing(plot, (models, NO_SECONDS)) for plot in _matrices(data, "models", models)),
        or_missing(_counts_table(everything), something),
    ]


def _recalls(data: StudyData, people: Mapping[tuple[str, str], Confusion]) -> dict[str, list[Dots]]:
    def dots(name: str, colour: str, matrix: Confusion) -> Dots:
        return Dots(name, colour, [s.recall and 100 * s.recall for s in phase_scores(matrix)])

    charts: dict[str, list[Dots]] = {}
    for (group, condition), matrix in people.items():
        charts.setdefault(condition, []).append(dots(group, colour_of(data, group), matrix))
    for condition, chart in charts.items():
        run = data.paired_runs.get(condition)
        if run and (pairs := data.pairs(EVERYONE, condition)):
            chart.append(dots(run.title, INK, data.matrix([p for _, p in pairs])))
    return {shown_as(data)[c]: charts[c] for c in data.conditions if c in charts}


def _matrices(data: StudyData, who: str, panels: Mapping[tuple[str, str], Confusion]) -> list[Plot]:
    counts = {
        f"{name}\n{shown_as(data).get(what, what).lower()}": matrix
        for (name, what), matrix in panels.items()
    }
    undecided = any(matrix.undecided.any() for matrix in panels.values())
    rest = ", less the share for which no phase was named"
    return [
        Plot(
            f"figure_confusion_{who}_by_{over}",
            f"Confusion matrices of {who}, normalised over the {over} phase",
            f"The {lines} add up to 100%{rest if undecided and over == 'annotated' else ''}; grey "
            "ones are empty. Cells that round to zero are blank.",
            partial(matrices, counts, data.definition.phase_names, over),
            folded=over == "chosen",
        )
        for over, lines in OVER.items()
    ]


def _phase_table(everything: Mapping[tuple[str, str], Confusion]) -> Table:
    rows = [
        {"who": who, "on": what} | asdict(score)
        for (who, what), matrix in everything.items()
        for score in phase_scores(matrix)
    ]
    fields = [
        Field("Group or model", "who"),
        Field("On", "on"),
        Field("Phase", "phase"),
        Field("n", "n", count),
        Field("Recall (%)", "recall", percent),
        Field("Precision (%)", "precision", percent),
        Field("F1 (%)", "f1", percent),
    ]
    note = "Pooled. A phase that never occurred has no recall, and one never chosen no precision."
    return Table("phases", "Results for each phase", fields, rows, note, file_only=True)


def _counts_table(everything: Mapping[tuple[str, str], Confusion]) -> Table:
    rows = [
        {"who": who, "on": what, "phase": phase, "answer": answer, "n": n}
        for (who, what), matrix in everything.items()
        for phase, answer, n in matrix.cells()
    ]
    fields = [Field("Group or model", "who"), Field("On", "on"), Field("Annotated", "phase")]
    fields += [Field("Chosen", "answer"), Field("n", "n", count)]
    return Table(
        "confusion_counts", "Counts of the confusion matrices", fields, rows, file_only=True
    )
