"""How fast this machine is at a run's own work, from a few steps on noise."""

import functools
import time
from collections.abc import Callable

import torch
from torch import Tensor

from phasepanel_ml import hardware
from phasepanel_ml.learner import Learner
from phasepanel_ml.network import Network
from phasepanel_ml.trunks import Embedder, Encoder, load_encoder
from phasepanel_spec.events import Speeds
from phasepanel_spec.models import SINGLE_FRAME, Model, model_named
from phasepanel_spec.tasks import Estimate, Settings

CLASSES = 7
OPERATION_S = 2000
TIMED_S = 0.3
# A CPU's speed per frame hardly depends on the batch, and a full one takes it seconds.
CPU_FRAMES = 8


def seconds_per_frame(task: Estimate) -> Speeds:
    settings = task.settings
    if imported := settings.trunk.imported:
        heads = {name: _head_s(model_named(name), imported.width, settings) for name in task.models}
        return _speeds(embed_s=0, train_s=heads)
    encoder = load_encoder(settings.trunk)
    embedder = Embedder(encoder, settings.frames_per_batch)
    pictures = _noise(settings, embedder.batch_frames)
    embed_s = _timed(lambda: embedder.batch(pictures)) / len(pictures)
    # The trunk so outweighs any head that one measurement serves all fine-tuned models.
    tuning_s = functools.cache(lambda: _tuning_s(encoder, settings))

    def train_s(model: Model) -> float:
        tuned = model.tunes_trunk(settings.recipe)
        return tuning_s() if tuned else _head_s(model, encoder.width, settings)

    return _speeds(embed_s, {name: train_s(model_named(name)) for name in task.models})


def _speeds(embed_s: float, train_s: dict[str, float]) -> Speeds:
    gpu = hardware.device().type == "cuda"
    return Speeds(device=hardware.device_name(), gpu=gpu, embed_s=embed_s, train_s=train_s)


def _noise(settings: Settings, frames: int) -> Tensor:
    size = settings.trunk.image_size
    return torch.randint(256, (frames, size, size, 3), dtype=torch.uint8)


def _tuning_s(encoder: Encoder, settings: Settings) -> float:
    frames = settings.frames_per_batch if hardware.device().type == "cuda" else CPU_FRAMES
    network = Network(SINGLE_FRAME, width=encoder.width, classes=CLASSES, encoder=encoder)
    return _step_s(network, settings, _noise(settings, frames)[:, None])


def _head_s(model: Model, width: int, settings: Settings) -> float:
    network = Network(model, width=width, classes=CLASSES)
    clip_s = model.clip_s or OPERATION_S
    clips = max(settings.frames_per_batch // clip_s, 1)
    return _step_s(network, settings, torch.randn(clips, clip_s, width).half())


def _step_s(network: Network, settings: Settings, inputs: Tensor) -> float:
    learner = Learner(network.train(), settings, torch.ones(CLASSES))
    labels = torch.randint(CLASSES, inputs.shape[:2])
    return _timed(lambda: learner.step(inputs, labels, fraction_done=0).cpu()) / labels.numel()


def _timed(work: Callable[[], object]) -> float:
    work()  # the first call chooses kernels and allocates
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < TIMED_S:
        work()
        calls += 1
    return elapsed / calls
