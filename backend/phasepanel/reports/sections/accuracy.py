"""People's and models' accuracy together, on the same items."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from operator import itemgetter

from phasepanel.analysis.comparisons import ModelComparison, compare_with_models
from phasepanel.analysis.study_data import Reader, StudyData
from phasepanel.analysis.trials import Trial
from phasepanel.reports.charts.distributions import (
    Column,
    ModelMean,
    Panel,
    Scale,
    distributions,
    pages,
)
from phasepanel.reports.content import (
    Block,
    Field,
    Pivot,
    Plot,
    Row,
    Table,
    count,
    or_missing,
    p_value,
)
from phasepanel.reports.contrasts import mean_row, share_field, uncertainty
from phasepanel.reports.naming import (
    NO_READERS,
    colour_of,
    condition_field,
    shown_as,
    unassisted_note,
)
from phasepanel.reports.plots import all_or_missing, colour_of_run, paged
from phasepanel.stats.grouping import grouped
from phasepanel.stats.means import Mean, mean_of

ACCURACY = Scale("Accuracy (%)", range(0, 101, 20), 100)
PEOPLE = "Participants"
# With more conditions, their pairs' p values would crowd the figure. The table has them.
_MOST_WITH_P = 3

# The comparisons that have pairs, by group and condition.
Compared = Mapping[tuple[str, str], Sequence[ModelComparison]]


def blocks(data: StudyData, tests: Sequence[Row]) -> list[Block]:
    """`tests` are the rows of the tests between conditions."""
    paired = (each for each in compare_with_models(data) if each.pairs)
    compared = grouped(paired, lambda each: (each.group, each.condition))
    readers = data.main, NO_READERS
    figures = all_or_missing(_figures(data, compared, tests), readers)
    return [*figures, or_missing(_table(data, compared), readers)]


def accuracy_column(
    name: str, readers: Sequence[Reader], models: Sequence[ModelMean] = ()
) -> Column:
    answers = [trial for reader in readers for trial in reader.trials]
    return Column(name, {r.person.id: r.accuracy for r in readers}, people_mean(answers), models)


def people_mean(answers: Sequence[Trial]) -> Mean:
    return mean_of((trial, trial.score) for trial in answers)


def model_mean(pairs: Sequence[tuple[Trial, Trial]]) -> Mean:
    """A model's accuracy on people's items, each counted as often as it was answered."""
    return mean_of((person, model.score) for person, model in pairs)


def dots_caption(panels: Sequence[Panel], interval: str) -> str:
    """How to read a figure of these panels. `interval` says how the intervals were found."""
    is_joined = any(
        a.values.keys() & b.values.keys()
        for panel in panels
        for a, b in zip(panel.columns, panel.columns[1:], strict=False)
    )
    dots = f"Each dot is a participant{', and grey lines join their results' * is_joined}"
    if all(len(column.values) <= 1 for panel in panels for column in panel.columns):
        return f"{dots}. The filled marker repeats the value, which stands under the plot."
    return (
        f"{dots}; n counts them, and a violin's area is proportional to n. The filled marker is "
        f"their mean with its 95% interval ({interval}), whose numbers stand under the plot."
    )


def _figures(data: StudyData, compared: Compared, tests: Sequence[Row]) -> list[Plot]:
    panels = [
        Panel(
            group,
            colour_of(data, group),
            [
                accuracy_column(name, data.readers(group, c), _models(data, compared, group, c))
                for c, name in shown_as(data).items()
            ],
            _p_values(data, [row for row in tests if row["group"] == group]),
        )
        for group in data.groups
    ]
    caption = dots_caption(panels, uncertainty(data))
    if compared:
        caption += (
            " A hollow marker, with the dashed line, is a model on the very items that those "
            "participants read. Overlapping intervals do not test a difference."
        )
    if any(each.unpaired for own in compared.values() for each in own):
        caption += " A model's accuracy leaves out the items for which it has no prediction."
    if any(panel.remark for panel in panels):
        caption += (
            " Each p compares the participants' accuracy between conditions, Bonferroni-corrected."
        )
    who = "of participants and models, " * bool(compared)
    return paged(
        "figure2_accuracy",
        f"Accuracy {who}by group and condition",
        caption + unassisted_note(data),
        partial(distributions, scale=ACCURACY),
        pages(panels),
    )


def _models(data: StudyData, compared: Compared, group: str, condition: str) -> list[ModelMean]:
    return [
        ModelMean(each.run.title, colour_of_run(data, each.run), model_mean(each.pairs))
        for each in compared.get((group, condition), [])
        if each.run
    ]


def _p_values(data: StudyData, tests: Sequence[Row]) -> str:
    lines = []
    for row in tests if len(data.conditions) <= _MOST_WITH_P else []:
        if row.get("p_adjusted") is not None:
            p = p_value(row["p_adjusted"])
            names = (shown_as(data)[row[k]].replace(" snippets", "") for k in ("first", "second"))
            pair = " v ".join(names) + ": " if len(data.conditions) > 2 else ""
            lines.append(f"{pair}p {p.replace('<', '< ') if '<' in p else '= ' + p}")
    return "\n".join(lines)


def _table(data: StudyData, compared: Compared) -> Table:
    # Where each condition has one model, the models share a line and the note names them.
    is_single = all(len(own) == 1 for own in compared.values())
    rows: list[Row] = []
    models = {}
    for group, condition in product(data.groups_and_everyone, data.conditions):
        start = {"group": group, "condition": condition}
        answers = data.answers(group, condition)
        rows.append(start | {"who": PEOPLE} | _result(answers, people_mean(answers)))
        for each in compared.get((group, condition), []):
            assert each.run is not None
            models[shown_as(data)[condition]] = title = each.run.title
            who = {"who": "Model" if is_single else title, "title": title, "run_id": each.run.id}
            rows.append(start | who | _result(each.people, model_mean(each.pairs)))
    named = "; ".join(f"{condition}: {title}" for condition, title in models.items())
    named = f" ({named})" * is_single
    fields = [
        Field("Group", "group"),
        *[Field("Answered by", "who")] * bool(compared),
        condition_field(data),
        Field("n", "participants", count),
        Field("Answers", "accuracy_n", count),
        share_field("Accuracy", "accuracy"),
    ]
    note = (
        f"Pooled over the answers of n participants. Intervals are {uncertainty(data)}, and are "
        "left off where there are too few of either, or no variation."
        + f" A model is scored on the items that the group read, once for each answer{named}."
        * bool(compared)
        + unassisted_note(data)
    )
    pivot = Pivot(down="group who" if compared else "group", across="condition")
    return Table(
        "accuracy",
        "Accuracy by group and condition",
        fields,
        rows,
        note,
        pivot=pivot,
        prints=itemgetter("accuracy_n"),
    )


def _result(answers: Sequence[Trial], mean: Mean) -> Row:
    return {"participants": len({trial.reader for trial in answers})} | mean_row("accuracy", mean)
