"""JSON as users' files hold it, where any value may be of another type than expected."""

import json
from pathlib import Path
from typing import Any

from phasepanel.annotations.problems import Findings
from phasepanel.annotations.text import read_text
from phasepanel.errors import UserError


def load_json(path: Path, findings: Findings, *, encoding: str | None) -> Any:
    return parse_json(read_text(path, findings, encoding=encoding), str(path))


def parse_json(text: str, place: str) -> Any:
    try:
        document = json.loads(text, strict=False)
        json.dumps(document, ensure_ascii=False).encode()  # refuses half of a surrogate pair
    except (ValueError, RecursionError) as error:
        raise UserError(f"{place}: this is not valid JSON ({error}). Export it again.") from None
    return document


def as_cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The objects of a list, or the value itself if it is one."""
    values = value if isinstance(value, list) else [value]
    return [entry for entry in values if isinstance(entry, dict)]
