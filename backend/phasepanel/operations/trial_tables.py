"""Reading a table of trials, whether a study exported it or someone collected it elsewhere."""

import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from phasepanel.annotations.labels import label_key
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, quoted
from phasepanel.annotations.rows import Table, read_table
from phasepanel.annotations.vocabulary import identity
from phasepanel.errors import UserError
from phasepanel.operations.trial_checks import TableRow, conflicts, doubts
from phasepanel.runs.abstentions import CANNOT_TELL
from phasepanel.stats.plain import ALONE, ASSISTED, PlainTrial, Value

NEEDED = ("reader", "item", "answer", "reference")
OPTIONAL = (
    "kind",
    "group",
    "procedure",
    "condition",
    "prompt",
    "round",
    "analysed",
    "suggestion",
    "score",
)
# An export's other columns, which `compare` has no use for.
IGNORED = ("confidence", "responsems", "probability", "")
SPELLINGS = {"analyzed": "analysed", "itemid": "item", "readerid": "reader", "case": "procedure"}
VALUES = ("answer", "reference", "suggestion")
KINDS = {"person": False, "model": True}
FLAGS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)
# How programs and people write that a value is lacking.
BLANKS = {"", "na", "nan", "null"}
NO_VALUE = {None, *CANNOT_TELL}
# Points on a picture as an export writes them. They are neither right, wrong nor alike.
POINTS = re.compile(r"[01]\.\d{3},[01]\.\d{3}( [01]\.\d{3},[01]\.\d{3})*")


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
    rows = _with_options(list(_rows(table, _columns(table, findings), findings)))
    findings.raise_problems()
    if not rows:
        raise UserError(f"{path}: the table has no row to analyse.")
    for number, message in conflicts(rows, ordinal=ordinal):
        findings.problems.append(at(path, number, message))
        if len(findings.problems) == MAX_PROBLEMS_PER_FILE:
            break
    findings.raise_problems()
    trials = [row.trial for row in rows]
    findings.warnings += (f"{path}: {doubt}" for doubt in doubts(trials))
    return trials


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


def _rows(table: Table, columns: dict[str, int], findings: Findings) -> Iterator[TableRow]:
    value, spellings = cache(_value), {("round", known): known for known in (ALONE, ASSISTED)}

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
            answer=None if answer in CANNOT_TELL else answer,
            reference=value(row["reference"]),
            suggestion=value(row.get("suggestion", "")),
        )
        lacking = tuple((c, row[c]) for c in VALUES if row.get(c) and value(row[c]) in NO_VALUE)
        yield TableRow(number, trial, lacking, row.get("score") in ("0", "1"))


def _with_options(rows: list[TableRow]) -> list[TableRow]:
    """A text such as N/A is an option, and no blank, if it is the reference of a scored row."""
    options = {t for row in rows if row.is_scored for c, t in row.lacking if c == "reference"}
    for index, row in enumerate(rows):
        found: dict[str, Any] = {column: text for column, text in row.lacking if text in options}
        if found:
            rows[index] = row._replace(trial=row.trial._replace(**found))
    return rows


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
        # Grades such as 2+ and 2-, and bands such as <5 and >5, differ in their signs alone.
        bounds = re.findall("[<>]=?", text.replace("≤", "<=").replace("≥", ">="))
        return "".join(bounds) + identity(text) + text[len(text.rstrip("+-")) :]
    return number if math.isfinite(number) else text
