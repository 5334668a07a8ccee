"""The picture half of a model: any timm network without its classifier."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from phasepanel_ml import hardware
from phasepanel_ml.caches import FrameFile, prefetched
from phasepanel_ml.checkpoints import load_whole, read_checkpoint
from phasepanel_ml.errors import InputError
from phasepanel_ml.fusion import fuse_convolutions
from phasepanel_ml.integers import IntegerResNet
from phasepanel_spec.tasks import Trunk


class Encoder(nn.Module):
    """A trunk with the colour statistics that it expects.

    `int8` says that its features are to come from its copy in integers. See `Embedder`.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self, trunk: Any, *, mean: Sequence[float], std: Sequence[float], int8: bool = False
    ) -> None:
        super().__init__()
        self.int8 = int8
        self.trunk = trunk.to(memory_format=torch.channels_last)
        self.width: int = getattr(trunk, "head_hidden_size", trunk.num_features)
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32))
        self.register_buffer("std", torch.tensor(std, dtype=torch.float32))

    def normalised(self, pictures: Tensor) -> Tensor:
        """The trunk's input for pictures shaped (frames, height, width, RGB), from 0 to 255."""
        return ((pictures / 255 - self.mean) / self.std).permute(0, 3, 1, 2)

    def forward(self, pictures: Tensor) -> Tensor:
        dtype = hardware.trunk_dtype()
        with torch.autocast(pictures.device.type, dtype, enabled=dtype != torch.float32):
            features: Tensor = self.trunk(self.normalised(pictures))
        return features.float()


def load_encoder(trunk: Trunk, *, pretrained: bool = True) -> Encoder:
    """The trunk with its weights. Stops unless each of its tensors is among them."""
    if trunk.imported:
        raise InputError(
            f"The imported features of {trunk.name} were replaced or deleted after this run was "
            "asked for. Train again."
        )
    # Imported here, since folds that train only a head start faster without timm.
    from phasepanel_ml.architectures import published_weights, untrained_network

    with _explained(
        f"The trunk {trunk.name} could not be built",
        "Check its name and “Image size” under Training in the study file. Without internet, name "
        "its architecture in timm, and set “Trunk file”.",
    ):
        network = untrained_network(trunk)
    if pretrained:
        with _explained(
            f"The weights of {trunk.name} could not be fetched",
            "Without internet, download its model.safetensors elsewhere and set “Trunk file” under "
            "Training in the study file.",
        ):
            file = trunk.file or published_weights(trunk, network)
        with _explained(
            f"{trunk.file or 'The published file'} does not hold weights for {trunk.name}",
            "Name the architecture that it was made with. If timm has none such, compute the "
            "features with the model's own code, and import them with `phasepanel runs features`.",
        ):
            load_whole(network, read_checkpoint(file))
    config = network.pretrained_cfg
    mean, std = trunk.mean or config["mean"], trunk.std or config["std"]
    return Encoder(network, mean=mean, std=std, int8=trunk.int8)


@contextmanager
def _explained(problem: str, advice: str) -> Iterator[None]:
    """Word whatever the hub, the disk, timm or torch raise in the block for the user."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{problem} ({cause}). {advice}") from error


class Embedder:
    """A copy of an encoder that can no longer learn, and is several times faster for it.

    On a GPU it takes `batch_frames` pictures at a time.
    """

    def __init__(self, encoder: Encoder, batch_frames: int | None = None) -> None:
        encoder = copy.deepcopy(encoder).eval().to(hardware.device())
        self._width = encoder.width
        self.precision = "int8" if encoder.int8 else hardware.trunk_precision()
        self._embed = (
            IntegerResNet(encoder.trunk, mean=encoder.mean, std=encoder.std)
            if encoder.int8
            else _in_floats(encoder)
        )
        # A CPU is fastest while a batch's activations fit its cache.
        self.batch_frames = (batch_frames or 256) if hardware.device().type == "cuda" else 8

    @torch.no_grad()
    def batch(self, pictures: Tensor) -> Tensor:
        features: Tensor = self._embed(pictures.to(hardware.device()))
        return features.half().cpu()

    def recording(self, frames: FrameFile, on_progress: Callable[[float], None]) -> Tensor:
        features = torch.empty(len(frames), self._width, dtype=torch.float16)
        starts = range(0, len(frames), self.batch_frames)
        batches = prefetched(lambda start: frames.read(start, start + self.batch_frames), starts)
        for start, pictures in zip(starts, batches, strict=True):
            rows = self.batch(pictures)
            # Else the probabilities would be NaN, which reads as the first phase.
            if not rows.isfinite().all():
                raise InputError(
                    "The trunk's features do not fit in 16 bits. If it was fine-tuned, lower "
                    "“Trunk learning rate” under Training in the study file. Or choose "
                    "another trunk."
                )
            features[start : start + len(pictures)] = rows
            on_progress((start + len(pictures)) / len(frames))
        return features


def _in_floats(encoder: Encoder) -> Callable[[Tensor], Tensor]:
    """The encoder, rewritten in place to be as quick as this machine's floats allow."""
    from timm.models.resnet import ResNet
    from torch.fx.experimental.optimization import fuse

    trunk: Any = encoder.trunk
    if type(trunk) is ResNet:  # other architectures cannot all be traced
        trunk = fuse(trunk, inplace=True)
        if hardware.is_x86_cpu():
            fuse_convolutions(trunk)
    dtype = hardware.trunk_dtype()
    trunk = trunk.to(dtype, memory_format=torch.channels_last)
    return lambda pictures: trunk(encoder.normalised(pictures).to(dtype))
