"""Training the frozen recipe's heads, against a plain PyTorch loop with the paper's heads.

    python -m benchmarks.heads

Both train five folds on the same random features, as wide as ResNet50's, in batches of 256 frames.
The baseline holds all features in memory as float32, and only trains. PhasePanel samples epochs as
in a large study. It reads the features from its cache, standardises them, answers for the held-out
procedures and stores each fold. Whole epochs all take equally long, so 30 are projected from a few.
Starting a process for each fold is timed on neither side. Rates are the frames of 30 whole epochs,
over the time taken.
"""

import argparse
import functools
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.measuring import PAPER_VIDEO_S, Row, parser_for, run, timed
from benchmarks.tools import accuracies, as_in_a_large_study
from phasepanel.runs.plans import PAPER_FRACTIONS
from phasepanel_ml import hardware
from phasepanel_ml.caches import write_features
from phasepanel_spec.models import PAPER_MODELS, model_named
from phasepanel_spec.tasks import Labelled, Settings

FOLDS, WIDTH, CLASSES, BATCH_FRAMES = 5, 2048, 15, 256
# One procedure a fold, so that each fraction is a whole number of them.
PROCEDURE_S = 1920
EPOCHS, TIMED_EPOCHS = Settings(recipe="frozen").epochs, 2
# One model, with five folds that each train on four fifths of the video.
PAPER_TRAINED_FRAMES = PAPER_VIDEO_S * (FOLDS - 1) * EPOCHS


class PlainLstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.classify = nn.LSTM(WIDTH, 512, batch_first=True), nn.Linear(512, CLASSES)

    def forward(self, clips: Tensor) -> Tensor:
        return self.classify(self.lstm(clips)[0])


class PlainTecno(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            nn.ModuleList(
                [nn.Conv1d(width, 64, 1), *map(self._layer, range(9)), nn.Conv1d(64, CLASSES, 1)]
            )
            for width in (WIDTH, CLASSES)
        )

    @staticmethod
    def _layer(depth: int) -> nn.Module:
        return nn.Sequential(
            nn.ConstantPad1d((2 * 2**depth, 0), 0),
            nn.Conv1d(64, 64, 3, dilation=2**depth),
            nn.ReLU(),
            nn.Conv1d(64, 64, 1),
            nn.Dropout(),
        )

    def forward(self, clips: Tensor) -> Tensor:
        maps, logits = clips.mT, []
        for first, *layers, last in self.stages:
            maps = functools.reduce(lambda x, layer: x + layer(x), layers, first(maps))
            logits.append(last(maps))
            maps = logits[-1].softmax(dim=1)
        return torch.cat(logits).mT


def plain_fold(model: str, features: Tensor, labels: Tensor, epochs: int) -> None:
    """`features` are (procedures, seconds, width), and `labels` (procedures, seconds)."""
    clip_s = model_named(model).clip_s or features.shape[1]
    heads = {"resnet50": lambda: nn.Linear(WIDTH, CLASSES), "tecno": PlainTecno}
    head = heads.get(model, PlainLstm)().to(hardware.device())
    optimiser = torch.optim.Adam(head.parameters())
    clips, labels = features.view(-1, clip_s, WIDTH), labels.view(-1, clip_s)
    for _ in range(epochs):
        for batch in torch.randperm(len(clips)).split(max(BATCH_FRAMES // clip_s, 1)):
            logits = head(clips[batch])
            wanted = labels[batch].repeat(len(logits) // len(batch), 1)
            loss = functional.cross_entropy(logits.flatten(0, 1), wanted.flatten())
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    loss.item()


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    hardware.configure()
    seconds, epochs = (60, 1) if options.tiny else (PROCEDURE_S, EPOCHS)
    features, labels = torch.rand(FOLDS, seconds, WIDTH), torch.randint(CLASSES, (FOLDS, seconds))
    cached, classes = [], [*map(str, range(CLASSES))]
    for n in range(FOLDS):
        write_features(path := folder / f"{n}.features", features[n], precision="float32")
        cached.append(Labelled(frames=path, features=path, labels=labels[n].tolist()))
    features, labels = features.to(hardware.device()), labels.to(hardware.device())

    def fold_s(model: str, fraction: float, fold: int) -> Tensor:
        used = [n for n in range(FOLDS) if n != fold][: round(fraction * (FOLDS - 1))]
        split = ([cached[n] for n in used], [cached[fold]])

        def ours_s(epochs: int) -> float:
            options = {"classes": classes, "seed": 1, "sampled_epochs": True}
            with as_in_a_large_study():
                return timed(accuracies, model, *split, epochs=epochs, **options)

        if model_named(model).bears_sampled_epochs:
            ours = ours_s(epochs)
        else:
            first_s = ours_s(1)
            ours = first_s + (ours_s(1 + TIMED_EPOCHS) - first_s) * (epochs - 1) / TIMED_EPOCHS
        theirs = timed(plain_fold, model, features[used], labels[used], TIMED_EPOCHS)
        return torch.tensor([ours, theirs * epochs / TIMED_EPOCHS])

    def row(work: str, times_s: Tensor, runs: float) -> Row:
        """`runs` is how many models' worth of all the training data were trained on."""
        frames = runs * FOLDS * (FOLDS - 1) * seconds * epochs
        ours, theirs = (frames / times_s).tolist()
        projected = (work, runs * PAPER_TRAINED_FRAMES / ours, runs * PAPER_TRAINED_FRAMES / theirs)
        return Row(work, f"{ours:.0f} /s", f"{theirs:.0f} /s", ours / theirs, projected=projected)

    grid_s = torch.zeros(2)
    for model in PAPER_MODELS:
        fold_s(model, PAPER_FRACTIONS[0], 0)  # the first call chooses kernels and allocates
        for fraction in PAPER_FRACTIONS:
            run_s = sum(fold_s(model, fraction, fold) for fold in range(FOLDS))
            grid_s += run_s
        yield row(f"Frozen `{model}`, five folds", run_s, 1)
    yield row("The frozen grid", grid_s, len(PAPER_MODELS) * sum(PAPER_FRACTIONS))


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)
