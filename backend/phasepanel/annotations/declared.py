"""Options that are declared once, as a dataclass's fields, for the commands, the API and forms.

`phasepanel --help` imports this, so it needs nothing but the standard library.
"""

from dataclasses import MISSING, dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin


class About(NamedTuple):
    """What people read about an option: its label in a form, and its help everywhere."""

    label: str
    help: str


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    kind: type
    """The type of a value that is given: `Unit` for a field of `Unit | None`."""
    default: Any
    label: str
    help: str

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    @property
    def choices(self) -> list[str]:
        return list(self.kind) if issubclass(self.kind, StrEnum) else []

    @property
    def control(self) -> str:
        """How a form asks for the option: choice, checkbox, number, file or text."""
        controls: dict[type, str] = {bool: "checkbox", int: "number", Path: "file"}
        return "choice" if self.choices else controls.get(self.kind, "text")


def declared_options(holder: type) -> dict[str, Option]:
    """The dataclass's fields that are `Annotated` with an `About`, by name and in their order."""
    options = {}
    for field in fields(holder):
        if get_origin(field.type) is Annotated:
            kind, about = get_args(field.type)
            given = (get_args(kind) or (kind,))[0]
            options[field.name] = Option(field.name, given, field.default, about.label, about.help)
    return options
