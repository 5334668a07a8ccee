"""Shapes that several routes take or give."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, Field, StringConstraints

from phasepanel.errors import Code
from phasepanel.jobs.models import JobStatus
from phasepanel.studies.definition.base import Name
from phasepanel.studies.mistakes import Mistake

Label = Annotated[Name, StringConstraints(strip_whitespace=True)]


class Shape(BaseModel):
    @classmethod
    def of(cls, record: object) -> Self:
        return cls.model_validate(record, from_attributes=True)


class Row(Shape):
    """Only a record's random id leaves the server."""

    id: str = Field(validation_alias=AliasChoices("public_id", "id"))


class JobRow(Row):
    kind: str
    title: str
    status: JobStatus
    progress: float
    message: str
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class AuditRow(Shape):
    at: datetime
    actor: str
    kind: str
    details: dict[str, Any]
    action: str


class Reason(BaseModel):
    reason: Label


class Stretch(BaseModel):
    """Seconds of a procedure."""

    start_s: float = Field(ge=0, allow_inf_nan=False)
    end_s: float = Field(gt=0, allow_inf_nan=False)


class Problem(BaseModel):
    """The cause and the fix. Each key of `remedies`, set to true in the body, gets past it."""

    detail: str
    code: Code | None = None
    values: dict[str, str | int] = {}
    remedies: dict[str, str] = {}
    mistakes: list[Mistake] = []
