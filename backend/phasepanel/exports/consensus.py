"""The tables of what is held to be right: the study's references, and its readers' consensus."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import select

from phasepanel.analysis.consensus import consensus_rows
from phasepanel.analysis.items import item_rows
from phasepanel.analysis.scope import Scope
from phasepanel.exports.table import Column, Table, flag, table_of
from phasepanel.items.models import Item, Reference
from phasepanel.procedures.models import Procedure


def references_table(scope: Scope) -> Table:
    columns = (
        Column("item_id", str, "As in items.", "public_id"),
        Column("procedure", str, "The item's procedure.", "name"),
        Column("prompt", str, "The key of what is asked."),
        Column("source", str, "annotation, which the main results use, or a later correction."),
        Column("reference", str, "The right answer.", "value"),
    )
    return table_of(columns, lambda: _references(scope))


def _references(scope: Scope) -> Iterable[Any]:
    listed = {item.id for item in item_rows(scope)}
    rows = scope.session.execute(
        select(Item.public_id, Procedure.name, Reference.prompt, Reference.source, Reference.value)
        .join_from(Item, Procedure)
        .join(Reference)
        .where(Procedure.study_id == scope.study.id)
        .order_by(Procedure.name, Item.second, Item.id, Reference.prompt, Reference.source)
    )
    return (row for row in rows if row.public_id in listed)


def consensus_table(scope: Scope) -> Table:
    columns = (
        Column("item_id", str, "As in items.", "item"),
        Column("procedure", str, "The item's procedure."),
        Column("prompt", str, "The key of what was asked."),
        Column("condition", str, "The condition under which the item was shown."),
        Column("round", str, "alone, or assisted by a model."),
        Column("readers", int, "The analysed participants who were shown it."),
        Column("abstentions", int, "Those of them who could not tell."),
        Column("consensus", str, "The commonest answer. Empty in a tie.", "answer"),
        Column("votes", int, "How many gave that answer, or each of the tied answers."),
        Column("tie", int, "1 if several answers have the most votes.", flag("is_tie")),
        Column(
            "tied_answers",
            str,
            "Those answers, separated by |.",
            lambda row: "|".join(row.leading) if row.is_tie else None,
        ),
        Column("median", float, "For a scale, the median answer."),
        Column("reference", str, "The right answer, if the item has one."),
    )
    return table_of(columns, lambda: consensus_rows(scope))
