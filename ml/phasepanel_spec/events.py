"""What the training process tells the server: how far it is, and at last a result or an error."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import Field

from phasepanel_spec.message import Message
from phasepanel_spec.screening import Screened
from phasepanel_spec.tasks import Settings


class Epoch(Message):
    # From 1.
    epoch: int
    loss: float
    # Only a fixed split can have validation procedures.
    validation_accuracy: float | None = None

    def stored(self) -> dict[str, float]:
        """As checkpoints, records and the database keep it."""
        return self.model_dump(exclude_none=True)


class Precision(Message):
    trunk: str
    head: str


class FoldRecord(Message):
    """How a fold was trained. It is kept beside the weights as `record.json`."""

    model: str
    settings: Settings
    classes: list[str]
    seed: int
    # The base fold's folder, relative to this fold's, so that the media folder can move.
    base: str | None
    training_seconds: int
    parameters: int
    device: str
    precision: Precision
    versions: dict[str, str]
    kept_epoch: int
    epochs: list[Epoch]


class Embedded(Message):
    """How many recordings had no features yet."""

    embedded: int


class Predicted(Message):
    """The classes, in the order of the probabilities that were written."""

    classes: list[str]


class Explained(Message):
    """For each second, the class that its activation map is for."""

    answers: dict[int, str]


class Speeds(Message):
    """The seconds that this machine takes for one frame: to embed it, and to train each model."""

    device: str
    gpu: bool
    embed_s: float
    train_s: dict[str, float]


class Device(Message):
    """The device that training would use."""

    name: str


Result = FoldRecord | Embedded | Predicted | Explained | Speeds | Device | Screened


class Progress(Message):
    event: Literal["progress"] = "progress"
    fraction: float
    message: str

    @classmethod
    def of(cls, done: float, total: float, message: str) -> Self:
        return cls(fraction=done / total, message=message)


class Resumed(Message):
    """Training goes on from a checkpoint, after these epochs."""

    event: Literal["resumed"] = "resumed"
    epochs: list[Epoch]


class EpochEnded(Message):
    event: Literal["epoch"] = "epoch"
    epoch: Epoch


class Finished(Message):
    event: Literal["result"] = "result"
    result: Result


class Failed(Message):
    """The task met something that is the user's to fix. The message names the cause and the fix."""

    event: Literal["error"] = "error"
    message: str
    # Set where the server can offer a way out. `weights`: the screening's weights cannot be had.
    code: Literal["weights"] | None = None


Event = Annotated[Progress | Resumed | EpochEnded | Finished | Failed, Field(discriminator="event")]
Report = Callable[[Event], None]
