"""Training one fold and answering for its held-out procedures."""

import hashlib
import os
from collections.abc import Sequence

import numpy as np
import torch

from phasepanel_ml import hardware
from phasepanel_ml.caches import FeatureFile, FrameFile
from phasepanel_ml.errors import InputError
from phasepanel_ml.examples import (
    Example,
    colour_statistics,
    feature_statistics,
    median_frequency_weights,
)
from phasepanel_ml.features import embed_missing
from phasepanel_ml.learner import Learner
from phasepanel_ml.network import Network
from phasepanel_ml.stored import StoredFold, store_fold, store_probabilities
from phasepanel_ml.training import fit, kept_epoch
from phasepanel_ml.trunks import Embedder, Encoder, load_encoder
from phasepanel_spec.events import Epoch, FoldRecord, Precision, Progress, Report
from phasepanel_spec.models import model_named
from phasepanel_spec.tasks import UNLABELLED, Labelled, Train


def train_fold(task: Train, report: Report) -> FoldRecord:
    """Write weights, record and probabilities, and return the record."""
    model, recipe = model_named(task.model), task.settings.recipe
    end_to_end = model.tunes_trunk(recipe)
    if (model.base(recipe) is None) != (task.base is None):
        raise ValueError(
            "A base is for whole-operation models of the paper recipe, and they need one"
        )

    def given_encoder() -> Encoder:
        if task.base:
            return StoredFold.read(task.base).encoder(task.settings.trunk)
        return load_encoder(task.settings.trunk)

    batch_frames = task.settings.frames_per_batch
    if not end_to_end:
        recordings = [*task.training, *task.validation, *task.held_out]
        embed_missing(recordings, lambda: Embedder(given_encoder(), batch_frames), report)
    training = _examples(task.training, pictures=end_to_end)
    validation = _examples(task.validation, pictures=end_to_end)
    if not training:
        raise InputError(
            "None of this fold's training procedures has a labelled second. "
            "Import their annotations, or train on a larger fraction."
        )

    torch.manual_seed(task.seed)
    network = _untrained(task, training, given_encoder() if end_to_end else None)
    weights = median_frequency_weights(training, len(task.classes))
    # Named after the task, so that other settings or labels never resume from it.
    identity = hashlib.sha256(task.model_dump_json(exclude={"held_out"}).encode()).hexdigest()
    history = fit(
        Learner(network, task.settings, weights, labelled_s=_labelled_s(training)),
        training,
        validation,
        seed=task.seed,
        checkpoint=task.folder / f".{identity[:32]}.checkpoint",
        report=report,
    )

    if tuned := network.encoder:
        for recording in task.held_out:  # an earlier attempt's trunk may have written these
            recording.features.unlink(missing_ok=True)
        embed_missing(task.held_out, lambda: Embedder(tuned, batch_frames), report)
    for done, recording in enumerate(task.held_out):
        report(Progress.of(done, len(task.held_out), "Answering for held-out procedures"))
        features = FeatureFile(recording.features)
        probabilities = network.probabilities(features.read(0, len(features)))
        store_probabilities(recording.probabilities, probabilities)

    record = _record(task, network, training, history)
    store_fold(task.folder, network, record)
    for leftover in task.folder.glob(".*"):  # checkpoints, and what a kill left half written
        leftover.unlink(missing_ok=True)
    return record


def _examples(recordings: Sequence[Labelled], *, pictures: bool) -> list[Example]:
    examples = []
    for recording in recordings:
        source = FrameFile(recording.frames) if pictures else FeatureFile(recording.features)
        labels = np.full(len(source), UNLABELLED, np.int16)
        labels[: len(recording.labels)] = recording.labels[: len(source)]
        examples.append(Example(source, labels))
    return [one for one in examples if len(one.labelled_seconds)]


def _labelled_s(examples: Sequence[Example]) -> int:
    return sum(len(one.labelled_seconds) for one in examples)


def _untrained(task: Train, training: Sequence[Example], encoder: Encoder | None) -> Network:
    model = model_named(task.model)
    if encoder:
        if task.settings.normalisation == "computed":
            encoder.mean, encoder.std = colour_statistics(training)
        return Network(model, width=encoder.width, classes=len(task.classes), encoder=encoder)
    mean, scale = feature_statistics(training)
    network = Network(model, width=len(mean), classes=len(task.classes))
    network.feature_mean.copy_(mean)
    network.feature_scale.copy_(scale)
    return network


def _record(
    task: Train, network: Network, training: Sequence[Example], history: list[Epoch]
) -> FoldRecord:
    cached = {one.source.precision for one in training if isinstance(one.source, FeatureFile)}
    trunk_precision = ", ".join(sorted(cached)) or hardware.trunk_precision()
    return FoldRecord(
        model=task.model,
        settings=task.settings.model_copy(update={"batch_frames": task.settings.frames_per_batch}),
        classes=task.classes,
        seed=task.seed,
        base=os.path.relpath(task.base, task.folder) if task.base else None,
        training_seconds=_labelled_s(training),
        parameters=sum(one.numel() for one in network.parameters()),
        device=hardware.device_name(),
        precision=Precision(trunk=trunk_precision, head="float32"),
        versions=hardware.versions(),
        kept_epoch=kept_epoch(history),
        epochs=history,
    )
