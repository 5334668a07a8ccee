"""What is done to the picture of every recording, for people and models alike."""

from typing import Literal, Self

from pydantic import Field, model_validator

from phasepanel.studies.definition.base import Section


class Mask(Section):
    """A rectangle in fractions of the upright picture, before the crop."""

    x: float = Field(ge=0, lt=1, description="The left edge, as a fraction of the picture's width.")
    y: float = Field(ge=0, lt=1, description="The top edge, as a fraction of the picture's height.")
    width: float = Field(gt=0, le=1, description="The width, as a fraction of the picture's.")
    height: float = Field(gt=0, le=1, description="The height, as a fraction of the picture's.")

    @model_validator(mode="after")
    def _inside_the_picture(self) -> Self:
        if round(max(self.x + self.width, self.y + self.height), 6) > 1:
            raise ValueError(
                "it reaches past the picture; keep x + width and y + height to 1 at most"
            )
        return self


class Picture(Section):
    eye: Literal["both", "left", "right", "top", "bottom"] = Field(
        default="both", description="For stereo recordings, the half of the picture to keep."
    )
    masks: tuple[Mask, ...] = Field(
        default=(),
        description="Rectangles to black out. Mask burned-in names, and any bar that names the "
        "instruments. Screening proposes masks, but can miss text.",
    )
