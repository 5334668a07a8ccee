"""The training loop over epochs, which can resume from a checkpoint."""

import copy
import functools
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from phasepanel_ml.caches import FrameFile, prefetched
from phasepanel_ml.errors import InputError
from phasepanel_ml.examples import Example, epoch_batches, load_batch
from phasepanel_ml.files import written_aside
from phasepanel_ml.learner import Learner
from phasepanel_ml.trunks import Embedder
from phasepanel_spec.events import Epoch, EpochEnded, Progress, Report, Resumed

# Epochs shorter than this share a checkpoint, which would otherwise cost more than they do.
CHECKPOINT_INTERVAL_S = 5.0


def fit(
    learner: Learner,
    training: Sequence[Example],
    validation: Sequence[Example],
    *,
    seed: int,
    checkpoint: Path,
    report: Report,
) -> list[Epoch]:
    """Train, leaving the last epoch's weights, or the best epoch's if there is a validation set."""
    parts: dict[str, Any] = {
        "network": learner.network,
        "optimiser": learner.optimiser,
        "scaler": learner.scaler,
    }
    history: list[Epoch] = []
    best = None
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        for name, part in parts.items():
            if saved[name]:  # a scaler has no state if the last worker did not use float16
                part.load_state_dict(saved[name])
        history, best = [Epoch(**one) for one in saved["history"]], saved["best"]
        report(Resumed(epochs=history))

    saved_at = -math.inf
    for number in range(len(history) + 1, learner.settings.epochs + 1):
        loss = _epoch(learner, training, seed, number, report)
        accuracy = _accuracy(learner, validation) if validation else None
        history.append(Epoch(epoch=number, loss=loss, validation_accuracy=accuracy))
        if validation and kept_epoch(history) == number:
            best = copy.deepcopy(learner.network.state_dict())
        if time.monotonic() - saved_at >= CHECKPOINT_INTERVAL_S:
            states = {name: part.state_dict() for name, part in parts.items()}
            states |= {"history": [one.stored() for one in history], "best": best}
            with written_aside(checkpoint) as file:
                torch.save(states, file)
            saved_at = time.monotonic()
        report(EpochEnded(epoch=history[-1]))
    if best:
        learner.network.load_state_dict(best)
    return history


def kept_epoch(history: Sequence[Epoch]) -> int:
    return max(reversed(history), key=lambda one: one.validation_accuracy or 0).epoch


def _epoch(
    learner: Learner, training: Sequence[Example], seed: int, number: int, report: Report
) -> float:
    # Each epoch has a random stream of its own, so resuming needs no generator's state.
    random = np.random.default_rng([seed, number])
    torch.manual_seed(int(random.integers(2**63)))
    network, settings = learner.network.train(), learner.settings
    batches = epoch_batches(
        [one.labels for one in training],
        clip_s=network.model.clip_s,
        batch_frames=settings.frames_per_batch,
        random=random,
    )
    batches = batches[: math.ceil(learner.share_per_epoch * len(batches))]
    load = functools.partial(load_batch, training)
    total = torch.tensor(0.0)
    for index, batch in enumerate((prefetched if network.encoder else map)(load, batches)):
        done = number - 1 + index / len(batches)
        report(Progress.of(done, settings.epochs, f"Epoch {number} of {settings.epochs}"))
        total = total + learner.step(*batch, fraction_done=done / settings.epochs)
    if not total.isfinite():
        raise InputError(f"Training diverged in epoch {number}. Lower the learning rates.")
    return float(total) / len(batches)


def _accuracy(learner: Learner, examples: Sequence[Example]) -> float:
    """The network's accuracy on each procedure, averaged over the procedures."""
    network, batch_frames = learner.network, learner.settings.frames_per_batch
    embedder = Embedder(network.encoder, batch_frames) if network.encoder else None
    accuracies = []
    for one in examples:
        if embedder and isinstance(one.source, FrameFile):
            features = embedder.recording(one.source, lambda _: None)
        else:
            features = one.source.read(0, len(one.source))
        answers = network.probabilities(features).argmax(dim=1).numpy()
        accuracies.append((answers == one.labels)[one.labelled_seconds].mean())
    return float(np.mean(accuracies))
