"""Reading a table of trials, whether a study exported it or someone collected it elsewhere."""

import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from phasepanel.annotations.labels import label_key
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, quoted
from phasepanel.annotations.rows import Table, read_table
from phasepanel.annotations.vocabulary import identity
from phasepanel.errors import UserError
from phasepanel.stats.grouping import grouped
from phasepanel.stats.plain import PlainTrial, Value

NEEDED = ("reader", "item", "answer", "reference")
OPTIONAL = ("kind", "group", "procedure", "condition", "prompt", "round", "analysed", "suggestion")
# An export's other columns, which `compare` works out again or has no use for.
IGNORED = ("score", "confidence", "responsems", "probability", "")
SPELLINGS = {"analyzed": "analysed", "itemid": "item", "readerid": "reader", "case": "procedure"}
KINDS = {"person": False, "model": True}
FLAGS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)
# How programs and people write that a value is lacking.
BLANKS = {"", "na", "nan", "null"}
ABSTENTIONS = {"cannottell", "icannottell", "abstain"}
# Points on a picture as an export writes them. They are neither right, wrong nor alike.
POINTS = re.compile(r"[01]\.\d{3},[01]\.\d{3}( [01]\.\d{3},[01]\.\d{3})*")


class _Row(NamedTuple):
    number: int
    trial: PlainTrial


def read_trial_table(
    path: Path, findings: Findings, *, ordinal: bool, encoding: str | None
) -> list[PlainTrial]:
    """The table's analysed rows, without points on a picture. Its problems are raised together."""
    table = read_table(
        path,
        findings,
        is_header=lambda cells: len({*_names(cells)} & {*NEEDED}) > 1,
        encoding=encoding,
    )
    rows = list(_rows(table, _columns(table, findings), findings))
    findings.raise_problems()
    if not rows:
        raise UserError(f"{path}: the table has no row to analyse.")
    for number, message in _conflicts(rows, ordinal=ordinal):
        findings.problems.append(at(path, number, message))
        if len(findings.problems) == MAX_PROBLEMS_PER_FILE:
            break
    findings.raise_problems()
    return [row.trial for row in rows]


def _names(header: list[str]) -> list[str]:
    return [SPELLINGS.get(key, key) for key in map(label_key, header)]


def _columns(table: Table, findings: Findings) -> dict[str, int]:
    header = table.header or []
    names = _names(header)
    if missing := [name for name in NEEDED if name not in names]:
        raise UserError(
            f"{table.path}: there is no column {' and no '.join(map(repr, missing))}. The table "
            f"needs a header with {', '.join(NEEDED)}, and a row for each answer."
        )
    if twice := [name for name in (*NEEDED, *OPTIONAL) if names.count(name) > 1]:
        raise UserError(f"{table.path}: two columns are the {twice[0]!r}. Rename or remove one.")
    known = (*NEEDED, *OPTIONAL, *IGNORED)
    if unused := [cell for cell, name in zip(header, names, strict=True) if name not in known]:
        findings.warnings.append(f"{table.path}: not used: {', '.join(map(quoted, unused))}.")
    return {name: names.index(name) for name in (*NEEDED, *OPTIONAL) if name in names}


def _rows(table: Table, columns: dict[str, int], findings: Findings) -> Iterator[_Row]:
    value, spellings = cache(_value), dict[tuple[str, str], str]()

    @cache
    def name(column: str, text: str) -> str:
        """Names that differ only in case or spacing are one, spelled as it first stands."""
        return spellings.setdefault((column, " ".join(text.casefold().split())), text)

    for number, cells in table.rows:
        row = {column: cells[index] for column, index in columns.items()}
        try:
            if not _choice(row, "analysed", FLAGS, value, default=True):
                continue
            if POINTS.fullmatch(row["answer"]):
                continue
            for column in ("reader", "item", "procedure"):
                if row.get(column) == "":
                    raise ValueError(f"the {column} is blank. Fill it in on every row.")
            is_model = _choice(row, "kind", KINDS, value, default=False)
        except ValueError as error:
            findings.problems.append(at(table.path, number, str(error)))
            if len(findings.problems) == MAX_PROBLEMS_PER_FILE:
                return
            continue
        group, condition, prompt, round = (
            None if value(row.get(column, "")) is None else name(column, row[column])
            for column in ("group", "condition", "prompt", "round")
        )
        answer = value(row["answer"])
        trial = PlainTrial(
            reader=name("reader", row["reader"]),
            is_model=is_model,
            group=group,
            # Ids keep their case, since random ones may differ in nothing else.
            procedure=row.get("procedure", row["item"]),
            item=row["item"],
            condition=condition,
            prompt=prompt,
            round=round,
            answer=None if answer in ABSTENTIONS else answer,
            reference=value(row["reference"]),
            suggestion=value(row.get("suggestion", "")),
        )
        yield _Row(number, trial)


def _choice(
    row: dict[str, str],
    column: str,
    choices: dict[str, bool],
    value: Callable[[str], Value | None],
    *,
    default: bool,
) -> bool:
    if column not in row:
        return default
    found = value(row[column])
    key = f"{found:g}" if isinstance(found, float) else found or ""
    if key not in choices:
        raise ValueError(f"{column} is {quoted(row[column])}. Write one of: {', '.join(choices)}.")
    return choices[key]


def _value(text: str) -> Value | None:
    """A cell as it is compared: 3, 3.0 and 3,0 are one number, and a label's case is no matter."""
    text = text.removeprefix("'")  # An export's guard against formulas.
    if label_key(text) in BLANKS and text not in ("+", "-"):
        return None
    try:
        number = float(text.replace(",", ".").replace("−", "-").replace("_", " "))
    except ValueError:
        # Grades such as 2+ and 2- differ in their sign alone.
        return identity(text) + text[len(text.rstrip("+-")) :]
    return number if math.isfinite(number) else text


def _conflicts(rows: list[_Row], *, ordinal: bool) -> Iterator[tuple[int, str]]:
    """Each row that contradicts another, with what is wrong."""
    answered: dict[tuple[object, ...], int] = {}
    items: dict[tuple[object, ...], _Row] = {}
    readers: dict[str, _Row] = {}
    for row in rows:
        t = row.trial
        earlier = answered.setdefault((t.reader, t.key, t.condition, t.prompt, t.round), row.number)
        if earlier != row.number:
            yield (
                row.number,
                (
                    f"{quoted(t.reader)} also answers this item in row {earlier}. Remove one, or "
                    "tell them apart by `procedure`, `condition`, `prompt` or `round`."
                ),
            )
        if (first := items.setdefault((t.key, t.prompt), row)).trial.reference != t.reference:
            yield row.number, f"the item has another reference in row {first.number}."
        if (first := readers.setdefault(t.reader, row)).trial.is_model != t.is_model:
            yield row.number, f"{quoted(t.reader)} is of another kind in row {first.number}."
    for own in grouped(rows, lambda row: row.trial.prompt).values():
        yield from _mismatches(own, ordinal=ordinal)
    values = (value for row in rows for value in (row.trial.answer, row.trial.reference))
    if ordinal and not any(isinstance(value, float) for value in values):
        yield rows[0].number, "--ordinal needs answers that are numbers, and has none."


def _mismatches(rows: list[_Row], *, ordinal: bool) -> Iterator[tuple[int, str]]:
    """The rows of one prompt whose answers are written in other terms than the references."""
    references = {row.trial.reference for row in rows} - {None}
    kinds = {type(reference) for reference in references}
    answered = (row for row in rows if row.trial.answer is not None)
    for reader, own in grouped(answered, lambda row: row.trial.reader).items():
        if kinds and kinds.isdisjoint(type(row.trial.answer) for row in own):
            yield (
                own[0].number,
                (
                    f"of {quoted(reader)}'s answers and the references, one side is numbers and "
                    "the other words. Write both in the same way."
                ),
            )
    values = [(row.number, v) for row in rows for v in (row.trial.answer, row.trial.reference)]
    if ordinal and any(isinstance(value, float) for _, value in values):
        for number, value in values:
            if isinstance(value, str):
                yield number, f"{quoted(value)} is no number, which --ordinal needs."
