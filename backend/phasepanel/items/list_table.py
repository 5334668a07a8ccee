"""Reading a table of items: a procedure, a second, and a reference for any of the prompts."""

from collections.abc import Mapping
from pathlib import Path

from phasepanel.annotations.labels import label_key
from phasepanel.annotations.naming import Names, recording_name
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, quoted
from phasepanel.annotations.rows import TOTALS, Table, read_table
from phasepanel.errors import UserError
from phasepanel.items.cells import Place, Values, place_columns, whole_second
from phasepanel.items.listed import MOST_LISTED, Given, Limits

# How R, pandas and people write a missing value. An option of that name comes first.
_MISSING = ("", "na", "nan", "null")


class ListTable:
    """A table whose header has been read. What is wrong with it goes into `findings`."""

    def __init__(
        self, path: Path, values: Values, findings: Findings, *, encoding: str | None
    ) -> None:
        def is_header(cells: list[str]) -> bool:
            return place_columns(cells, values.prompts) is not None

        self._table = read_table(path, findings, is_header=is_header, encoding=encoding)
        self._values, self._findings = values, findings
        if (place := place_columns(self._table.header or [], values.prompts)) is None:
            raise UserError(
                f"{path}: it needs a header with one column named procedure and one named "
                "second, and may have a column of references for each prompt."
            )
        self._place, self._columns = place, _reference_columns(self._table, place, values, findings)

    def entries(self, limits: Mapping[str, Limits]) -> dict[tuple[str, int], tuple[int, Given]]:
        """The row and the references of each procedure and second. `limits` names procedures."""
        path, problems, names = self._table.path, self._findings.problems, Names(limits)
        found: dict[tuple[str, int], tuple[int, Given]] = {}
        for count, (row, cells) in enumerate(self._table.rows):
            if count == 2 * MOST_LISTED or len(found) > MOST_LISTED:
                raise UserError(f"{path}: a list holds at most {MOST_LISTED:,} items. List fewer.")
            if len(problems) >= MAX_PROBLEMS_PER_FILE:
                break
            written = cells[self._place.procedure]
            name = names.find(recording_name(written))
            if name is None and TOTALS.intersection(cell.lower() for cell in cells):
                continue
            try:
                if name is None:
                    raise UserError(_unknown_procedure(written, next(iter(limits))))
                second = whole_second(cells[self._place.second], seconds=limits[name].seconds)
                given = {key: self._reference(key, cells[i]) for i, key in self._columns.items()}
                first_row, first = found.setdefault((name, second), (row, given))
                if first != given:
                    raise UserError(
                        f"{name} at {second} s has other references in row {first_row}. Keep one."
                    )
            except UserError as error:
                problems.append(at(path, row, str(error)))
        if not (found or problems):
            problems.append(f"{path}: it lists no item. Add a row for each.")
        references = ", ".join(self._columns.values()) or "no prompt"
        self._findings.say_read(str(path), f"one row per item, with references for {references}")
        return found

    def _reference(self, key: str, text: str) -> str | None:
        is_missing = text.lower().replace("/", "").strip("#-.") in _MISSING
        if is_missing and self._values.find(key, text) is None:
            return None
        return self._values.stored(key, text)


def _unknown_procedure(written: str, example: str) -> str:
    if not written:
        return "the procedure is missing. Name it in every row."
    return (
        f"the study has no procedure {quoted(written)}. Import its recording first, or correct "
        f"the name: procedures are named like {quoted(example)}."
    )


def _reference_columns(
    table: Table, place: Place, values: Values, findings: Findings
) -> dict[int, str]:
    """The prompt's key for the position of each column of references."""
    columns: dict[int, str] = {}
    allowed = ", ".join(["procedure", "second", *values.prompts])
    for index, name in enumerate(table.header or []):
        # A column without a name holds row numbers or notes.
        if index in place or label_key(name) in ("", "unnamed0"):
            continue
        if (key := values.key_named(name)) and key not in columns.values():
            columns[index] = key
        elif len(findings.problems) < MAX_PROBLEMS_PER_FILE:
            message = (
                f"there are two columns for {key}. Keep one."
                if key
                else f"unknown column {quoted(name)}. Rename or remove it: choose from {allowed}."
            )
            findings.problems.append(at(table.path, table.header_row, message))
    return columns
