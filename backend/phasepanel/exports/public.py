"""The form of a study's tables that is fit to deposit."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from phasepanel.analysis.trials import Kind
from phasepanel.exports.participants import PARTICIPANT_COLUMNS
from phasepanel.exports.table import Cell, Table

SMALLEST_PROFILE = 5
POOLED = "(pooled)"

Records = Iterable[dict[str, Cell]]


def public_tables(tables: Mapping[str, Table]) -> dict[str, Table]:
    """Drop private columns, recode people and procedures, and pool rare profiles."""
    records: dict[str, Records] = {name: _records(table) for name, table in tables.items()}
    people = records["participants"] = list(records["participants"])
    procedures = records["procedures"] = list(records["procedures"])
    profile = tables["participants"].columns[len(PARTICIPANT_COLUMNS) :]
    keys = ["group", *(column.name for column in profile if not column.private)]
    _pool([person for person in people if person["group"] is not None], keys)
    groups = {person["participant_id"]: person["group"] for person in people}
    records["responses"] = (
        response | {"group": groups.get(response["participant_id"])}
        for response in records["responses"]
    )
    codes = {
        "participant_id": _codes(people, "participant_id", "reader"),
        "procedure": _codes(procedures, "procedure", "procedure"),
    }
    records["trials"] = _trials(records["trials"], groups, codes["participant_id"])
    public = {}
    for name, table in tables.items():
        columns = [column for column in table.columns if not column.private]
        public[name] = Table(columns, _recoded(records[name], [c.name for c in columns], codes))
    return public


def _trials(trials: Records, groups: Mapping[Cell, Cell], codes: Mapping[Cell, str]) -> Records:
    """People under their codes, and sorted by them within each condition. Runs keep their names."""
    for _, rows in groupby(trials, itemgetter("kind", "condition")):
        recoded = (
            row | {"reader": codes[row["reader"]], "group": groups[row["reader"]]}
            if row["kind"] == Kind.PERSON
            else row
            for row in rows
        )
        yield from sorted(recoded, key=itemgetter("reader"))


def _records(table: Table) -> Records:
    names = table.names
    return (dict(zip(names, row, strict=True)) for row in table.rows)


def _codes(records: Records, key: str, prefix: str) -> dict[Cell, str]:
    """A code for each value, drawn without a seed so that nobody can work them out again."""
    values = [record[key] for record in records]
    secrets.SystemRandom().shuffle(values)
    return {value: f"{prefix}{number:04}" for number, value in enumerate(values, 1)}


def _recoded(
    records: Records, names: Sequence[str], codes: Mapping[str, Mapping[Cell, str]]
) -> Iterator[Sequence[Cell]]:
    """The rows with their codes, sorted by them: the stored order would tell who came when."""
    keys = [key for key in codes if key in names]
    values = itemgetter(*names)
    rows = [
        values(record | {key: codes[key].get(record[key]) for key in keys}) for record in records
    ]
    if keys and "reader" not in names:  # Trials come sorted, and must keep their conditions' order.
        first = names.index(keys[0])
        rows.sort(key=lambda row: row[first] or "")
    yield from rows


def _pool(people: list[dict[str, Cell]], keys: Sequence[str]) -> None:
    """Replace rare answers, key by key, so that no set of like profiles is too small to hide in."""
    if not keys:
        return
    by_answer = defaultdict(list)
    for person in people:
        by_answer[person[keys[0]]].append(person)
    sets = sorted(by_answer.values(), key=len, reverse=True)
    pooled: list[dict[str, Cell]] = []
    # A lone rare answer could be told by elimination, so it takes the next smallest with it.
    while sets and (len(sets[-1]) < SMALLEST_PROFILE or 0 < len(pooled) < SMALLEST_PROFILE):
        pooled += sets.pop()
    for person in pooled:
        person[keys[0]] = POOLED
    for members in (*sets, pooled):
        _pool(members, keys[1:])
