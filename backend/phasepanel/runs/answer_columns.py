"""Which columns of a table by item hold a model's answers, and which their probabilities.

Most people start from the exported items or from their own list, where a column that is named
after a prompt holds the right answers. So such a column is taken only with care.
"""

from typing import NamedTuple

from phasepanel.annotations.column_names import is_prediction
from phasepanel.annotations.columns import given_column
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.option_names import option
from phasepanel.errors import UserError
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.prompts import PHASE

_ANSWER = ("answer", "prediction", "predicted", "pred")
_PROBABILITY = ("probability", "prob")
# Columns by which an export of the items is known.
_EXPORTED = {"stillpath", "snippetpath", "correctedphase", "status"}


class AnswerColumns(NamedTuple):
    """The positions of one prompt's columns. `is_bare` if only its key heads the answers."""

    answer: int
    probability: int | None
    is_bare: bool = False


def names_own_prompt(header: list[str], definition: Definition) -> bool:
    """Whether a column is about one of the study's own prompts."""
    return any(_named(header, each.key, ("", *_ANSWER), definition) for each in definition.prompts)


def answer_columns(
    header: list[str], definition: Definition, *, label_column: str | None
) -> dict[str, AnswerColumns]:
    """The columns for each prompt that the table answers, under the prompt's key."""
    own = [each.key for each in definition.prompts]
    found = {key: _named(header, key, _ANSWER, definition) for key in own}
    taken = {i for key in own for i in _named(header, key, ("", *_ANSWER), definition)}
    plain = [i for i, name in enumerate(header) if is_prediction(name) and i not in taken]
    if label_column:
        plain = [given_column(header, label_column, "label_column")]
    # A column that is just called `answer` is about the phase, or else the only prompt.
    main = own[0] if len(own) == 1 and not definition.design.ask_phase else PHASE
    if plain and main == PHASE and not definition.phases:
        raise UserError(f"say which prompt {header[plain[0]]!r} answers, as in `{own[0]}_answer`.")
    found[main] = plain if label_column else [*found.get(main, []), *plain]
    is_bare = not any(found.values()) and not _EXPORTED.intersection(map(label_key, header))
    if is_bare:
        found = {key: _named(header, key, ("",), definition) for key in own}
    found = {key: columns for key, columns in found.items() if columns}
    if not found or any(len(columns) > 1 for columns in found.values()):
        names = ["answer"] * definition.design.ask_phase + [f"{key}_answer" for key in own]
        raise UserError(
            f"exactly one column must hold the model's answer{' to a prompt' * bool(own)}. Call it "
            f"`{'` or `'.join(names)}`, or name it with {option('label_column')}."
        )
    shared = [index for index, name in enumerate(header) if label_key(name) in _PROBABILITY]
    if shared and len(found) > 1 and main not in found:
        raise UserError(
            f"say which prompt the probability is for, as in `{next(iter(found))}_probability`."
        )

    def probability(key: str) -> int | None:
        unnamed = shared if key == main or len(found) == 1 else []
        return next(iter(_named(header, key, _PROBABILITY, definition) + unnamed), None)

    return {key: AnswerColumns(at, probability(key), is_bare) for key, (at,) in found.items()}


def _named(
    header: list[str], key: str, words: tuple[str, ...], definition: Definition
) -> list[int]:
    """The columns that join the key with one of the words, unless that is another prompt's key."""
    names = {label_key(name) for word in words for name in (key + word, word + key)}
    names -= {label_key(each.key) for each in definition.prompts if each.key != key}
    return [index for index, name in enumerate(header) if label_key(name) in names]
