"""A table of a model's answers, one row per item."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from phasepanel.annotations.column_names import is_prediction
from phasepanel.annotations.columns import given_column
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, quoted
from phasepanel.annotations.rows import TOTALS, WORKBOOK_SUFFIXES, Table, read_tables
from phasepanel.annotations.vocabulary import Vocabulary, identity
from phasepanel.errors import UserError
from phasepanel.runs.abstentions import ABSTENTIONS

_ITEM = "itemid"


@dataclass(frozen=True, slots=True)
class ItemAnswer:
    # A phase, or None where the model abstained.
    answer: str | None
    probability: float | None


def item_table(path: Path, options: ReadOptions, findings: Findings) -> Table | None:
    """The file as a table, if it is one with an `item_id` column. Otherwise None."""
    if not path.is_file() or path.suffix.lower() not in (
        ".csv",
        ".tsv",
        ".txt",
        *WORKBOOK_SUFFIXES,
    ):
        return None
    tables = read_tables(
        path,
        findings,
        is_header=lambda cells: _ITEM in map(label_key, cells),
        encoding=options.encoding,
        separator=options.separator,
    )
    return next((table for table in tables if table.header), None)


def read_item_answers(
    table: Table,
    *,
    item_ids: Collection[str],
    vocabulary: Vocabulary,
    label_names: dict[str, str],
    label_column: str | None,
    findings: Findings,
) -> dict[str, ItemAnswer]:
    """The answer for each item that the table mentions, keyed by the item's public id."""
    header = table.header or []
    keys = [label_key(cell) for cell in header]
    # Never `phase`: in the items table, which most people start from, that is the right answer.
    columns = [index for index, name in enumerate(header) if is_prediction(name)]
    if label_column:
        columns = [given_column(header, label_column, "label_column")]
    if len(columns) != 1:
        raise UserError(
            f"{table.path}: exactly one column must hold the model's answer. Call it `answer`, "
            f"or name it with {option('label_column')}."
        )
    answers: dict[str, ItemAnswer] = {}
    is_blank = True
    for number, cells in table.rows:
        row = dict(zip(keys, cells, strict=True))
        item, label = row[_ITEM], cells[columns[0]]
        if not label and (not item or item.lower() in TOTALS):
            continue
        is_blank = is_blank and not label
        try:
            if item not in item_ids:
                raise ValueError(f"the study has no item {quoted(item)}. Export `items` again.")
            phase = _phase(label_names.get(identity(label), label), vocabulary)
            answer = ItemAnswer(phase, _probability(row.get("probability", "")) if phase else None)
            if answers.setdefault(item, answer) != answer:
                raise ValueError("this item has another answer above. Import one model at a time.")
        except ValueError as error:
            findings.problems.append(at(table.path, number, str(error)))
            if len(findings.problems) >= MAX_PROBLEMS_PER_FILE:
                break
    if answers and is_blank:  # More likely a table that was never filled in than a silent model.
        findings.problems.append(
            f"{table.path}: every answer is blank. Fill in the model's answers."
        )
    findings.say_read(str(table.path), "one row per item")
    return answers


def _phase(label: str, vocabulary: Vocabulary) -> str | None:
    """The phase that the label names, or None for an abstention."""
    phase = vocabulary.phases.get(identity(label))
    if phase is None and identity(label) not in ABSTENTIONS:
        raise ValueError(
            f"{quoted(label)} is no phase of this study. Make it a phase's alias in the study "
            f"file, or give ids their names with {option('label_names')}. For no answer, write "
            "`cannot tell`."
        )
    return phase


def _probability(text: str) -> float | None:
    if not text:
        return None
    text = unicodedata.normalize("NFKC", text)
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ValueError(f"the probability {quoted(text)} is not a number from 0 to 1.")
    return value
