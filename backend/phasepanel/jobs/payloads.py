"""The base of the classes that say what a job is to do, one for each kind of job."""

from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from phasepanel.jobs.models import Queue


class Payload(BaseModel):
    """A job's arguments, which the job table keeps as JSON.

    Jobs outlive an upgrade, so a released `kind` and its fields must stay readable.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: ClassVar[str]
    queue: ClassVar[Queue]


PayloadT = TypeVar("PayloadT", bound=Payload)
