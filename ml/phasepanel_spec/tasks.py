"""What the server may ask of the training process. See docs/training-process.md."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from phasepanel_spec.message import Later, Message
from phasepanel_spec.models import (
    PAPER_IMAGE_SIZE,
    PAPER_TRUNK,
    Model,
    Optimisation,
    Recipe,
    model_named,
)
from phasepanel_spec.screening import Screen

UNLABELLED = -1
# How the name of a trunk starts that is a repository on Hugging Face.
HUB = "hf-hub:"
SAMPLED_SHARE = 1 / 8
# With shorter epochs, a head gets too few steps to learn.
LEAST_SAMPLED_S = 8192

ModelName = Annotated[str, AfterValidator(lambda name: model_named(name).name)]


class Imported(Message):
    """Features that were computed elsewhere, and stand in for a trunk."""

    # Of all their values, for all procedures.
    digest: str
    width: int


class Trunk(Message):
    """The pretrained network that turns a picture into features."""

    # Its name in timm, or `hf-hub:` and its repository. Any name, if its features are imported.
    name: str = PAPER_TRUNK
    # Its weights. Without a file, the published ones are downloaded.
    file: Path | None = None
    image_size: int = PAPER_IMAGE_SIZE
    # Colour statistics by channel, in place of those that are published with the name.
    mean: Later[tuple[float, ...]] = ()
    std: Later[tuple[float, ...]] = ()
    imported: Later[Imported | None] = None
    # Its features are computed in 8-bit integers.
    int8: Later[bool] = False

    @property
    def suits_int8(self) -> bool:
        """Whether it is just the default trunk, the only one whose accuracy in 8 bits is known."""
        altered = self.file or self.mean or self.imported or self.image_size != PAPER_IMAGE_SIZE
        return self.name == PAPER_TRUNK and not altered


class Settings(Message):
    recipe: Recipe
    trunk: Trunk = Trunk()
    epochs: int = Field(default=30, ge=1)
    batch_frames: int | None = Field(default=None, ge=1)
    normalisation: Literal["imagenet", "computed"] = "imagenet"
    augment_probability: float = 0.5
    rotation_degrees: float = 15
    trunk_learning_rate: float = 1e-4
    head_learning_rate: float = 1e-3
    tecno_learning_rate: float = 5e-4
    # Neighbouring seconds are near copies, so a long epoch may be cut to a random part of itself.
    sampled_epochs: Later[bool] = False

    def share_per_epoch(self, model: Model, labelled_s: int) -> float:
        """How much of so many training seconds one epoch of this model takes."""
        if not (self.sampled_epochs and model.bears_sampled_epochs):
            return 1
        return max(SAMPLED_SHARE, LEAST_SAMPLED_S / max(labelled_s, LEAST_SAMPLED_S))

    def optimisation_of(self, model: Model, labelled_s: int) -> Optimisation:
        """How this model's head learns from so many training seconds."""
        if model.sampled_optimisation and self.share_per_epoch(model, labelled_s) < 1:
            return model.sampled_optimisation
        return model.optimisation

    @property
    def frames_per_batch(self) -> int:
        return self.batch_frames or (64 if self.recipe == "paper" else 256)

    def learning_rate_of(self, optimisation: Optimisation) -> float:
        """The rate at which a head starts to learn."""
        given = optimisation.learning_rate
        rate: float = getattr(self, given) if isinstance(given, str) else given
        return rate * optimisation.rate_factor


class Recording(Message):
    frames: Path
    # Where the trunk's output for these frames is kept. Whoever needs it first writes it.
    features: Path


class Labelled(Recording):
    # One class index per second, or UNLABELLED.
    labels: list[int]


class HeldOut(Recording):
    """A recording to answer for. It carries no labels, so none can leak."""

    probabilities: Path


class Embed(Message):
    """Write the features of the recordings that have none yet."""

    task: Literal["embed"] = "embed"
    trunk: Trunk
    recordings: list[Recording]
    batch_frames: int | None = Field(default=None, ge=1)


class Train(Message):
    """Train one fold into `folder`, and answer for its held-out recordings."""

    task: Literal["train"] = "train"
    model: ModelName
    settings: Settings
    classes: list[str]
    seed: int = Field(ge=0, lt=2**63)
    folder: Path
    # The folder of the fold whose fine-tuned trunk a whole-operation model reads.
    base: Path | None = None
    training: list[Labelled]
    validation: list[Labelled] = Field(default_factory=list)
    held_out: list[HeldOut] = Field(default_factory=list)


class Predict(Message):
    """Write the mean probabilities that the folds of one run give to a recording."""

    task: Literal["predict"] = "predict"
    folders: list[Path] = Field(min_length=1)
    # As in the folds' records, but with its file where that is now.
    trunk: Trunk
    frames: Path
    probabilities: Path


class Explain(Message):
    """Draw the activation maps of one fold on some frames."""

    task: Literal["explain"] = "explain"
    folder: Path
    trunk: Trunk
    frames: Path
    # The picture to write for each second.
    pictures: dict[int, Path]
    # Their width and height, which undo the squeezing of the square frames. None keeps those.
    size: tuple[int, int] | None = None

    @staticmethod
    def values_of(picture: Path) -> Path:
        """Where a map's numbers lie beside its picture: a square grid over the frame, 0 to 1."""
        return picture.with_suffix(".npy")


class Estimate(Message):
    """Measure how fast this machine embeds frames and trains these models."""

    task: Literal["estimate"] = "estimate"
    models: list[ModelName]
    settings: Settings


class TryDevice(Message):
    """Compute a little on the device that training would use, and name it."""

    task: Literal["device"] = "device"


ModelTask = Embed | Train | Predict | Explain | Estimate | TryDevice
Task = Annotated[ModelTask | Screen, Field(discriminator="task")]
