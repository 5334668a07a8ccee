"""How the models are trained."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from phasepanel.studies.definition.base import Name, Section, SettingError
from phasepanel_spec.models import MODELS, PAPER_TRUNK, Recipe, model_named

FilePath = Annotated[str, StringConstraints(max_length=4000, pattern=r"^[^\x00]*$")]


class Training(Section):
    recipe: Recipe = Field(
        default="paper",
        description="The paper recipe fine-tunes the trunk and needs a GPU at real sizes. The "
        "frozen recipe suits a CPU, and is weaker.",
    )
    trunk: Name = Field(
        default=PAPER_TRUNK,
        description="The network that reads the pictures: a timm model, hf-hub:OWNER/NAME, or "
        "the name of imported features. Weights come from Hugging Face, unless a trunk file is "
        "given.",
    )
    trunk_file: FilePath | None = Field(
        default=None,
        description="A checkpoint with the trunk's weights, in place of the published ones: a full "
        "path, or one inside the media folder.",
    )
    trunk_mean: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(
        default=(),
        description="The mean of red, green and blue, from 0 to 1, that the trunk file expects. "
        "Leave it out if it is the one published with the trunk's name.",
    )
    trunk_std: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        default=(), description="The standard deviations that go with the trunk mean."
    )
    pretrained_on: Name | None = Field(
        default=None,
        description="The data that the trunk has seen, such as “ImageNet-1k, Cholec80”. Leave it "
        "out for published weights whose name says so.",
    )
    recordings_from: Name | None = Field(
        default=None,
        description="Where the study's recordings come from, such as Cholec80 or “our hospital”. "
        "The report then warns only of models that were pretrained on those.",
    )
    folds: int = Field(
        default=5,
        ge=2,
        le=100,
        description="How many parts the procedures are split into. Each part is answered by a "
        "model that was trained on the others.",
    )
    group_folds_by: Name | None = Field(
        default=None,
        description="An attribute, such as centre or patient. Procedures that share its value "
        "stay in one fold.",
    )
    epochs: int = Field(
        default=30, ge=1, le=1000, description="How many passes training makes over its procedures."
    )
    batch_frames: int | None = Field(
        default=None,
        ge=2,
        le=10_000,
        description="Frames per training step: 64 with the paper recipe and 256 with the frozen "
        "one, unless given. Lower it if memory runs out.",
    )
    image_size: int = Field(
        default=224,
        ge=32,
        le=1024,
        description="The side of the square picture that the trunk reads, in pixels.",
    )
    normalisation: Literal["imagenet", "computed"] = Field(
        default="imagenet",
        description="The colour statistics: those published with the trunk (imagenet), or "
        "computed from each fold's training procedures. For the paper recipe only.",
    )
    augment_probability: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="The chance of each random change to a training picture. For the paper recipe "
        "only.",
    )
    rotation_degrees: float = Field(
        default=15,
        ge=0,
        le=180,
        description="The largest random rotation of a training picture. For the paper recipe only.",
    )
    trunk_learning_rate: float = Field(
        default=1e-4,
        gt=0,
        le=1,
        description="The learning rate of the trunk. For the paper recipe only.",
    )
    head_learning_rate: float = Field(
        default=1e-3,
        gt=0,
        le=1,
        description="The learning rate of the layers above the trunk, in every model but TeCNO.",
    )
    tecno_learning_rate: float = Field(
        default=5e-4, gt=0, le=1, description="The learning rate of TeCNO."
    )

    frozen_precision: Literal["int8", "float"] | None = Field(
        default=None,
        description="How the default trunk computes with the frozen recipe. A CPU does int8 twice "
        "as fast. Unless given: as in the study's earlier runs, or else int8.",
    )
    frozen_epochs: Literal["sampled", "whole"] | None = Field(
        default=None,
        description="With the frozen recipe, a sampled epoch takes a random part of a large "
        "study's seconds, down to an eighth. Unless given: as in the study's earlier runs, or "
        "else sampled.",
    )

    @model_validator(mode="after")
    def _colours_are_whole(self) -> Self:
        for key in ("trunk_mean", "trunk_std"):
            if (self.trunk_mean or self.trunk_std) and len(getattr(self, key)) != 3:
                raise SettingError("give three numbers, for red, green and blue", key)
        return self


def check_models(names: Iterable[str | None]) -> None:
    """Refuses a misspelt built-in model. Any other name is that of a run, or of one to come."""
    for position, name in enumerate(names):
        try:
            if name and (name.lower() in MODELS or re.fullmatch(r"lstm[ _-]?\d*", name.lower())):
                model_named(name)
        except ValueError as error:
            raise SettingError(str(error), "conditions", position, "model") from None
