"""What is contradictory, or doubtful, in a table of trials whose rows can each be read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from phasepanel.annotations.problems import quoted
from phasepanel.stats.grouping import grouped
from phasepanel.stats.plain import PlainTrial


class TableRow(NamedTuple):
    number: int
    trial: PlainTrial
    # Each column whose cell reads like a blank or an abstention, such as N/A, with that text.
    lacking: tuple[tuple[str, str], ...]
    is_scored: bool


def conflicts(rows: list[TableRow], *, ordinal: bool) -> Iterator[tuple[int, str]]:
    """Each row that contradicts another, with what is wrong."""
    answered: dict[tuple[object, ...], int] = {}
    items: dict[tuple[object, ...], TableRow] = {}
    readers: dict[str, TableRow] = {}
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
            advice = "Give the same one on each of its rows."
            yield row.number, f"the item has another reference in row {first.number}. {advice}"
        if (first := readers.setdefault(t.reader, row)).trial.is_model != t.is_model:
            yield row.number, f"{quoted(t.reader)} is of another kind in row {first.number}."
    yield from _gaps(rows)
    for own in grouped(rows, lambda row: row.trial.prompt).values():
        yield from _mismatches(own, ordinal=ordinal)
    values = (value for row in rows for value in (row.trial.answer, row.trial.reference))
    if ordinal and not any(isinstance(value, float) for value in values):
        yield rows[0].number, "--ordinal needs answers that are numbers, and has none."


def _mismatches(rows: list[TableRow], *, ordinal: bool) -> Iterator[tuple[int, str]]:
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


def _gaps(rows: list[TableRow]) -> Iterator[tuple[int, str]]:
    """People's rows that lack what others have, as when a spreadsheet's cells were merged."""
    people = [row for row in rows if not row.trial.is_model]
    for column in ("condition", "prompt", "round"):
        blank = [row.number for row in people if getattr(row.trial, column) is None]
        if len(blank) < len(people):
            for number in blank:
                yield number, f"the {column} is blank. Fill it in on all people's rows, or on none."


def doubts(trials: Sequence[PlainTrial]) -> Iterator[str]:
    """What is allowed, but is more often a slip in the table than meant."""
    asked = {(t.key, t.prompt, c) for t in trials if not t.is_model for c in (t.condition, None)}
    references = {t.reference for t in trials} - {None}
    for reader, own in grouped(trials, lambda t: t.reader).items():
        if (
            asked
            and own[0].is_model
            and not any((t.key, t.prompt, t.condition) in asked for t in own)
        ):
            yield (
                f"the model {quoted(reader)} is compared with nobody: no person has a row with the "
                "same item, procedure, prompt and condition."
            )
        answers = {t.answer for t in own if t.reference is not None}
        if answers and answers.isdisjoint(references):
            yield f"no answer of {quoted(reader)} is among the references, so all count as wrong."
