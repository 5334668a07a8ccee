"""Carrying out each kind of task that the backend sends."""

import torch

from phasepanel_ml import hardware
from phasepanel_ml.errors import InputError
from phasepanel_ml.estimate import seconds_per_frame
from phasepanel_ml.features import embed_missing
from phasepanel_ml.folds import train_fold
from phasepanel_ml.inference import explain, predict
from phasepanel_ml.trunks import Embedder, load_encoder
from phasepanel_spec.events import Device, Embedded, Explained, Predicted, Report, Result
from phasepanel_spec.tasks import Embed, Estimate, Explain, ModelTask, Predict, Train, TryDevice


def perform(task: ModelTask, report: Report) -> Result:
    try:
        hardware.device()  # An unusable GPU stops the task before any work is done.
        return _result(task, report)
    except torch.OutOfMemoryError as error:
        raise InputError(
            "The GPU ran out of memory. Lower training.batch_frames or training.image_size in the "
            "study file, and run one worker for each GPU."
        ) from error


def _result(task: ModelTask, report: Report) -> Result:
    match task:
        case Embed(recordings=recordings, trunk=trunk, batch_frames=frames):
            count = embed_missing(recordings, lambda: Embedder(load_encoder(trunk), frames), report)
            return Embedded(embedded=count)
        case Train():
            return train_fold(task, report)
        case Predict():
            return Predicted(classes=predict(task, report))
        case Explain():
            return Explained(answers=explain(task, report))
        case Estimate():
            return seconds_per_frame(task)
        case TryDevice():
            return Device(name=hardware.device_name())
