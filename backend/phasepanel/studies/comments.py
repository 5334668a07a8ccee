"""The comments of a preset's study file, made from the settings' own descriptions."""

import textwrap
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from phasepanel.studies.definition.base import Section
from phasepanel.studies.definition.document import Definition

_LINE_WIDTH = 100


def setting_comment(path: str) -> str:
    """The TOML comment for a setting or section, such as `sampling.items`.

    The entries of a list share one comment, so that of a list also explains their keys.
    """
    *sections, name = path.split(".")
    fields = Definition.model_fields
    for section in sections:
        fields = _fields_of(fields[section].annotation)
    lines = _wrapped(_explained(fields[name]), "# ", "# ")
    if get_origin(fields[name].annotation) is tuple:
        for key, field in _fields_of(get_args(fields[name].annotation)[0]).items():
            lines += _wrapped(f"{key}: {_explained(field)}", "#   ", "#     ")
    return "\n".join(lines)


def _fields_of(kind: object) -> dict[str, FieldInfo]:
    return kind.model_fields if isinstance(kind, type) and issubclass(kind, Section) else {}


def _explained(field: FieldInfo) -> str:
    """A form shows a setting's choices by itself; in a file, the comment has to spell them."""
    members = get_args(field.annotation)
    kind = members[0] if type(None) in members else field.annotation
    if get_origin(kind) is not Literal:
        return str(field.description)
    *others, last = (f'"{choice}"' for choice in get_args(kind))
    return f"{field.description} Write {', '.join(others)} or {last}."


def _wrapped(text: str, first_indent: str, later_indent: str) -> list[str]:
    return textwrap.wrap(
        text,
        _LINE_WIDTH,
        initial_indent=first_indent,
        subsequent_indent=later_indent,
        break_on_hyphens=False,
    )
