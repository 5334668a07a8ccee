"""Which seconds become items, and the conditions under which each is shown."""

from typing import Literal, Self

from pydantic import Field, model_validator

from phasepanel.studies.definition.base import Key, Name, Section, SettingError, shown_for
from phasepanel_spec.models import SINGLE_FRAME, lstm


class Sampling(Section):
    items: int = Field(
        default=17,
        ge=1,
        le=200,
        description="Items per procedure. Each is shown once per condition.",
    )
    central_fraction: float = Field(
        default=0.9, gt=0, le=1, description="Only this middle part of a segment is sampled."
    )
    sd_fraction: float = Field(
        default=0.1,
        gt=0,
        le=10,
        description="The SD of the normal draw around a segment's midpoint, as a fraction of its "
        "length.",
    )
    spacing_s: int = Field(
        default=30, ge=1, description="The least time between two items, in seconds."
    )
    long_phase_s: int = Field(
        default=600,
        ge=0,
        description="Phases that last more seconds than this get the extra items first.",
    )
    attempts: int = Field(
        default=20,
        ge=1,
        le=100,
        description="The most draws for one procedure. A draw that ends with too few items starts "
        "again.",
    )


class Condition(Section):
    """A still (length 0), or the snippet of that length which ends on the still."""

    name: Key = Field(
        description="What the condition is called in exports and reports: small letters, digits "
        "and underscores."
    )
    length_s: int = Field(
        ge=0,
        le=300,
        description="The seconds of video that lead up to the item. Length 0 is the still.",
    )
    model: Name | None = Field(
        default=None,
        description="The model that sees what the reader sees, such as resnet50 or lstm10, the "
        "name of an imported one, or a run's id. Readers are compared with it.",
    )
    assist: Literal["after", "with"] | None = Field(
        default=None,
        description="Show readers that model's answer: after their own, which they may then "
        "change, or with the picture from the start. Without it, readers are unassisted.",
    )
    show_probability: bool = Field(
        default=False,
        description="Show the model's probability beside its answer.",
        json_schema_extra=shown_for("assist", "after", "with"),
    )

    @model_validator(mode="after")
    def _has_a_model_to_show(self) -> Self:
        if self.assist and not self.model:
            raise SettingError("name the model whose answers readers are shown", "model")
        if self.show_probability and not self.assist:
            raise SettingError("only an assisted condition shows a probability", "show_probability")
        return self


PAPER_CONDITIONS = (
    Condition(name="frame", length_s=0, model=SINGLE_FRAME.name),
    Condition(name="snippet", length_s=10, model=lstm(10).name),
)
