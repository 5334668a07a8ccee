"""The picture half of a model: any timm network without its classifier."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from phasepanel_ml import hardware
from phasepanel_ml.caches import FrameFile, prefetched
from phasepanel_ml.errors import InputError
from phasepanel_ml.fusion import fuse_convolutions
from phasepanel_ml.hub import require_hub_or_copy
from phasepanel_spec.tasks import Trunk


class Encoder(nn.Module):
    """A trunk with the colour statistics that it expects."""

    mean: Tensor
    std: Tensor

    def __init__(self, trunk: Any) -> None:
        super().__init__()
        self.trunk = trunk.to(memory_format=torch.channels_last)
        self.width: int = getattr(trunk, "head_hidden_size", trunk.num_features)
        self.register_buffer("mean", torch.tensor(trunk.pretrained_cfg["mean"]))
        self.register_buffer("std", torch.tensor(trunk.pretrained_cfg["std"]))

    def normalised(self, pictures: Tensor) -> Tensor:
        """The trunk's input for pictures shaped (frames, height, width, RGB), from 0 to 255."""
        return ((pictures / 255 - self.mean) / self.std).permute(0, 3, 1, 2)

    def forward(self, pictures: Tensor) -> Tensor:
        dtype = hardware.trunk_dtype()
        with torch.autocast(pictures.device.type, dtype, enabled=dtype != torch.float32):
            features: Tensor = self.trunk(self.normalised(pictures))
        return features.float()


def load_encoder(trunk: Trunk, *, pretrained: bool = True) -> Encoder:
    # Imported here, since folds that train only a head start faster without it.
    import timm

    try:
        config = timm.get_pretrained_cfg(trunk.name) if timm.is_model(trunk.name) else None
    except RuntimeError:  # the architecture is known, and the weights' tag is not
        config = None
    if config is None:
        raise InputError(
            f"timm has no model called {trunk.name!r}. Name a trunk such as resnet50.tv_in1k."
        )
    options: dict[str, Any] = {"img_size": trunk.image_size} if config.fixed_input_size else {}
    if trunk.file:
        options["pretrained_cfg_overlay"] = {"file": str(trunk.file), "custom_load": False}

    try:
        if pretrained and not trunk.file:
            require_hub_or_copy(config.hf_hub_id)
        with _noting_loads() as loads:
            network = timm.create_model(trunk.name, pretrained=pretrained, num_classes=0, **options)
        if trunk.file and pretrained:
            _require_whole(network, *loads[network])
    except Exception as error:  # timm passes on whatever the hub, the disk or torch raised
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"{trunk.file} does not hold weights for {trunk.name} ({cause}). "
            "Give the model.safetensors file of that trunk."
            if trunk.file
            else f"The weights of {trunk.name} could not be fetched ({cause}). Without internet, "
            "download its model.safetensors elsewhere and set “Trunk file” under Training in the "
            "study file."
        ) from error
    return Encoder(network)


@contextmanager
def _noting_loads() -> Iterator[dict[nn.Module, tuple[list[str], list[str]]]]:
    """For each network that is built and loaded in the block, its missing and unexpected tensors.

    timm converts many layouts of checkpoints, but loads them leniently and tells no outcome.
    """
    loads: dict[nn.Module, tuple[list[str], list[str]]] = {}
    hooks: dict[nn.Module, Any] = {}

    def watch(parent: nn.Module, _name: str, _child: nn.Module) -> None:
        if parent not in hooks:
            hooks[parent] = parent.register_load_state_dict_post_hook(loads.__setitem__)  # type: ignore[no-untyped-call]

    watching = nn.modules.module.register_module_module_registration_hook(watch)
    try:
        yield loads
    finally:
        for hook in (watching, *hooks.values()):
            hook.remove()


def _require_whole(network: Any, missing: list[str], unexpected: list[str]) -> None:
    """Refuse a file that lacks tensors of the trunk, or that has more layers inside it."""
    if missing := [name for name in missing if not name.endswith("num_batches_tracked")]:
        total = len(network.state_dict())
        raise ValueError(f"it lacks {len(missing)} of {total} tensors: {_some(missing)}")
    classifiers = network.pretrained_cfg.get("classifier") or ()
    classifiers = [classifiers] if isinstance(classifiers, str) else classifiers
    blocks = {name.split(".")[0] for name in network.state_dict()}
    blocks -= {name.split(".")[0] for name in classifiers}
    # Heads beside the trunk do no harm. Layers within it mean a deeper or wider architecture.
    inner = [name for name in unexpected if name.split(".")[0] in blocks]
    if inner := [name for name in inner if name.endswith((".weight", ".bias"))]:
        raise ValueError(f"the trunk has no place for {len(inner)} of its tensors: {_some(inner)}")


def _some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (" and more" if len(names) > 4 else "")


class Embedder:
    """A copy of an encoder that can no longer learn, and is several times faster for it.

    On a GPU it takes `batch_frames` pictures at a time.
    """

    def __init__(self, encoder: Encoder, batch_frames: int | None = None) -> None:
        from timm.models.resnet import ResNet
        from torch.fx.experimental.optimization import fuse

        self._encoder = copy.deepcopy(encoder).eval().to(hardware.device())
        trunk: Any = self._encoder.trunk
        if type(trunk) is ResNet:  # other architectures cannot all be traced
            trunk = fuse(trunk, inplace=True)
            if hardware.is_x86_cpu():
                fuse_convolutions(trunk)
        self._encoder.trunk = trunk.to(hardware.trunk_dtype(), memory_format=torch.channels_last)
        # A CPU is fastest while a batch's activations fit its cache.
        self.batch_frames = (batch_frames or 256) if hardware.device().type == "cuda" else 8

    @torch.no_grad()
    def batch(self, pictures: Tensor) -> Tensor:
        inputs = self._encoder.normalised(pictures.to(hardware.device()))
        features: Tensor = self._encoder.trunk(inputs.to(hardware.trunk_dtype()))
        return features.half().cpu()

    def recording(self, frames: FrameFile, on_progress: Callable[[float], None]) -> Tensor:
        features = torch.empty(len(frames), self._encoder.width, dtype=torch.float16)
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
