"""What this process tells the one that started it."""

from collections.abc import Callable
from typing import Any

Report = Callable[[dict[str, Any]], None]


class InputError(Exception):
    """A mistake in the input that the user can fix. The message names the cause and the fix."""


def progress(done: float, total: float, message: str) -> dict[str, Any]:
    return {"event": "progress", "fraction": done / total, "message": message}
