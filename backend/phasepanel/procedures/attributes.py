"""Centre, surgeon, patient and other attributes of procedures, from a table."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from phasepanel.annotations.column_names import video_columns
from phasepanel.annotations.naming import Names, recording_name, with_video_pattern
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings, at, quoted
from phasepanel.annotations.rows import read_table
from phasepanel.annotations.vocabulary import tidy
from phasepanel.errors import UserError

Attributes = dict[str, str]
"""A procedure's attributes by key. An empty value clears a stored attribute."""

_MAX_COLUMNS = 100


def read_attributes(
    path: Path, procedures: Iterable[str], options: ReadOptions, findings: Findings
) -> dict[str, Attributes]:
    table = read_table(path, findings, is_header=_is_header, encoding=options.encoding)
    video_pattern = options.video_pattern
    if table.header is None:
        raise UserError(
            f"{path}: the table needs a header, with a column named procedure, video or case "
            "and one for each attribute."
        )
    column = video_columns(table.header)[0]
    keys = _keys(path, table.header, column)
    procedures = list(procedures)
    names = Names(procedures)
    found: dict[str, Attributes] = {}
    unmatched = []
    # Folds are grouped by these values, and `Dr A` beside `dr a` would split a surgeon.
    spellings: dict[tuple[str, str], str] = {}
    for row, cells in table.rows:
        written = recording_name(cells[column])
        name = names.find(with_video_pattern(written, video_pattern) if video_pattern else written)
        if name is None:
            unmatched.append(f"{quoted(written)} (row {row})")
            continue
        values = {key: tidy(cells[index]) for index, key in keys.items()}
        values = {key: spellings.setdefault((key, _folded(v)), v) for key, v in values.items()}
        if found.setdefault(name, values) != values:
            findings.problems.append(at(path, row, f"{name} has other values above. Keep one row."))
    findings.say_read(str(path), f"attributes {', '.join(keys.values())}")
    if not found:
        findings.problems.append(
            f"{path}: column {quoted(table.header[column])} names no procedure of the study. "
            f"Check it, or use {option('video_pattern')}."
        )
    elif missing := [name for name in procedures if name not in found]:
        findings.warnings.append(f"{path} has no row for {', '.join(missing)}.")
    if unmatched:
        findings.warnings.append(f"{path}: no procedure is called {', '.join(unmatched[:200])}.")
    return found


def merged(old: Attributes, new: Attributes) -> Attributes:
    return {key: value for key, value in (old | new).items() if value}


def _folded(value: str) -> str:
    return unicodedata.normalize("NFKC", value).casefold()


def _is_header(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and bool(video_columns(cells[: _MAX_COLUMNS + 1]))


def _keys(path: Path, header: list[str], column: int) -> dict[int, str]:
    """The attribute's key for each column but the procedure's: `Surgeon ID` gives `surgeon_id`."""
    words = (re.findall(r"[^\W_]+", tidy(name).casefold()) for name in header)
    keys = {
        index: "_".join(found) for index, found in enumerate(words) if found and index != column
    }
    if not 0 < len(keys) <= _MAX_COLUMNS or len(set(keys.values())) < len(keys):
        raise UserError(
            f"{path}: the table needs 1 to {_MAX_COLUMNS} attribute columns, each with a name of "
            "its own. Correct the header."
        )
    return keys
