"""The base of everything that passes between the server and the ML process."""

import operator
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field

T = TypeVar("T")
# A field that a release lacked. Stored keys are digests of dumps, so it shows only when it is set.
Later = Annotated[T, Field(exclude_if=operator.not_)]


class Message(BaseModel):
    """Anything that passes between the two processes as JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True)
