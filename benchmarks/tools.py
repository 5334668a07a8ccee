"""Accuracy of the temporal models on Cholec80's tool flags, which stand in for features.

    python -m benchmarks.tools cholec80_tools.csv.gz [--validate]

The table has a row per second: `video`, `second`, `phase`, then one 0/1 column per tool. Models
train on videos 1-40 and are scored on 41-80. `--validate` never reads those: it cross-validates
inside 1-40, which is how to compare designs.
"""

import argparse
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch

from phasepanel_ml.caches import write_features
from phasepanel_ml.tasks import perform
from phasepanel_spec import tasks as spec

TRAINING_VIDEOS = 40
VALIDATION_FOLDS = 4


def cache_videos(table: Path, folder: Path) -> tuple[list[spec.Labelled], list[str]]:
    rows = pd.read_csv(table)
    classes = sorted(rows["phase"].unique())
    videos = []
    for name, video in rows.groupby("video"):
        path = folder / f"{name}.safetensors"
        write_features(path, torch.tensor(video.iloc[:, 3:].to_numpy()), precision="exact")
        labels = [classes.index(phase) for phase in video["phase"]]
        videos.append(spec.Labelled(frames=folder / "none", features=path, labels=labels))
    return videos, classes


def as_in_a_large_study() -> AbstractContextManager[int]:
    """Within it, a sampled epoch is an eighth of the training seconds, however few they are."""
    return mock.patch.object(spec, "LEAST_SAMPLED_S", 1)


def accuracies(
    model: str,
    training: list[spec.Labelled],
    test: list[spec.Labelled],
    *,
    classes: list[str],
    seed: int,
    **settings: object,
) -> list[float]:
    """One for each test video, from the product's own training with the frozen recipe."""
    with tempfile.TemporaryDirectory() as scratch:
        held_out = [
            spec.HeldOut(
                frames=video.frames, features=video.features, probabilities=Path(scratch, str(n))
            )
            for n, video in enumerate(test)
        ]
        task = spec.Train(
            model=model,
            settings=spec.Settings(recipe="frozen", **settings),
            classes=classes,
            seed=seed,
            folder=Path(scratch),
            training=training,
            held_out=held_out,
        )
        perform(task, lambda _: None)
        return [
            float(
                np.mean(
                    np.load(answer.probabilities).argmax(axis=1) == video.labels,
                    where=np.not_equal(video.labels, spec.UNLABELLED),
                )
            )
            for answer, video in zip(held_out, test, strict=True)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    parser.add_argument("--models", nargs="+", default=["longcontext", "tecno"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--validate", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        videos, classes = cache_videos(options.table, Path(scratch))
        known, folds = videos[:TRAINING_VIDEOS], VALIDATION_FOLDS
        splits = [(known, videos[TRAINING_VIDEOS:])]
        if options.validate:
            splits = [
                ([video for n, video in enumerate(known) if n % folds != fold], known[fold::folds])
                for fold in range(folds)
            ]
        for model in options.models:
            by_seed = [
                np.mean([accuracies(model, *split, classes=classes, seed=seed) for split in splits])
                for seed in options.seeds
            ]
            each = ", ".join(f"{accuracy:.1%}" for accuracy in by_seed)
            print(f"{model}: {np.mean(by_seed):.1%} per video (seeds: {each})", flush=True)


if __name__ == "__main__":
    main()
