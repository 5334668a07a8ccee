"""Whom an asked run asks, and how. A run stores this under `asking` in its settings."""

import json
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from phasepanel.runs.models import Run
from phasepanel.studies.definition.base import Name

DEFAULT_FRAMES, MOST_FRAMES = 8, 64
DEFAULT_PARAMETERS = {"temperature": 0, "max_tokens": 300}
DEFAULT_SIDE_BY_SIDE, MOST_SIDE_BY_SIDE = 4, 64
DEFAULT_TIMEOUT_S, LONGEST_TIMEOUT_S = 120, 3600
_OWN_FIELDS = {"model", "messages", "stream", "n"}
_LONGEST_PARAMETERS = 4000


def _checked(parameters: dict[str, Any]) -> dict[str, Any]:
    if taken := sorted(_OWN_FIELDS & parameters.keys()):
        raise ValueError(f"PhasePanel sets {', '.join(taken)} itself; leave that out")
    if len(json.dumps(parameters, allow_nan=False)) > _LONGEST_PARAMETERS:
        raise ValueError(f"keep them under {_LONGEST_PARAMETERS:,} characters")
    return parameters


Parameters = Annotated[dict[str, Any], AfterValidator(_checked)]
"""Further fields of each request to a server, such as its temperature."""


class Manner(BaseModel):
    """How a model is asked, whoever it is."""

    model_config = ConfigDict(frozen=True)

    frames: int = Field(
        default=DEFAULT_FRAMES, ge=2, le=MOST_FRAMES, description="The frames sent of a snippet."
    )
    parameters: Parameters = Field(
        default=DEFAULT_PARAMETERS, description="Further fields of each request."
    )
    side_by_side: int = Field(
        default=DEFAULT_SIDE_BY_SIDE,
        ge=1,
        le=MOST_SIDE_BY_SIDE,
        description="How many requests are under way at once.",
    )
    timeout_s: float = Field(
        default=DEFAULT_TIMEOUT_S,
        gt=0,
        le=LONGEST_TIMEOUT_S,
        description="How long a whole reply may take before it is asked for again.",
    )


class Asking(Manner):
    """A model, where it is, and how it is asked. It never holds a key."""

    # The name that the server knows the model by, or a function's `MODULE:FUNCTION`.
    model: Name
    # The server's address, kept for the record. None for a function.
    url: str | None = None
    # The server's name among the installation's receivers, which is all that a worker goes by.
    receiver: str | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls.model_validate(run.settings["asking"])

    @property
    def destination(self) -> str:
        """Where the pictures go, in words."""
        if self.url is None:
            return f"the Python function {self.model}"
        return f"{self.model} at {f'{self.receiver} ({self.url})' if self.receiver else self.url}"

    def decisive(self, length_s: int) -> dict[str, Any]:
        """The settings on which a reply about a stimulus of this length depends."""
        frames = self.frames if length_s else 1
        return {"model": self.model, "parameters": self.parameters, "frames": frames}
