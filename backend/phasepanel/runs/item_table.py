"""A table of a model's answers, one row per item."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, quoted
from phasepanel.annotations.rows import WORKBOOK_SUFFIXES, Table, read_table
from phasepanel.annotations.vocabulary import Vocabulary, identity
from phasepanel.errors import UserError

_ITEM = "itemid"
# Never `phase`: in the items table, which most people start from, that is the right answer.
_ANSWER = ("answer", "prediction", "predicted", "predictedphase", "pred")


@dataclass(frozen=True, slots=True)
class ItemAnswer:
    answer: str
    probability: float | None


def item_table(path: Path) -> Table | None:
    """The file as a table, if it is one with an `item_id` column. Otherwise None."""
    if not path.is_file() or path.suffix.lower() not in (
        ".csv",
        ".tsv",
        ".txt",
        *WORKBOOK_SUFFIXES,
    ):
        return None
    table = read_table(path, is_header=lambda cells: _ITEM in map(label_key, cells))
    return table if table.header else None


def read_item_answers(
    table: Table,
    *,
    item_ids: Collection[str],
    vocabulary: Vocabulary,
    label_names: dict[str, str],
    label_column: str | None,
    findings: Findings,
) -> dict[str, ItemAnswer]:
    """By the items' public ids. A row without an answer is left out."""
    keys = [label_key(cell) for cell in table.header or ()]
    wanted = (label_key(label_column),) if label_column else _ANSWER
    columns = [key for key in keys if key in wanted]
    if len(columns) != 1:
        raise UserError(
            f"{table.path}: exactly one column must hold the model's answer. Call it `answer`, "
            f"or name it with {option('label_column')}."
        )
    answers: dict[str, ItemAnswer] = {}
    for number, cells in table.rows:
        row = dict(zip(keys, cells, strict=True))
        item, label = row[_ITEM], row[columns[0]]
        if not label:
            continue
        try:
            if item not in item_ids:
                raise ValueError(f"the study has no item {quoted(item)}. Export `items` again.")
            phase = _phase(label_names.get(identity(label), label), vocabulary)
            answer = ItemAnswer(phase, _probability(row.get("probability", "")))
            if answers.setdefault(item, answer) != answer:
                raise ValueError("this item has another answer above. Import one model at a time.")
        except ValueError as error:
            findings.problems.append(at(table.path, number, str(error)))
            if len(findings.problems) >= MAX_PROBLEMS_PER_FILE:
                break
    findings.say_read(str(table.path), "one row per item")
    return answers


def _phase(label: str, vocabulary: Vocabulary) -> str:
    if identity(label) not in vocabulary.phases:
        raise ValueError(
            f"{quoted(label)} is no phase of this study. Make it a phase's alias in the study "
            f"file, or give ids their names with {option('label_names')}."
        )
    return vocabulary.phases[identity(label)]


def _probability(text: str) -> float | None:
    if not text:
        return None
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ValueError(f"the probability {quoted(text)} is not a number from 0 to 1.")
    return value
