"""The base of everything that passes between the server and the ML process."""

from pydantic import BaseModel, ConfigDict


class Message(BaseModel):
    """Anything that passes between the two processes as JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True)
