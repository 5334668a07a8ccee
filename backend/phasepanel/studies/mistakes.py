"""What is wrong with a study file or a request: where, and what to do about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from phasepanel.errors import Code, UserError
from phasepanel.studies.definition.base import Location, SettingError

_NUMBER, _WHOLE_NUMBER = "give a number, such as 2.5", "give a whole number, such as 10"
_SWITCH, _SECTION = "give true or false", "give a section of settings, not a single value"
# By the type of pydantic's error. The braces take values from its context.
_ADVICE = {
    "missing": "fill this in",
    "extra_forbidden": "no such setting; check its spelling and the section it stands under",
    "string_type": "give text",
    "string_too_short": "fill this in",
    "string_too_long": "shorten it to {max_length:,} characters",
    "too_short": "give at least {min_length:,}",
    "too_long": "give at most {max_length:,}",
    "greater_than": "give a number above {gt:,.12g}",
    "greater_than_equal": "give {ge:,.12g} or more",
    "less_than": "give a number below {lt:,.12g}",
    "less_than_equal": "give {le:,.12g} or less",
    "multiple_of": "give a multiple of {multiple_of}",
    "literal_error": "choose {expected}",
    "enum": "choose {expected}",
    "json_invalid": "send valid JSON",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), _WHOLE_NUMBER),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), _NUMBER),
    **dict.fromkeys(("bool_type", "bool_parsing"), _SWITCH),
    **dict.fromkeys(("list_type", "tuple_type"), "give a list"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), _SECTION),
}
# By how the pattern that a text must match begins.
_PATTERNS = {
    "^[a-z0-9]": "use small letters, digits and hyphens, 50 at most",
    "^[a-z]": "use small letters, digits and underscores, starting with a letter",
    "^(https": "give a whole address that starts with https://",
    "^[^": "remove the line break or control character",
}


@dataclass(frozen=True)
class Mistake:
    """`location` holds keys, and positions in lists that count from 0."""

    location: Location
    advice: str

    @classmethod
    def of(cls, error: Mapping[str, Any]) -> "Mistake":
        """The mistake behind one of pydantic's errors."""
        location, context = tuple(error["loc"]), error.get("ctx", {})
        if cause := context.get("error") if error["type"] == "value_error" else None:
            below = cause.location if isinstance(cause, SettingError) else ()
            return cls(location + below, str(cause))
        pattern = str(context.get("pattern"))
        by_pattern = (words for start, words in _PATTERNS.items() if pattern.startswith(start))
        advice = _ADVICE.get(error["type"], "").format_map(context)
        return cls(location, advice or next(by_pattern, error["msg"]))

    def __str__(self) -> str:
        """The mistake as a line that names its place by the keys, counting entries from 1."""
        where = ".".join(str(step + 1) if isinstance(step, int) else step for step in self.location)
        return f"{where}: {self.advice}" if where else self.advice


class MistakesError(UserError):
    """The message lists the mistakes by their keys. A form can name them by its own labels."""

    code = Code.INVALID

    def __init__(self, name: str, mistakes: Sequence[Mistake]) -> None:
        super().__init__("\n  ".join([f"{name} needs correcting:", *map(str, mistakes)]))
        self.mistakes = mistakes


def mistakes_of(errors: Sequence[Mapping[str, Any]]) -> list[Mistake]:
    """The mistakes behind pydantic's errors.

    It drops faulty entries from a list and then finds the list too short, which is left out here.
    """

    def has_faulty_entry(location: Sequence[object]) -> bool:
        return any(other["loc"][: len(location)] == location != other["loc"] for other in errors)

    return [
        Mistake.of(error)
        for error in errors
        if not (error["type"] == "too_short" and has_faulty_entry(error["loc"]))
    ]
