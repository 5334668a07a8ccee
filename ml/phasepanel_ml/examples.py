"""Labelled recordings, their statistics, and the batches of an epoch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from phasepanel_ml import hardware
from phasepanel_ml.caches import CacheFile
from phasepanel_spec.tasks import UNLABELLED

# Rows of (index of an example, first second, second after the last).
Clips = NDArray[np.int32]

COLOUR_SAMPLE_FRAMES = 100


@dataclass(frozen=True)
class Example:
    source: CacheFile
    labels: NDArray[np.int16]

    @property
    def labelled_seconds(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.labels != UNLABELLED)


def epoch_batches(
    labels: Sequence[NDArray[np.int16]],
    *,
    clip_s: int | None,
    batch_frames: int,
    random: np.random.Generator,
) -> list[Clips]:
    """Shuffled clips that hold every labelled second exactly once.

    The cuts move from epoch to epoch, so that a frame is not always at one place in its buffer.
    """
    rows = []
    for index, seconds in enumerate(labels):
        cuts = range(random.integers(clip_s) + 1, len(seconds), clip_s) if clip_s else ()
        starts = np.array([0, *cuts], np.int32)
        stops = np.append(starts[1:], len(seconds))
        wanted = np.logical_or.reduceat(seconds != UNLABELLED, starts)
        rows.append(np.stack([np.full_like(starts, index), starts, stops], 1, dtype="i4")[wanted])
    clips = np.concatenate(rows)
    clips = clips[random.permutation(len(clips))]
    per_batch = max(batch_frames // clip_s, 1) if clip_s else 1
    # Even sizes: a last batch of one frame would upset BatchNorm.
    return np.array_split(clips, -(-len(clips) // per_batch))


def load_batch(examples: Sequence[Example], clips: Clips) -> tuple[Tensor, Tensor]:
    """Inputs and labels. Short clips are padded at the end, where no model looks."""
    shape = (len(clips), int((clips[:, 2] - clips[:, 1]).max()))
    inputs, labels = examples[0].source.blank(*shape), np.full(shape, UNLABELLED, np.int64)
    for row, (index, start, stop) in enumerate(clips.tolist()):
        examples[index].source.fill(inputs[row, : stop - start], start)
        labels[row, : stop - start] = examples[index].labels[start:stop]
    batch = torch.from_numpy(inputs), torch.from_numpy(labels)
    if hardware.device().type == "cuda":  # pinned, a batch is copied while the GPU works
        return batch[0].pin_memory(), batch[1].pin_memory()
    return batch


def median_frequency_weights(examples: Sequence[Example], classes: int) -> Tensor:
    counts = np.sum(
        [np.bincount(one.labels[one.labelled_seconds], minlength=classes) for one in examples], 0
    )
    weights = np.zeros(classes, np.float32)
    weights[counts > 0] = np.median(counts[counts > 0]) / counts[counts > 0]
    return torch.from_numpy(weights)


def feature_statistics(examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """The mean and scale of each feature over the labelled seconds."""
    mean, variance = _moments(
        rows
        for one in examples
        for rows in torch.split(one.source.read(0, len(one.labels))[one.labelled_seconds], 1024)
    )
    # The floor keeps a feature that is nearly constant in training from exploding later.
    return mean, (variance + 0.1 * variance.mean() + 1e-8).sqrt()


def colour_statistics(examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """The mean and deviation of red, green and blue, over evenly spaced labelled frames."""

    def pixels() -> Iterator[Tensor]:
        for one in examples:
            seconds = one.labelled_seconds
            for second in seconds[:: -(-len(seconds) // COLOUR_SAMPLE_FRAMES)]:
                yield one.source.read(second, second + 1).view(-1, 3) / 255

    mean, variance = _moments(pixels())
    return mean, variance.sqrt().clamp(min=0.01)


def _moments(blocks: Iterator[Tensor]) -> tuple[Tensor, Tensor]:
    count, total, squares = 0, torch.zeros(1), torch.zeros(1)
    for block in map(Tensor.double, blocks):
        count += len(block)
        total, squares = total + block.sum(0), squares + block.square().sum(0)
    mean = total / count
    return mean.float(), (squares / count - mean.square()).clamp(min=0).float()
