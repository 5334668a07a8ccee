"""Columns that go unread although they could change what a table means."""

from typing import NamedTuple

from phasepanel.annotations import column_names as names
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.notation import Notation
from phasepanel.annotations.option_names import option, option_values
from phasepanel.annotations.options import AnswerColumn, Shape, Unit
from phasepanel.annotations.problems import quoted
from phasepanel.annotations.times import is_time
from phasepanel.errors import UserError

_STARTS, _STOPS = {"start", "begin", "onset", "on"}, {"stop", "end", "offset", "off"}
_VOID = {"deleted", "rejected", "invalid", "discarded"}


class Sample(NamedTuple):
    """A column, counted from 0, with the values in its first rows."""

    column: int
    name: str
    values: set[str]

    def __str__(self) -> str:
        return quoted(self.name or self.column + 1)

    @property
    def is_unknown(self) -> bool:
        """Whether its name does not tell what it holds."""
        is_label = names.is_prediction(self.name) or names.label_columns([self.name])
        return not (is_label or names.is_no_label(self.name))


def refuse_other_meanings(unread: list[Sample], notation: Notation, *, has_ends: bool) -> None:
    """Stop at an offset, at a status, and at a unit or a rate that puts the unit in doubt."""
    for one in unread:
        if names.is_offset(one.name) and set("".join(one.values)) & set("123456789"):
            raise UserError(
                f"column {one} may shift the times, and its direction is unknown. Write the "
                "times as they are in the video, and remove that column."
            )
        words = set(map(label_key, one.values))
        if words & _STARTS and words & _STOPS and not has_ends:
            raise UserError(
                f"column {one} says that some rows start a phase and others stop one. Write "
                "one row per span, with its start and its end."
            )
        if words & _VOID or (names.is_status(one.name) and len(words) > 1):
            raise UserError(
                f"column {one} may say that some rows do not count. Remove those rows, and then "
                "that column."
            )
        units = set(map(names.header_unit, one.values)) if names.states_unit(one.name) else set()
        if names.is_rate(one.name) and any(map(is_time, one.values)):
            units = {Unit.FRAMES}
        if notation.is_assumed and (others := sorted(filter(None, units - {notation.unit}))):
            raise UserError(
                f"column {one} suggests that the times are {others[0]}. Give "
                f"{option_values(unit=others[0])} if so, or {option_values(unit=notation.unit)}."
            )


def refuse_possible_ends(unread: list[Sample]) -> None:
    """Before rows are run on to the next, stop at times under an unknown name."""
    for one in unread:
        if one.is_unknown and len(one.values) > 1 and all(map(is_time, one.values)):
            raise UserError(
                f"column {one} may say how long each phase lasts. If so, call it `end` or "
                "`duration`. If each phase lasts until the next row, give "
                f"{option_values(shape=Shape.CHANGES)}."
            )


def refuse_doubtful_answers(unread: list[Sample], labels: Sample, answers: AnswerColumn) -> None:
    """Stop where no name and no option marks `labels` as the model's, and they may be the truth."""
    if answers.column or names.is_prediction(labels.name):
        return
    for one in unread:
        # Labels are words, or whole numbers that do not count the rows.
        is_numbering = len(one.values) > 2 * len(labels.values) + 10
        is_alike = any(not is_time(v) or (v.isdecimal() and not is_numbering) for v in one.values)
        if is_alike and not names.is_no_label(one.name):
            raise UserError(
                f"columns {labels} and {one} could both hold the predictions. Choose with "
                f"{option(answers.option)}."
            )
    if names.is_truth(labels.name):
        raise UserError(
            f"by its name, column {labels} holds true labels. Name the column of predictions "
            f"with {option(answers.option)}."
        )
