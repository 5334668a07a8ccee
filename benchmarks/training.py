"""The `paper` recipe on a GPU, against JPEG files, augmentation on the CPU and float32.

    python -m benchmarks.training [--footage VIDEO]

Both fine-tune ResNet50 with Adam, in batches of 64. The ceiling is PhasePanel's own model on one
batch that stays on the GPU. Each is timed in its second epoch. Only `--tiny` runs without a GPU.
"""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import ConcatDataset, DataLoader
from torchvision import datasets, transforms

from benchmarks.eager import eager_model
from benchmarks.footage import SIZE, recordings
from benchmarks.measuring import PAPER_VIDEO_S, Row, parser_for, run, timed
from benchmarks.opencv import write_jpegs
from phasepanel.video.frames import write_frames
from phasepanel_ml import augment, hardware
from phasepanel_ml.caches import FrameFile
from phasepanel_ml.examples import Example
from phasepanel_ml.learner import Learner
from phasepanel_ml.network import Network
from phasepanel_ml.training import fit
from phasepanel_ml.trunks import load_encoder
from phasepanel_spec.events import EpochEnded, Event
from phasepanel_spec.models import SINGLE_FRAME
from phasepanel_spec.tasks import Settings, Trunk

WORK = "`paper` training on a GPU"
CLASSES = 15
# An epoch reads the two minutes of footage this many times.
COPIES = 64
# One model, with five folds that each train on four fifths of the video.
PAPER_TRAINED_FRAMES = PAPER_VIDEO_S * 4 * Settings(recipe="paper").epochs


def new_learner(settings: Settings) -> Learner:
    encoder = load_encoder(Trunk())
    network = Network(SINGLE_FRAME, width=encoder.width, classes=CLASSES, encoder=encoder)
    return Learner(network.train(), settings, torch.ones(CLASSES))


def our_rate(frames: FrameFile, copies: int, settings: Settings, folder: Path) -> float:
    examples = [Example(frames, np.arange(len(frames), dtype=np.int16) % CLASSES)] * copies
    ends = []

    def report(event: Event) -> None:
        if isinstance(event, EpochEnded):
            ends.append(time.perf_counter())

    fit(new_learner(settings), examples, [], seed=1, checkpoint=folder / "fit.pt", report=report)
    return copies * len(frames) / (ends[1] - ends[0])


def ceiling_rate(frames: int, settings: Settings) -> float:
    learner, size = new_learner(settings), settings.frames_per_batch
    inputs = 255 * torch.rand(size, 1, SIZE, SIZE, 3, device=hardware.device())
    labels = torch.randint(CLASSES, [size], device=hardware.device())

    def epoch() -> None:
        for _ in range(frames // size):
            loss = cross_entropy(learner.network(inputs).flatten(0, 2), labels)
            learner.optimiser.zero_grad()
            loss.backward()
            learner.optimiser.step()
        loss.item()

    epoch()
    return frames // size * size / timed(epoch)


def baseline_rate(jpegs: Path, copies: int, settings: Settings) -> float:
    encoder, chance = load_encoder(Trunk()), settings.augment_probability
    changes = [
        transforms.RandomRotation(settings.rotation_degrees),
        transforms.GaussianBlur(2 * augment.BLUR_RADIUS + 1, augment.BLUR_SIGMA),
        transforms.ColorJitter(brightness=augment.BRIGHTNESS),
    ]
    steps = [
        transforms.RandomHorizontalFlip(chance),
        *(transforms.RandomApply([change], chance) for change in changes),
        transforms.ToTensor(),
        transforms.RandomErasing(chance),
        transforms.Normalize(encoder.mean, encoder.std),
    ]
    pictures = ConcatDataset([datasets.ImageFolder(jpegs, transforms.Compose(steps))] * copies)
    loader = DataLoader(
        pictures,
        batch_size=settings.frames_per_batch,
        shuffle=True,
        num_workers=os.cpu_count(),
        persistent_workers=True,
        pin_memory=torch.cuda.is_available(),
    )
    model = eager_model(encoder).train()
    model.fc = torch.nn.Linear(encoder.width, CLASSES, device=hardware.device())
    optimiser = torch.optim.Adam(model.parameters(), settings.trunk_learning_rate)

    def epoch() -> None:
        for batch in loader:
            inputs, labels = (one.to(hardware.device(), non_blocking=True) for one in batch)
            loss = cross_entropy(model(inputs), labels)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        loss.item()

    epoch()
    return len(pictures) / timed(epoch)


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    if hardware.device().type != "cuda" and not options.tiny:
        yield Row(WORK, "unmeasured", note="this machine has no GPU")
        return
    hardware.configure()
    copies, batch_frames = (1, 8) if options.tiny else (COPIES, None)
    settings = Settings(recipe="paper", epochs=2, batch_frames=batch_frames)
    _, recording = next(recordings(options, folder))
    write_frames(recording, folder / "frames.zip", size=SIZE)
    write_jpegs(recording.parts[0].path, folder / "training")
    ours = our_rate(FrameFile(folder / "frames.zip"), copies, settings, folder)
    theirs = baseline_rate(folder / "training", copies, settings)
    ceiling = ceiling_rate(copies * recording.seconds, settings)
    yield Row(
        WORK,
        f"{ours:.0f} /s",
        f"{theirs:.0f} /s",
        ours / theirs,
        f"{hardware.device_name()}; {ours / ceiling:.0%} of the model on synthetic tensors",
        ("Fine-tune one model", PAPER_TRAINED_FRAMES / ours, PAPER_TRAINED_FRAMES / theirs),
    )


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)
