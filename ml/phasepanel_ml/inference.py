"""Predictions and activation maps for a recording, from stored folds."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from phasepanel_ml import hardware
from phasepanel_ml.caches import FrameFile
from phasepanel_ml.errors import InputError
from phasepanel_ml.files import written_aside
from phasepanel_ml.stored import StoredFold, store_probabilities
from phasepanel_ml.trunks import Embedder
from phasepanel_spec.events import Progress, Report
from phasepanel_spec.models import SINGLE_FRAME
from phasepanel_spec.tasks import Explain, Predict

# The rows and columns in which a map's numbers are stored.
_GRID = 56


def predict(task: Predict, report: Report) -> list[str]:
    """Write the mean probabilities of one run's folds, and return the classes."""
    frames = FrameFile(task.frames)
    folds = [StoredFold.read(folder) for folder in task.folders]
    embeddings = len(folds) if folds[0].trunk_folder else 1
    answers = []
    for done, fold in enumerate(folds):

        def on_progress(fraction: float, done: int = done) -> None:
            report(Progress.of(done + fraction, embeddings, "Reading the recording"))

        if done < embeddings:
            embedder = Embedder(fold.encoder(task.trunk), fold.batch_frames)
            features = embedder.recording(frames, on_progress)
        answers.append(fold.network().probabilities(features))
    store_probabilities(task.probabilities, torch.stack(answers).mean(dim=0))
    return folds[0].classes


def explain(task: Explain, report: Report) -> dict[int, str]:
    """Draw each second's class activation map on its frame, and return the class it is for."""
    fold = StoredFold.read(task.folder)
    if not fold.model.has_activation_maps:
        raise InputError(
            f"Activation maps are for {SINGLE_FRAME.name} runs, and this one is {fold.model.name}."
        )
    encoder, network = fold.encoder(task.trunk).eval().to(hardware.device()), fold.network()
    frames = FrameFile(task.frames)
    # A map is of the class that the run answered, which the trunk in floats might not.
    embedder = Embedder(encoder)
    answers = {}
    for done, (second, path) in enumerate(task.pictures.items()):
        report(Progress.of(done, len(task.pictures), "Drawing activation maps"))
        picture = frames.read(second, second + 1)
        with torch.no_grad():
            maps = encoder.trunk.forward_features(encoder.normalised(picture.to(hardware.device())))
        if maps.ndim != 4 or maps.shape[1] != encoder.trunk.num_features:
            raise InputError(f"Activation maps need a convolutional trunk, not {task.trunk.name}.")
        features = encoder.trunk.forward_head(maps.requires_grad_(), pre_logits=True)
        logits = network(features[None]).flatten()
        answer = int(network.probabilities(embedder.batch(picture)).argmax())
        # Under average pooling and a linear head, these gradients are the head's own weights.
        (weights,) = torch.autograd.grad(logits[answer] - logits.mean(), maps)
        heat = (weights.mean(dim=(2, 3), keepdim=True) * maps.detach()).sum(dim=1, keepdim=True)
        drawn = _overlaid(picture[0], heat.cpu())
        with written_aside(task.values_of(path)) as file:
            np.save(file, _scaled(heat.cpu(), (_GRID, _GRID)).numpy().astype(np.float16))
        with written_aside(path) as file:
            drawn.resize(task.size or drawn.size).save(file, "JPEG", quality=90)
        answers[second] = fold.classes[answer]
    return answers


def _scaled(heat: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The map at this size, from 0 where it is least to 1 where it is most."""
    grid: Tensor = functional.interpolate(heat, shape, mode="bicubic")[0, 0]
    return (grid - grid.min()) / (grid.max() - grid.min()).clamp(min=1e-12)


def _overlaid(picture: Tensor, heat: Tensor) -> Image.Image:
    """Dim the frame and light the evidence in cyan, a colour that tissue never has."""
    heat = _scaled(heat, tuple(picture.shape[:2]))[:, :, None]
    lit = 0.6 * picture + 0.4 * heat.square() * torch.tensor([0, 255, 255])
    return Image.fromarray(lit.numpy().astype(np.uint8))
