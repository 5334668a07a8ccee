"""The primary difference by participants' profiles and procedures' attributes."""

from collections.abc import Iterator, Sequence
from functools import partial

from phasepanel.analysis import subgroups
from phasepanel.analysis.comparisons import lead_over_model
from phasepanel.analysis.measures import accuracy
from phasepanel.analysis.participants import NOT_STATED
from phasepanel.analysis.study_data import StudyData
from phasepanel.analysis.subgroups import Division, Pair, Primary
from phasepanel.reports.charts.levels import MOST_LINES, MOST_PANELS, Level, levels_forest
from phasepanel.reports.content import (
    Block,
    Field,
    Missing,
    Pivot,
    Plot,
    Row,
    Table,
    count,
    p_value,
    value_or_remark,
)
from phasepanel.reports.contrasts import DIFFERENCE, estimate_row, uncertainty
from phasepanel.reports.document import printable
from phasepanel.reports.naming import run_names, shown_as
from phasepanel.reports.phrases import listed, quoted
from phasepanel.reports.prose import Prose, See, Value, say
from phasepanel.stats.corrections import holm
from phasepanel.stats.grouping import grouped
from phasepanel.stats.subgroups import MOST_LEVELS
from phasepanel.studies.definition.analysis import EVERYONE

TITLE = "Participants against models by subgroup"
OVERALL = "Overall"
# Figures beyond these would take long to draw. The table has every row.
MOST_FIGURES = 4


def blocks(data: StudyData) -> list[Block]:
    if not (primaries := subgroups.primaries(data)):
        return []
    factors = sorted(subgroups.factors(data), key=lambda factor: not factor.is_planned)
    tried = (subgroups.divide(primary, factor) for factor in factors for primary in primaries)
    divisions = [each for each in tried if each]
    shown = {each.factor.key for each in divisions}
    left_out: list[Block] = [
        Missing(
            f"subgroups_planned_{position}",
            f"The planned subgroups by {key}",
            "The study has no such profile question or attribute with two levels large enough.",
        )
        for position, key in enumerate(subgroups.planned_keys(data), 1)
        if key not in shown
    ]
    if not divisions:
        reason = "No profile question or attribute has two levels large enough to show."
        return [Missing("subgroups", TITLE, reason), *left_out]
    overall = [
        {"by": OVERALL, "level": "All"} | _about(data, each) | _result(each.pairs)
        for each in primaries
    ]
    rows = [
        _factor(each) | {"level": level} | _about(data, each.primary) | _result(pairs)
        for each in divisions
        for level, pairs in each.levels.items()
    ]
    tests = _tests(data, divisions)
    small = [f.key for f in factors if f.levels and f.key not in shown]
    table = _table(data, overall + rows, small)
    return [*_figures(data, table.rows, tests.rows), table, tests, *left_out]


def methods(data: StudyData) -> Prose:
    """A sentence on subgroups, if a primary difference could be divided."""
    planned = listed(key.replace("_", " ") for key in subgroups.planned_keys(data))
    words = say(
        "The difference between participants and models was also divided by participants' profiles "
        "and procedures' attributes, where levels were large enough{see}. "
        + "The subgroups by {planned} were planned; any others are exploratory." * bool(planned)
        + "No subgroup was planned, so all are exploratory." * (not planned),
        planned=planned,
        see=See("subgroups"),
    )
    primaries = subgroups.primaries(data) if data.scope.scores_phase else []
    tried = (subgroups.divide(each, f) for f in subgroups.factors(data) for each in primaries)
    return words * any(tried)


def _about(data: StudyData, primary: Primary) -> Row:
    is_everyone = {person.group for person in data.analysed.values()} <= {*primary.groups}
    who = EVERYONE if is_everyone and len(primary.groups) > 1 else ", ".join(primary.groups)
    name = f"{shown_as(data)[primary.condition]}: {who} v {primary.run.title}"
    return {"comparison": name, "condition": primary.condition, **run_names(primary.run)}


def _name(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _factor(division: Division) -> Row:
    factor = division.factor
    plan = "planned" if factor.is_planned else "exploratory"
    name = f"{_name(factor.key)} ({plan})"
    if factor.of == "procedure":
        name = f"Procedure's {factor.key} ({plan})"
    return {"by": name, "key": factor.key, "of": factor.of, "planned": int(factor.is_planned)}


def _result(pairs: Sequence[Pair]) -> Row:
    people, model = (accuracy(side) for side in zip(*pairs, strict=True))
    readers = len({person.reader for person, _ in pairs})
    return {
        "readers": readers,
        "procedures": len({person.procedure for person, _ in pairs}),
        "pairs": len(pairs),
        "people": people,
        "model_accuracy": model,
        "difference": people - model,
    } | estimate_row(lead_over_model(pairs), readers=readers)


def _table(data: StudyData, rows: Sequence[Row], too_small: Sequence[str]) -> Table:
    fields = [
        Field("By", "by"),
        Field("Level", "level"),
        Field("Comparison", "comparison"),
        Field("Participants / procedures", "readers procedures", count, form="{} / {}"),
        DIFFERENCE,
    ]
    note = say(
        "Participants minus model, with the groups of the primary comparisons "
        "taken together. Intervals are {uncertainty} and not corrected. A level is pooled with "
        "others if it has fewer than {readers} participants, for an attribute fewer than "
        "{procedures} procedures, or is not among the {levels} largest. Levels were not "
        "randomised, and may differ in their participants' experience."
        + " These had fewer than two levels of that size, and are not shown: {small}."
        * bool(too_small),
        uncertainty=uncertainty(data),
        readers=subgroups.FEWEST_READERS,
        procedures=subgroups.FEWEST_PROCEDURES,
        levels=MOST_LEVELS,
        small=listed(quoted(_name(key)) for key in too_small),
    )
    fits = len({row["comparison"] for row in rows}) <= MOST_PANELS
    pivot = Pivot(down="by level", across="comparison") if fits else None
    return Table("subgroups", TITLE, fields, rows, note, folded=True, pivot=pivot)


def _tests(data: StudyData, divisions: Sequence[Division]) -> Table:
    rows = [
        _factor(each) | _about(data, each.primary) | value_or_remark("p", each.p_differ)
        for each in divisions
    ]
    planned = [row for row in rows if row["planned"]]
    for row, p in zip(planned, holm([row["p"] for row in planned]), strict=True):
        row["p_adjusted"] = p
    fields = [Field("By", "by"), Field("Comparison", "comparison"), Field("p", "p", p_value)]
    fields += [Field("p, Holm", "p_adjusted", p_value)] * bool(planned)
    note = (
        "Each two levels are compared by a t test clustered by participant and by procedure, and "
        "the smallest p is multiplied by the number of these tests."
        + f" “{NOT_STATED}” takes no part." * any(NOT_STATED in each.levels for each in divisions)
        + " Exploratory tests are not corrected for each other, so some will be small by chance."
        * (len(planned) < len(rows))
        + " Planned ones are Holm-corrected together." * bool(planned)
    )
    title = "Does the difference between participants and models vary by subgroup?"
    # A comparison's name is too long to head a column of p values, unless that saves many rows.
    fits = 1 < len({row["comparison"] for row in rows}) <= MOST_PANELS and len(rows) > 6
    pivot = Pivot(down="by", across="comparison") if fits else None
    return Table("subgroup_tests", title, fields, rows, note, folded=True, pivot=pivot)


def _figures(data: StudyData, rows: Sequence[Row], tests: Sequence[Row]) -> list[Plot]:
    margin = data.definition.analysis.margin_points
    notes = {(row["by"], row["comparison"]): _in_short(row) for row in tests}
    caption = say(
        "Mean differences with uncorrected 95% intervals; n counts participants. The dashed line "
        "is the overall difference and the band the margin of equivalence, ±{margin} points. Each "
        "p tests whether the levels differ{see}.",
        margin=Value(margin),
        see=See("subgroups", "subgroup_tests"),
    )
    figures = []
    for number, page in enumerate(list(_pages(rows))[:MOST_FIGURES], 1):
        panels = {
            comparison: [_level(row, notes.get((row["by"], comparison), "")) for row in own]
            for comparison, own in grouped(page, lambda row: row["comparison"]).items()
        }
        name, title = "figure_subgroups", TITLE
        if number > 1:
            name, title = f"{name}_{number}", f"{title}, continued"
        figures.append(Plot(name, title, caption, partial(levels_forest, panels, margin=margin)))
    return figures


def _pages(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """The rows in sets that fit one figure. Each set starts with its overall results."""
    comparisons = list(dict.fromkeys(row["comparison"] for row in rows))
    for start in range(0, len(comparisons), MOST_PANELS):
        own = (row for row in rows if row["comparison"] in comparisons[start : start + MOST_PANELS])
        overall, *factors = grouped(own, lambda row: row["by"]).values()
        page: list[Row] = []
        for factor in factors:
            lines = {(row["by"], level) for row in page + factor for level in ("", row["level"])}
            if page and len(lines) > MOST_LINES:
                yield overall + page
                page = []
            page += factor
        if page:
            yield overall + page


def _level(row: Row, note: str) -> Level:
    interval = (100 * row["low"], 100 * row["high"]) if "low" in row else None
    # Levels are typed by participants or read from files, and a control character breaks an SVG.
    heading, label = printable(row["by"]), printable(row["level"])
    return Level(heading, label, row["readers"], 100 * row["difference"], interval, note)


def _in_short(test: Row) -> str:
    if (p := test.get("p_adjusted", test["p"])) is None:
        return ""
    shown = p_value(p).replace("<", "< ") if p < 0.001 else f"= {p_value(p)}"
    return f"p {shown}" + ", Holm" * bool(test["planned"])
