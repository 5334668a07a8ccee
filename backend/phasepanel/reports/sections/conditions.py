"""Stills against snippets, and the effects of order."""

from collections.abc import Sequence
from itertools import combinations

from phasepanel.analysis.contrasts import between_conditions, paired, unpaired
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.reports import contrasts
from phasepanel.reports.content import Block, Field, Row, Table, or_missing, percent
from phasepanel.reports.naming import (
    NO_READERS,
    condition_field,
    unassisted_note,
)
from phasepanel.reports.sections import accuracy
from phasepanel.stats.corrections import bonferroni, holm
from phasepanel.stats.grouping import grouped
from phasepanel.studies.definition.analysis import EVERYONE


def blocks(data: StudyData) -> list[Block]:
    readers = (data.main, NO_READERS)
    tests = _tests(data)
    varied = "Every participant met the conditions in the same order, so order cannot be tested."
    return [
        *accuracy.blocks(data, tests.rows),
        or_missing(
            tests,
            (
                tests.rows,
                f"The study has only one{' unassisted' * bool(data.scope.assisted())} condition.",
            ),
            readers,
        ),
        or_missing(_order(data), (data.order_varies, varied), readers),
        or_missing(_fatigue(data), readers),
    ]


def order_caveat(data: StudyData) -> str:
    if data.order_varies:
        return (
            "Order was counterbalanced. A snippet gives its still away, so each participant counts "
            "with their first section only."
        )
    if data.definition.section_count == 1:
        return ""
    return (
        "Every participant met the conditions in the same order, so condition and order are "
        "confounded: a gain may also come from practice, or from seeing the items again."
    )


def _tests(data: StudyData) -> Table:
    def rows(group: str) -> list[Row]:
        return [
            {"group": group, "first": first, "second": second}
            | contrasts.as_row(between_conditions(data, group, first, second))
            for first, second in combinations(data.conditions, 2)
        ]

    family = contrasts.corrected([row for g in data.groups for row in rows(g)], bonferroni)
    # All groups together are no part of the planned family, so their p stays uncorrected.
    together = [] if EVERYONE in data.groups else rows(EVERYONE)
    fields = [Field("Group", "group"), condition_field(data, "A", "first")]
    fields.append(condition_field(data, "B", "second"))
    return Table(
        "tests_conditions",
        "Accuracy (%) between conditions",
        [*fields, *contrasts.side_fields(percent), *contrasts.result_fields("Bonferroni")],
        family + together,
        f"{contrasts.choice_of_test(data)} {order_caveat(data)}{unassisted_note(data)}",
        file_only=contrasts.none_tested(family + together),
    )


def _order(data: StudyData) -> Table:
    readers = (
        data.readers_of(r for r in data.trials if r.analysed and r.score is not None)
        if data.order_varies
        else []
    )
    sides = grouped(readers, lambda r: (r.condition, r.person.section_of(r.condition)))
    rows = [
        {"condition": c}
        | contrasts.as_row(unpaired(data, sides.get((c, 1), []), sides.get((c, 2), [])))
        for c in data.conditions
    ]
    return _by_condition(
        data,
        "order_effects",
        "Order: accuracy (%) with the condition first (A) or second (B)",
        rows,
    )


def _fatigue(data: StudyData) -> Table:
    early: list[Trial] = []
    late: list[Trial] = []
    for theirs in grouped(data.main, lambda r: (r.reader, r.condition)).values():
        half = len(theirs) // 2
        early += theirs[:half]
        late += theirs[len(theirs) - half :]
    halves = [grouped(data.readers_of(part), lambda r: r.condition) for part in (early, late)]
    rows = [
        {"condition": c}
        | contrasts.as_row(paired(data, halves[0].get(c, []), halves[1].get(c, [])))
        for c in data.conditions
    ]
    title = "Accuracy (%) in the first (A) and second (B) half of a section"
    return _by_condition(data, "position_effects", title, rows)


def _by_condition(data: StudyData, name: str, title: str, rows: Sequence[Row]) -> Table:
    fields = [
        condition_field(data),
        *contrasts.side_fields(percent),
        *contrasts.result_fields("Holm"),
    ]
    note = f"All groups together. {contrasts.choice_of_test(data)}"
    rows = contrasts.corrected(rows, holm)
    return Table(name, title, fields, rows, note, file_only=contrasts.none_tested(rows))
