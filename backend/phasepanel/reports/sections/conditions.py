"""Stills against snippets, and the effects of order."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from phasepanel.analysis.contrasts import between_conditions, paired, unpaired
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.reports import contrasts
from phasepanel.reports.content import Block, Field, Row, Table, count, or_missing, percent
from phasepanel.reports.contrasts import Tested
from phasepanel.reports.naming import (
    NO_READERS,
    condition_field,
    shown_as,
    unassisted_note,
)
from phasepanel.reports.sections import accuracy
from phasepanel.stats.contrasts import Contrast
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
    def tested(groups: Sequence[str]) -> list[Tested]:
        return [
            Tested({"group": group, "first": a, "second": b}, between_conditions(data, group, a, b))
            for group in groups
            for a, b in combinations(data.conditions, 2)
        ]

    alpha = data.definition.analysis.alpha
    rows = contrasts.corrected_family(tested(data.groups), "Bonferroni", alpha=alpha)
    # All groups together are no part of the planned family, so their p stays uncorrected.
    together = tested([EVERYONE] * (EVERYONE not in data.groups))
    rows += [each.names | contrasts.as_row(each.contrast) for each in together]
    if len(data.conditions) == 2:
        first, second = shown_as(data).values()
        fields = _fields(first, second, "Bonferroni")
    else:
        fields = [condition_field(data, "A", "first"), condition_field(data, "B", "second")]
        fields += _fields("A", "B", "Bonferroni")
    return Table(
        "tests_conditions",
        "Accuracy between conditions",
        [Field("Group", "group"), *fields],
        rows,
        f"{_how_tested(data, rows)} {order_caveat(data)}{unassisted_note(data)}",
        file_only=contrasts.none_tested(rows),
    )


def _fields(first: str, second: str, correction: contrasts.CorrectionName) -> list[Field]:
    """The columns of a test between two sides of these names."""
    return [
        Field("n", "n_first n_second", count, form="{} v {}"),
        Field(f"{first}, %", "mean_first", percent),
        Field(f"{second}, %", "mean_second", percent),
        contrasts.DIFFERENCE,
        contrasts.CORRECTED_INTERVAL,
        *contrasts.result_fields(correction),
    ]


def _how_tested(data: StudyData, rows: Sequence[Row]) -> str:
    test = contrasts.how_tested(data, rows)
    return f"n counts participants, and a difference is the second mean minus the first. {test}"


def _order(data: StudyData) -> Table:
    readers = (
        data.readers_of(r for r in data.trials if r.analysed and r.score is not None)
        if data.order_varies
        else []
    )
    sides = grouped(readers, lambda r: (r.condition, r.person.section_of(r.condition)))
    tests = {
        c: unpaired(data, sides.get((c, 1), []), sides.get((c, 2), [])) for c in data.conditions
    }
    title = "Accuracy by whether the condition came first or second"
    return _by_condition(data, "order_effects", title, ("Read first", "Read second"), tests)


def _fatigue(data: StudyData) -> Table:
    early: list[Trial] = []
    late: list[Trial] = []
    for theirs in grouped(data.main, lambda r: (r.reader, r.condition)).values():
        half = len(theirs) // 2
        early += theirs[:half]
        late += theirs[len(theirs) - half :]
    halves = [grouped(data.readers_of(part), lambda r: r.condition) for part in (early, late)]
    tests = {c: paired(data, halves[0].get(c, []), halves[1].get(c, [])) for c in data.conditions}
    title = "Accuracy in the first and the second half of each condition"
    return _by_condition(data, "position_effects", title, ("First half", "Second half"), tests)


def _by_condition(
    data: StudyData, name: str, title: str, sides: tuple[str, str], tests: Mapping[str, Contrast]
) -> Table:
    family = [Tested({"condition": c}, each) for c, each in tests.items()]
    rows = contrasts.corrected_family(family, "Holm", alpha=data.definition.analysis.alpha)
    fields = [condition_field(data), *_fields(*sides, "Holm")]
    note = f"All groups together. {_how_tested(data, rows)}"
    return Table(name, title, fields, rows, note, file_only=contrasts.none_tested(rows))
