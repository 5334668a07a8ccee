"""What all sections of a study file share."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Prose = Annotated[str, StringConstraints(max_length=20_000, pattern=r"^[^\x00]*$")]
Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]

Location = tuple[str | int, ...]
"""The way to a setting: keys, and positions in lists."""


class SettingError(ValueError):
    """A check that spans several settings fails, and `location` is the one to correct.

    It starts from the section that makes the check.
    """

    def __init__(self, advice: str, *location: str | int) -> None:
        super().__init__(advice)
        self.location: Location = location


class Section(BaseModel):
    """A mistyped key is an error: ignoring it would run another study than the one intended."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )


def shown_for(setting: str, *values: str) -> dict[str, Any]:
    """Marks a field that a form shows only while `setting`, beside it, has such a value."""
    return {"shown_for": [setting, *values]}


def require_unique(values: Iterable[object], what: str, *location: str) -> None:
    repeated = [str(value) for value, count in Counter(values).items() if count > 1]
    if repeated:
        raise SettingError(
            f"each {what} must be different; repeated: {', '.join(repeated)}", *location
        )
