"""The study file as a form.

The controls and their help come from the file's own schema, so a new setting appears here without
further work.
"""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from phasepanel.studies.definition.document import Definition

_UNITS = {"_s": " (seconds)", "_ms": " (milliseconds)"}
_LONG_TEXT = 1000
_TRANSLATIONS = ("translations", "translated_from")


@dataclass(frozen=True)
class Control:
    """One input of the form, or a group of them.

    `kind` is object, list, map, lines, choice, boolean, number, text or prose.
    """

    key: str
    kind: str
    help: str
    value: Any = None
    # What is stored if the control is left empty.
    default: Any = None
    # Those of a choice, where an empty one stands for none; or the words that a number may be.
    choices: tuple[str, ...] = ()
    # A neighbour's key, and then the values of it for which this control is shown.
    shown_for: tuple[str, ...] = ()
    children: tuple["Control", ...] = ()
    # What "Add" puts into a list or a map.
    blank: "Control | None" = None

    @property
    def selected(self) -> str | None:
        """What a choice shows: its value, or in a new entry its first option."""
        return self.value or next(iter(self.choices), None)

    def shows(self, child: "Control") -> bool:
        """Whether a control of this group applies, given the values of the others."""
        if not child.shown_for:
            return True
        key, *values = child.shown_for
        return any(other.key == key and other.selected in values for other in self.children)

    @property
    def label(self) -> str:
        words = re.sub(r"_m?s$", lambda unit: _UNITS[unit[0]], self.key).replace("_", " ")
        return words.capitalize().replace("Sd ", "SD ").replace(" url", " link")


def study_form(definition: Definition) -> Control:
    """Translations have pages of their own. A form that leaves them out keeps them."""
    settings = _schema()["properties"]
    shown = {key: settings[key] for key in settings if key not in _TRANSLATIONS}
    return _control(_schema() | {"properties": shown}, definition.model_dump(mode="json"))


def _control(schema: dict[str, Any], value: Any, key: str = "") -> Control:
    default = schema.get("default")
    value = default if value is None else value
    description = schema.get("description", "")
    shown_for, others = tuple(schema.get("shown_for", ())), schema.get("anyOf", [schema])[1:]
    schema = _resolved(schema)
    kind = _kind(schema)
    control = Control(key, kind, description, value, default, shown_for=shown_for)
    if kind == "object":
        fields = schema["properties"].items()
        children = (_control(field, (value or {}).get(name), name) for name, field in fields)
        return replace(control, children=tuple(children))
    if kind not in ("list", "map"):
        none = [""] if kind == "choice" and {"type": "null"} in others else []
        words = [other["const"] for other in others if "const" in other]
        return replace(control, choices=(*none, *schema.get("enum", ()), *words))
    entry = schema["items"] if kind == "list" else _map_values(schema)
    entries = dict(enumerate(value or ())) if kind == "list" else value or {}
    children = (_control(entry, v, str(k)) for k, v in entries.items())
    return replace(control, children=tuple(children), blank=_control(entry, None))


def _resolved(schema: dict[str, Any]) -> Any:
    """The schema behind a reference. An optional value has its type's, and may be left empty."""
    schema = schema.get("anyOf", [schema])[0]
    return _schema()["$defs"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema


def _map_values(schema: dict[str, Any]) -> Any:
    return next(iter(schema.get("patternProperties", {}).values()), None) or schema.get(
        "additionalProperties"
    )


def _kind(schema: dict[str, Any]) -> str:
    match schema["type"]:
        case "object":
            return "object" if "properties" in schema else "map"
        case "array":
            return "lines" if _resolved(schema["items"])["type"] == "string" else "list"
        case "string" if "enum" in schema:
            return "choice"
        case "string":
            return "prose" if schema.get("maxLength", 0) > _LONG_TEXT else "text"
        case "boolean":
            return "boolean"
    return "number"


@cache
def _schema() -> dict[str, Any]:
    return Definition.model_json_schema()
