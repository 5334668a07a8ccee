"""A file that gives numeric ids, or any codes, their names."""

from pathlib import Path

from phasepanel.annotations.json_values import as_object, load_json
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings, at, quoted
from phasepanel.annotations.rows import read_table
from phasepanel.annotations.vocabulary import identity, is_number
from phasepanel.errors import UserError


def read_label_names(options: ReadOptions, findings: Findings) -> dict[str, str]:
    """The names in the options' file, if any, keyed by the `identity` of their ids.

    Ids are taken from the first column, unless the numbers stand in the second.
    """
    if (path := options.label_names) is None:
        return {}
    pairs = _pairs(path, findings, options.encoding)
    if not pairs:
        raise UserError(
            f"{path}: {option('label_names')} needs an id and a name in each row, "
            "such as '0,Preparation'."
        )
    if sum(is_number(name) - is_number(code) for _, code, name in pairs) > 0:
        pairs = [(row, name, code) for row, code, name in pairs]
    names: dict[str, str] = {}
    for row, code, name in pairs:
        if (first := names.setdefault(identity(code), name)) != name:
            message = f"id {quoted(code)} is both {quoted(first)} and {quoted(name)}. Keep one."
            raise UserError(at(path, row, message))
    return names


def _pairs(path: Path, findings: Findings, encoding: str | None) -> list[tuple[int, str, str]]:
    """Each row's number and its two values."""
    if path.suffix.lower() == ".json":
        pairs = as_object(load_json(path, findings, encoding=encoding)).items()
        return [(row, code, str(name)) for row, (code, name) in enumerate(pairs, start=1)]
    # A header is read as one more pair, which no annotation uses.
    table = read_table(path, findings, is_header=lambda _: False, encoding=encoding)
    rows = [(row, list(filter(None, cells))) for row, cells in table.rows]
    return [
        (row, cells[0], " ".join(cells[1:]) if table.is_spaced else cells[1])
        for row, cells in rows
        if len(cells) > 1 and (not table.is_spaced or is_number(cells[0]))
    ]
