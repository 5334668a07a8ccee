"""The cells of a table by item as people type them: a procedure, a second, a prompt's value."""

import math
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from phasepanel.annotations.column_names import header_unit, time_columns, video_columns
from phasepanel.annotations.labels import label_key
from phasepanel.annotations.options import Decimal, Unit
from phasepanel.annotations.problems import quoted
from phasepanel.annotations.times import clock_seconds, parse_number
from phasepanel.annotations.vocabulary import identity
from phasepanel.errors import UserError
from phasepanel.procedures.timelines import vocabulary_of
from phasepanel.studies.definition.document import Definition
from phasepanel.studies.prompts import NO, PHASE, YES, Choice, Points, Prompt, Scale, YesNo

# In English, as spreadsheets write booleans, and in the other languages that PhasePanel brings.
_YES = "yes y true 1 ja j wahr waar oui vrai si sí sì vero verdadero はい ✓ ✔"
_NO = "no n false 0 nein falsch nee onwaar non faux falso いいえ ✗ ✘"
_YES_NO = dict.fromkeys(_YES.split(), YES) | dict.fromkeys(_NO.split(), NO)


class Place(NamedTuple):
    """The positions of the two columns that say which item a row is about."""

    procedure: int
    second: int


def place_columns(header: list[str], prompts: Collection[str]) -> Place | None:
    """None unless one column names the procedure and one the second. A prompt's is neither."""
    taken = set(map(label_key, prompts))
    free = ["" if label_key(name) in taken else name for name in header[:200]]
    procedures = video_columns(free)
    times = time_columns(free, ("time",), Unit.SECONDS)
    times = [index for index in times if header_unit(free[index]) in (None, Unit.SECONDS)]
    return Place(procedures[0], times[0]) if len(procedures) == len(times) == 1 else None


def whole_second(text: str, *, seconds: float = math.inf) -> int:
    """The second that `750` or `12:30` stands for, in a recording of so many seconds.

    `1,200` and `1.200` are read in the one way that gives a whole second of the recording.
    """
    if not text:
        raise UserError("the second is missing. Write it as 750 or 12:30.")
    clock = clock_seconds(text)
    readings = {parse_number(text, decimal=m) for m in Decimal} if clock is None else {clock}
    whole = sorted(int(reading) for reading in readings if reading.is_integer())
    if not whole:
        raise UserError(f"{quoted(text)} is not a whole second. Write one such as 750 or 12:30.")
    if len(whole) > 1 and whole[1] < seconds:
        raise UserError(f"{quoted(text)} could be {whole[0]} or {whole[1]} s. Write one of those.")
    return whole[0]


class Values:
    """Turns what a table says for one of a study's prompts into the text that is stored."""

    def __init__(self, definition: Definition) -> None:
        phase = [definition.phase_prompt] if definition.phases else []
        own = [each.prompt for each in definition.prompts]
        # The prompts that can have a reference or a model's answer, by their keys.
        self.prompts: dict[str, Prompt] = {prompt.key: prompt for prompt in (*phase, *own)}
        self._spellings = {
            prompt.key: _YES_NO if isinstance(prompt, YesNo) else _by_identity(prompt.options)
            for prompt in own
            if isinstance(prompt, Choice)
        } | {PHASE: dict(vocabulary_of(definition).phases)}

    def key_named(self, name: str) -> str | None:
        """The key of the prompt that a column of this name is about, whatever its case."""
        alike = [key for key in self.prompts if label_key(key) == label_key(name)]
        return name if name in alike else alike[0] if len(alike) == 1 else None

    def find(self, key: str, text: str) -> str | None:
        """The stored form. None if the study has no such prompt, or the prompt no such value."""
        match self.prompts.get(key):
            case Choice(options=options):
                return text if text in options else self._spellings[key].get(identity(text))
            case Scale(lowest=lowest, highest=highest):
                plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
                # A comma before three digits would group thousands.
                with suppress(ValueError):
                    number = float(re.sub(r",(?=\d{1,2}$)", ".", plain))
                    if number.is_integer() and lowest <= number <= highest:
                        return str(int(number))
            case Points() as points:
                with suppress(ValueError, UserError):
                    return points.stored([list(point) for point in points.places(text)])
        return None

    def stored(self, key: str, text: str) -> str:
        """The stored form, or an error that says what the prompt takes."""
        if (value := self.find(key, text)) is not None:
            return value
        if key == PHASE:
            raise UserError(
                f"{quoted(text)} is no phase of this study. Correct it, or make it a phase's "
                "alias in the study file."
            )
        match self.prompts[key]:
            case Choice(options=options):
                wanted = f"{', '.join(options[:-1])} or {options[-1]}"
            case Scale(lowest=lowest, highest=highest):
                wanted = f"a whole number from {lowest} to {highest}"
            case Points(most=most):
                wanted = f"up to {most} points in fractions of the picture, as in 0.4,0.5 0.7,0.2"
        raise UserError(f"{quoted(text)} is no option of {key}. Write {wanted}.")


def _by_identity(options: Collection[str]) -> dict[str, str]:
    return {identity(option): option for option in options}
