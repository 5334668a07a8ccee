"""A table of a model's answers, one row per item."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from phasepanel.annotations.label_names import read_label_names
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.naming import Names, recording_name, with_video_pattern
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions, Unit
from phasepanel.annotations.problems import MAX_PROBLEMS_PER_FILE, Findings, at, located, quoted
from phasepanel.annotations.rows import TOTALS, WORKBOOK_SUFFIXES, Table, read_tables
from phasepanel.annotations.vocabulary import identity
from phasepanel.errors import UserError
from phasepanel.items.cells import Place, Values, place_columns, whole_second
from phasepanel.items.models import Item, ItemStatus, Source
from phasepanel.runs.abstentions import ABSTENTIONS
from phasepanel.runs.answer_columns import AnswerColumns, answer_columns, names_own_prompt
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.prompts import PHASE

_ITEM = "itemid"
_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
_ROWS_TRIED = 200


class ItemAnswer(NamedTuple):
    # As it is stored, or None where the model abstained.
    answer: str | None
    probability: float | None


class ItemTables:
    """Reads tables of answers on one study's items, which are given by procedure's name."""

    def __init__(
        self,
        definition: Definition,
        items: Mapping[str, Sequence[Item]],
        seconds: Mapping[str, int],
        options: ReadOptions,
        findings: Findings,
    ) -> None:
        self._definition, self._options, self._findings = definition, options, findings
        self._values, self._names, self._seconds = Values(definition), Names(seconds), seconds
        self._by_id = {item.public_id: item for own in items.values() for item in own}
        self._by_place = {
            (name, item.second): item
            for name, own in items.items()
            for item in own
            if item.status == ItemStatus.ACTIVE
        }

    def table_in(self, path: Path) -> Table | None:
        """The file as a table by item. None if it is something else, such as one by second."""
        if not path.is_file() or path.suffix.lower() not in _SUFFIXES:
            return None
        tables = read_tables(
            path,
            self._findings,
            is_header=lambda row: self._item_columns(row) is not None,
            encoding=self._options.encoding,
            separator=self._options.separator,
        )
        table = next((table for table in tables if table.header), tables[0])
        header = table.header or []
        if not isinstance(place := self._item_columns(header), Place):
            return None if place is None else table
        if self._options.unit not in (None, Unit.SECONDS) or self._options.fps:
            return None
        if names_own_prompt(header, self._definition) or not self._definition.design.ask_phase:
            return table
        # Phases by procedure and second are a timeline, unless those are the items' own seconds.
        first = list(islice(table.rows, _ROWS_TRIED))
        hits = sum(self._names_an_item(place, cells) for _, cells in first)
        is_by_item = hits > len(first) / 2
        return replace(table, rows=chain(first, table.rows)) if is_by_item else None

    def answers(self, table: Table) -> dict[Item, dict[str, ItemAnswer]]:
        """For each item in use that the table mentions, its answers under the prompts' keys."""
        header, findings = table.header or [], self._findings
        with located(table.path):
            columns = answer_columns(
                header, self._definition, label_column=self._options.label_column
            )
        label_names, place = read_label_names(self._options, findings), self._item_columns(header)
        assert place is not None
        answers: dict[Item, dict[str, ItemAnswer]] = {}
        filled: set[str] = set()
        strays = []
        for number, cells in table.rows:
            if TOTALS.intersection(cell.lower() for cell in cells[:2]) and not (
                self._names_an_item(place, cells)
            ):
                continue
            given = {key for key, column in columns.items() if cells[column.answer]}
            try:
                if (item := self._item_in(place, cells, is_answered=bool(given))) is None:
                    strays += [number] * bool(given)
                    continue
                own = {key: self._answer(key, cells, c, label_names) for key, c in columns.items()}
                if answers.setdefault(item, own) != own:
                    raise UserError(
                        "this item has another answer above. Import one model at a time."
                    )
                filled |= given
            except UserError as error:
                findings.problems.append(at(table.path, number, str(error)))
                if len(findings.problems) >= MAX_PROBLEMS_PER_FILE:
                    break
        if strays:
            rows = ", ".join(map(str, strays[:10])) + ", ..." * (len(strays) > 10)
            findings.warnings.append(f"Left out, since they name no item in use: rows {rows}.")
        if answers and not findings.problems:
            findings.problems += [
                f"{table.path}: {doubt}"
                for key, column in columns.items()
                if (doubt := _doubt(key, header, column, answers, is_filled=key in filled))
            ]
        named = (f"{key} from {quoted(header[column.answer])}" for key, column in columns.items())
        findings.say_read(str(table.path), f"one row per item; {', '.join(named)}")
        return {item: own for item, own in answers.items() if item.status == ItemStatus.ACTIVE}

    def _item_columns(self, header: list[str]) -> int | Place | None:
        """The position of the items' ids, or else those of their procedures and seconds."""
        keys = [*map(label_key, header)]
        return keys.index(_ITEM) if _ITEM in keys else place_columns(header, self._values.prompts)

    def _item_in(self, place: int | Place, cells: list[str], *, is_answered: bool) -> Item | None:
        """The row's item. None for a row without one, or at a second that is no item."""
        if isinstance(place, int):
            written = cells[place]
            if written not in self._by_id and (written or is_answered):
                raise UserError(f"the study has no item {quoted(written)}. Export `items` again.")
            return self._by_id.get(written)
        written, pattern = recording_name(cells[place.procedure]), self._options.video_pattern
        name = self._names.find(with_video_pattern(written, pattern) if pattern else written)
        if name is None:
            return None
        second = whole_second(cells[place.second], seconds=self._seconds[name])
        return self._by_place.get((name, second))

    def _names_an_item(self, place: int | Place, cells: list[str]) -> bool:
        try:
            return self._item_in(place, cells, is_answered=False) is not None
        except UserError:
            return False

    def _answer(
        self, key: str, cells: list[str], column: AnswerColumns, label_names: Mapping[str, str]
    ) -> ItemAnswer:
        label = cells[column.answer]
        label = label_names.get(identity(label), label) if key == PHASE else label
        if self._values.find(key, label) is None and identity(label) in ABSTENTIONS:
            return ItemAnswer(None, None)
        try:
            answer = self._values.stored(key, label)
        except UserError as error:
            ids = f" Give ids their names with {option('label_names')}." * (key == PHASE)
            raise UserError(f"{error}{ids} For no answer, write `cannot tell`.") from None
        has_probability = column.probability is not None and cells[column.probability]
        return ItemAnswer(answer, _probability(has_probability) if has_probability else None)


def _doubt(
    key: str,
    header: list[str],
    column: AnswerColumns,
    answers: Mapping[Item, Mapping[str, ItemAnswer]],
    *,
    is_filled: bool,
) -> str | None:
    """Why a column is unlikely to be a model's: it was never filled in, or it is the reference."""
    name = quoted(header[column.answer])
    if not is_filled:
        return f"every answer is blank in {name}. Fill in the model's answers."
    agrees = [
        reference.value == own[key].answer
        for item, own in answers.items()
        for reference in item.references
        if (reference.prompt, reference.source) == (key, Source.ANNOTATION)
    ]
    if column.is_bare and agrees and all(agrees):
        return (
            f"the column {name} equals the items' references, so it may be a copy of them. If "
            f"these are the model's answers, call it `{key}_answer`."
        )
    return None


def _probability(text: str) -> float:
    text = unicodedata.normalize("NFKC", text)
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise UserError(f"the probability {quoted(text)} is not a number from 0 to 1.")
    return value
