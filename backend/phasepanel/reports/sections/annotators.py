"""The reference standard: who annotated, how well they agree, and where their boundaries lie."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from phasepanel.analysis.annotators import annotated_by_procedure, annotators_of
from phasepanel.analysis.reference import Compared, compare_annotators
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Block, Field, Row, Table, count, decimal, fixed, percent
from phasepanel.reports.contrasts import mean_field, pooled_row
from phasepanel.reports.phrases import listed, out_of
from phasepanel.reports.prose import Gap, Prose, See, joined, say
from phasepanel.reports.sections import other_references
from phasepanel.stats import annotators as measures
from phasepanel.stats.annotators import over_procedures
from phasepanel.stats.grouping import grouped

ALL_PAIRS = "All pairs"
AGREEMENT, BOUNDARIES, DISPUTED = "annotator_agreement", "annotator_boundaries", "disputed_items"
INTERVALS = "Intervals are by the jackknife over procedures, and need at least two that differ."
seconds = fixed(1)
_DISTANCES = [
    Field("Shared transitions", "matched", count),
    Field("Transitions of one only", "unmatched", count),
    Field("Median (quartiles), s", "median_s q1_s q3_s", seconds),
    Field("Mean (95% CI), s", "mean_s mean_s_low mean_s_high", seconds),
    Field("Largest, s", "largest_s", seconds),
]


def blocks(data: StudyData) -> list[Block]:
    """Nothing, unless some procedure has several annotators."""
    if not (compared := compare_annotators(data, data.annotators)):
        return []
    pairs = grouped(compared, lambda each: f"{each.first.number} and {each.second.number}")
    if len(pairs) > 1:
        pairs[ALL_PAIRS] = compared
    tables = [_agreement(pairs), _boundaries(pairs), _by_phase(data, compared), _disputed(data)]
    return [*tables, *other_references.blocks(data)]


def methods(data: StudyData) -> Prose:
    """How the study's timelines came from its annotators'. Empty if it has no timelines."""
    labelled = {p.name for p, t in zip(data.procedures, data.timelines, strict=True) if t.segments}
    kept = {
        name: own for name, own in annotated_by_procedure(data.scope).items() if name in labelled
    }
    several = [own for own in kept.values() if len(own) > 1]
    voted = sum(not any(each.set_aside for each in own) for own in several)
    chosen, lost = len(several) - voted, len(labelled) - len(kept)
    people = len(annotators_of(kept))
    rules = {
        "the phase that more than half of the annotators gave": voted,
        "the annotation of one, who was chosen at import": chosen,
    }
    template = "{rule}" + " (in {n})" * bool(voted and chosen)
    used = [say(template, rule=rule, n=n) for rule, n in rules.items() if n]
    if several:
        told = say(
            "There were {people} annotators, and {several} had at least two. For those, the "
            "reference was {rules}.",
            people=people,
            several=out_of(len(several), len(labelled), "procedure"),
            rules=listed(used, "or"),
        )
    else:
        told = say(
            "One annotation of each procedure was imported"
            + ", by {people} annotators in all" * (people > 1)
            + ", so agreement between annotators was not measured.",
            people=people,
        ) * bool(kept)
    who = Gap("who annotated the phases, their experience, and whether they worked independently")
    older = Gap(
        "an earlier release of PhasePanel kept only the final timeline of "
        f"{'some' if kept else 'the'} procedures; import their annotations again to compare "
        "annotators"
    )
    return joined([told, who, *[older] * bool(lost)]) * bool(labelled)


def analysis(data: StudyData) -> Prose:
    """How annotators were compared, for the statistical methods. Empty without several."""
    return say(
        "Annotators were compared by the share of seconds with the same phase, by kappa, and by "
        "the distance between their phase boundaries, with jackknife intervals over procedures"
        "{see}."
        + " Items on which an annotator differed from the reference stayed in the main analysis"
        "{disputed}. Sensitivity analyses repeated it without them, and against each annotator's "
        "own phases{again}." * data.scope.scores_phase,
        see=See(AGREEMENT, BOUNDARIES),
        disputed=See(DISPUTED),
        again=See("reference_accuracy", "reference_people_models", "reference_assistance"),
    ) * bool(data.annotators)


def _agreement(pairs: dict[str, list[Compared]]) -> Table:
    rows = []
    for name, own in pairs.items():
        by_procedure = grouped(own, lambda each: each.procedure).values()
        tables = [np.sum([each.table for each in same], axis=0) for same in by_procedure]
        row: Row = {"annotators": name, "procedures": len(tables), "seconds": int(np.sum(tables))}
        if name == ALL_PAIRS:  # Who comes first in a pair means nothing here.
            tables = [table + table.T for table in tables]
        row |= pooled_row("agreement", over_procedures(tables, measures.agreement))
        row |= pooled_row("kappa", over_procedures(tables, measures.cohen, within=(-1, 1)))
        rows.append(row | {"one_only": over_procedures(tables, measures.labelled_by_one).value})
    fields = [
        Field("Annotators", "annotators"),
        Field("Procedures", "procedures", count),
        Field("Seconds", "seconds", count),
        mean_field("Same phase, % (95% CI)", "agreement"),
        mean_field("Kappa (95% CI)", "kappa", decimal),
        Field("Labelled by one only, %", "one_only", percent),
    ]
    note = (
        "Pooled over the seconds that either annotator labels, in the procedures that both "
        "annotated, without excluded time. A second that only one labels is a disagreement. Kappa "
        "is Cohen's"
        + "; for all pairs, which count each second once for each pair, it is Scott's form"
        * (ALL_PAIRS in pairs)
        + f". {INTERVALS}"
    )
    return Table(AGREEMENT, "Agreement between annotators", fields, rows, note)


def _distances(compared: Sequence[Compared], phase: str | None = None) -> Row:
    """How far apart the transitions lie: all of them, or those into one phase."""
    found = [(c.procedure, b) for c in compared for b in c.boundaries if phase in (None, b.phase)]
    matched = [(name, each.apart_s) for name, each in found if each.apart_s is not None]
    row: Row = {"matched": len(matched), "unmatched": len(found) - len(matched)}
    if not (apart_s := [distance for _, distance in matched]):
        return row
    by_procedure = grouped(matched, lambda each: each[0]).values()
    totals = [np.array([sum(distance for _, distance in own), len(own)]) for own in by_procedure]
    row |= dict(zip(("q1_s", "q3_s"), np.percentile(apart_s, [25, 75]).tolist(), strict=True))
    row |= pooled_row("mean_s", over_procedures(totals, measures.ratio, within=(0, math.inf)))
    return row | {"median_s": median(apart_s), "largest_s": max(apart_s)}


def _boundaries(pairs: dict[str, list[Compared]]) -> Table:
    rows = [{"annotators": name} | _distances(own) for name, own in pairs.items()]
    note = (
        "A transition is the start of a phase that follows another. Two annotators share it if "
        "both go from the same phase to the same phase in overlapping stretches; each is matched "
        f"once, nearest first. The others are counted, and have no distance. {INTERVALS}"
    )
    fields = [Field("Annotators", "annotators"), *_DISTANCES]
    return Table(BOUNDARIES, "Distance between annotators' phase boundaries", fields, rows, note)


def _by_phase(data: StudyData, compared: Sequence[Compared]) -> Table:
    rows = [{"phase": name} | _distances(compared, name) for name in data.definition.phase_names]
    return Table(
        f"{BOUNDARIES}_by_phase",
        "Distance between annotators' boundaries, by the phase that begins",
        [Field("Phase", "phase"), *_DISTANCES],
        [row for row in rows if row["matched"] or row["unmatched"]],
        f"All pairs of annotators together. {INTERVALS}",
        folded=True,
    )


def _disputed(data: StudyData) -> Table:
    analysed = {trial.item for trial in data.counted}
    sets = {
        "In use": [item for item in data.items.values() if item.status == "active"],
        "Analysed": [item for item in data.items.values() if item.id in analysed],
    }
    rows = []
    for name, items in sets.items():
        known = [item for item in items if item.disputed is not None]
        by_procedure = grouped(known, lambda item: item.procedure).values()
        totals = [np.array([sum(bool(i.disputed) for i in own), len(own)]) for own in by_procedure]
        row = {"which": name, "items": len(items), "compared": len(known)}
        row["disputed"] = sum(bool(item.disputed) for item in known)
        rows.append(row | pooled_row("share", over_procedures(totals, measures.ratio)))
    fields = [
        Field("Items", "which"),
        Field("n", "items", count),
        Field("With several annotators", "compared", count),
        Field("Disputed", "disputed", count),
        mean_field("Disputed, % (95% CI)", "share"),
    ]
    note = (
        "An item is disputed if an annotator gives its second another phase than the study's, or "
        f"none. Participants were not told. {INTERVALS}"
    )
    return Table(DISPUTED, "Items that annotators dispute", fields, rows, note)
