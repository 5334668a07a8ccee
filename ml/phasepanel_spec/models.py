"""The built-in models. Code asks a model what it can do, and never compares its name."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal

Recipe = Literal["paper", "frozen"]

LONGEST_BUFFER_S = 300
LSTM_UNITS = 512
# What sampled epochs cost an LSTM with a longer buffer is not known.
LONGEST_SAMPLED_BUFFER_S = 60
PAPER_TRUNK = "resnet50.tv_in1k"
PAPER_IMAGE_SIZE = 224


class Family(StrEnum):
    """The kind of head that follows the trunk."""

    LINEAR = auto()
    LSTM = auto()
    TECNO = auto()
    LONGCONTEXT = auto()


@dataclass(frozen=True, kw_only=True)
class Optimisation:
    """How a model's head learns. The defaults are plain Adam at the study's rate for heads."""

    # The setting that holds the rate, or a rate of the model's own.
    learning_rate: Literal["head_learning_rate", "tecno_learning_rate"] | float = (
        "head_learning_rate"
    )
    rate_factor: float = 1
    cosine_decay: bool = False
    weight_decay: float = 0
    largest_gradient_norm: float | None = None
    # Median-frequency class weights. They cost most models accuracy on mid-phase items.
    balances_classes: bool = False
    # Each training operation is played at a randomly varying pace.
    varies_pace: bool = False
    # An LSTM's units start with memories from one second to its whole buffer.
    spreads_memories: bool = False


# With few steps, an LSTM that starts forgetful never learns to use its buffer.
LSTM_IN_FEW_STEPS = Optimisation(
    rate_factor=3, cosine_decay=True, largest_gradient_norm=1.0, spreads_memories=True
)


@dataclass(frozen=True, kw_only=True)
class Model:
    # Its key in study files, commands and exports. It says nothing of a run's trunk.
    name: str
    family: Family
    # What a run's label calls the part that follows the trunk.
    head_label: str
    # How many seconds an answer depends on, its own included. None is all seconds so far.
    sees_s: int | None
    # It trains on whole operations, which are too long to pass through a trunk that learns too.
    reads_whole_operation: bool = False
    has_activation_maps: bool = False
    optimisation: Optimisation = Optimisation()
    # How it learns when its epochs are sampled. None if it needs whole ones.
    sampled_optimisation: Optimisation | None = None

    @property
    def clip_s(self) -> int | None:
        """The length of a training clip. None is a whole operation."""
        return None if self.reads_whole_operation else self.sees_s

    @property
    def bears_sampled_epochs(self) -> bool:
        return self.sampled_optimisation is not None

    def tunes_trunk(self, recipe: Recipe) -> bool:
        return recipe == "paper" and not self.reads_whole_operation

    def base(self, recipe: Recipe) -> "Model | None":
        """The model that must be trained first, since this one reads its fine-tuned trunk."""
        return SINGLE_FRAME if recipe == "paper" and self.reads_whole_operation else None


def lstm(buffer_s: int) -> Model:
    name = f"lstm{buffer_s}"
    return Model(
        name=name,
        family=Family.LSTM,
        head_label=name,
        sees_s=buffer_s,
        sampled_optimisation=LSTM_IN_FEW_STEPS if buffer_s <= LONGEST_SAMPLED_BUFFER_S else None,
    )


# The paper's name for it is that of the paper's trunk.
SINGLE_FRAME = Model(
    name="resnet50",
    family=Family.LINEAR,
    head_label="linear head",
    sees_s=1,
    has_activation_maps=True,
    sampled_optimisation=Optimisation(),
)
TECNO = Model(
    name="tecno",
    family=Family.TECNO,
    head_label="tecno",
    sees_s=2045,
    reads_whole_operation=True,
    optimisation=Optimisation(learning_rate="tecno_learning_rate", balances_classes=True),
)
LONGCONTEXT = Model(
    name="longcontext",
    family=Family.LONGCONTEXT,
    head_label="longcontext",
    sees_s=None,
    reads_whole_operation=True,
    optimisation=Optimisation(
        learning_rate=3e-3,
        cosine_decay=True,
        weight_decay=0.01,
        largest_gradient_norm=1.0,
        varies_pace=True,
    ),
)

MODELS = {
    model.name: model
    for model in (SINGLE_FRAME, *map(lstm, range(1, LONGEST_BUFFER_S + 1)), TECNO, LONGCONTEXT)
}
PAPER_MODELS = (SINGLE_FRAME.name, lstm(10).name, lstm(60).name, TECNO.name)
# What a researcher is offered. Any other length of LSTM can be asked for by name.
OFFERED_MODELS = (*PAPER_MODELS, LONGCONTEXT.name)


def model_named(name: str) -> Model:
    """Raises ValueError, with the choices, if there is no such model."""
    if name not in MODELS:
        raise ValueError(
            f"there is no model {name!r}; choose from {', '.join(OFFERED_MODELS)}, "
            f"or lstmN for an LSTM over N seconds, up to {LONGEST_BUFFER_S}"
        )
    return MODELS[name]
