"""The opening's paragraphs for a study without scored phases: one for each of its prompts."""

from collections.abc import Iterator, Mapping

from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.content import Row, Table
from phasepanel.reports.naming import every_condition, in_a_sentence
from phasepanel.reports.phrases import listed
from phasepanel.reports.prose import Prose, See, joined, say
from phasepanel.reports.quoting import coefficient_words, difference_words, share_words
from phasepanel.studies.definition.analysis import EVERYONE
from phasepanel.survey.models import Round

_SCORED = ("prompts_choice", "prompts_yes_no", "prompts_scale")
_QUOTED = EVERYONE, "accuracy"
TABLES = (*_SCORED, "prompts_agreement", "points")


def paragraphs(data: StudyData, tables: Mapping[str, Table]) -> Iterator[Prose]:
    conditions = every_condition(data)
    for key in data.scope.scorable:
        for condition, name in conditions.items():
            cell = {"prompt": key, "group": EVERYONE, "condition": condition}
            if sentences := joined(_sentences(tables, cell)):
                where = f", on {in_a_sentence(name)}" * (len(conditions) > 1)
                yield f"“{data.scope.label_of(key)}”{where}: " + sentences
    if leads := tables.get("prompts_models"):
        quoted = (row for row in leads.rows if (row["group"], row["measure"]) == _QUOTED)
        cautions = dict.fromkeys(row.get("remark", "") for row in quoted)
        words = say("No comparison with a model is corrected{see}.", see=See(leads.name))
        yield joined([words, *cautions])
    if "points" in tables:
        yield say("The supplement has the points on the pictures{see}.", see=See("points"))


def _sentences(tables: Mapping[str, Table], cell: Row) -> Iterator[Prose]:
    def rows(*names: str) -> Iterator[tuple[Table, Row]]:
        for table in (tables[name] for name in names if name in tables):
            own = (row for row in table.rows if cell.items() <= row.items())
            yield from ((table, row) for row in own if row["round"] == Round.ALONE)

    start = "participants"
    for table, row in rows(*_SCORED):
        more = [
            f"{what} " + words
            for what, words in [
                ("a sensitivity of", share_words(table, row, "sensitivity")),
                ("a specificity of", share_words(table, row, "specificity")),
                ("a mean absolute error of", coefficient_words(table, row, "absolute_error")),
            ]
            if words
        ]
        yield say(
            "participants gave the reference's answer in {share}"
            + ", with {more}" * bool(more)
            + "{see}.",
            share=share_words(table, row, "accuracy"),
            more=listed(more),
            see=See(table.name),
        )
        start = "They"
    for table, row in rows("prompts_agreement"):
        if alpha := coefficient_words(table, row, "alpha"):
            words = "{who} agreed with each other at a Krippendorff's alpha of {alpha}."
            yield say(words, who=start, alpha=alpha)
    for table, row in rows("prompts_models"):
        if row["measure"] == "accuracy":
            words = "Their accuracy minus that of the model {model} was {size}."
            yield say(words, model=row["title"], size=difference_words(table, row))
