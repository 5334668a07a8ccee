"""Columns that would go unread although they could change what a table means."""

from dataclasses import astuple

from phasepanel.annotations import column_names as names
from phasepanel.annotations.columns import Columns
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import quoted
from phasepanel.annotations.times import is_time
from phasepanel.errors import UserError

_STARTS, _STOPS = {"start", "begin", "onset"}, {"stop", "end", "offset"}


def refuse_unread_columns(
    header: list[str], columns: Columns, sample: list[list[str]], options: ReadOptions
) -> None:
    """Stop at an offset, a status or a second candidate for the predictions in the first rows."""
    labels = {row[columns.label] for row in sample} - {""}
    chosen = header[columns.label]
    is_guess = options.answers and not (options.answers.column or names.is_prediction(chosen))
    for index in sorted(set(range(len(header))) - set(astuple(columns))):
        name, cells = header[index], {row[index] for row in sample} - {""}
        shown = quoted(name or index + 1)
        if names.is_offset(name) and any(c in "123456789" for cell in cells for c in cell):
            raise UserError(
                f"column {shown} may shift the times, and its direction is unknown. Write the "
                "times as they are in the video, and remove that column."
            )
        words = set(map(label_key, cells))
        if words & _STARTS and words & _STOPS and (columns.end, columns.duration) == (None, None):
            raise UserError(
                f"column {shown} says that some rows start a phase and others stop one. Write "
                "one row per span, with its start and its end."
            )
        if options.answers and is_guess and names.may_hold_answers(name) and _alike(cells, labels):
            raise UserError(
                f"columns {quoted(chosen or columns.label + 1)} and {shown} could both hold the "
                f"predictions. Choose with {option(options.answers.option)}."
            )


def _alike(cells: set[str], labels: set[str]) -> bool:
    """Whether the cells could be labels too: words, or whole numbers that do not count rows."""
    is_numbering = len(cells) > 2 * len(labels) + 10
    return any(not is_time(cell) or (cell.isdecimal() and not is_numbering) for cell in cells)
