"""The study's own prompts, asked about each stimulus beside or instead of the phase."""

from typing import Literal, Self

from pydantic import Field, model_validator

from phasepanel.annotations.labels import label_key
from phasepanel.studies.definition.base import (
    Key,
    Name,
    Prose,
    Section,
    SettingError,
    require_unique,
    shown_for,
)
from phasepanel.studies.prompts import CONFIDENCE, PHASE, Choice, Points, Prompt, Scale, YesNo

MOST_PROMPTS = 12
MOST_STEPS = 11
# A table of items has these columns, beside one for each prompt.
_RESERVED = (PHASE, CONFIDENCE, "procedure", "second", "item_id")
_CHOICE, _SCALE, _POINTS = (shown_for("kind", kind) for kind in ("choice", "scale", "points"))


class OwnPrompt(Section):
    key: Key = Field(
        description="What the prompt is called in exports and in tables of references: small "
        "letters, digits and underscores."
    )
    kind: Literal["choice", "yes_no", "scale", "points"] = Field(
        description="One of several options, yes or no, a whole number, or points on the picture."
    )
    label: Name = Field(description="The question as participants read it.")
    description: Prose = Field(
        default="", description="More on what is meant, which they read before they begin."
    )
    options: tuple[Name, ...] = Field(
        default=(),
        max_length=30,
        description="For a choice: the answers to choose from.",
        json_schema_extra=_CHOICE,
    )
    lowest: int = Field(
        default=1,
        ge=-100,
        le=100,
        description="For a scale: its first number.",
        json_schema_extra=_SCALE,
    )
    highest: int = Field(
        default=5,
        ge=-100,
        le=100,
        description="For a scale: its last number.",
        json_schema_extra=_SCALE,
    )
    lowest_label: Name | None = Field(
        default=None,
        description="For a scale: what its first number means.",
        json_schema_extra=_SCALE,
    )
    highest_label: Name | None = Field(
        default=None,
        description="For a scale: what its last number means.",
        json_schema_extra=_SCALE,
    )
    most_points: int = Field(
        default=3,
        ge=1,
        le=10,
        description="For points: how many a reader may place.",
        json_schema_extra=_POINTS,
    )

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.key in _RESERVED:
            raise SettingError(f"{self.key} is taken; choose another key", "key")
        if self.kind == "choice" and len(self.options) < 2:
            raise SettingError("a choice needs two options or more", "options")
        if self.kind != "choice" and self.options:
            raise SettingError("only a choice has options", "options")
        for name, field in type(self).model_fields.items():
            for kind, mark in (("a scale", _SCALE), ("points", _POINTS)):
                is_foreign = field.json_schema_extra == mark != shown_for("kind", self.kind)
                if is_foreign and getattr(self, name) != field.default:
                    raise SettingError(f"this is only for {kind}; remove it", name)
        require_unique((label_key(each) or each for each in self.options), "option", "options")
        if not 2 <= self.highest - self.lowest + 1 <= MOST_STEPS:
            raise SettingError(f"a scale has from 2 to {MOST_STEPS} steps", "highest")
        return self

    @property
    def prompt(self) -> Prompt:
        match self.kind:
            case "choice":
                return Choice(self.key, self.options)
            case "yes_no":
                return YesNo(self.key)
            case "scale":
                return Scale(self.key, self.lowest, self.highest)
            case "points":
                return Points(self.key, self.most_points)
