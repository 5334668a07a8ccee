"""What the frozen recipe's shortcuts cost in accuracy: 8-bit features, and sampled epochs.

    python -m benchmarks.shortcuts VIDEO_FOLDER SPANS.csv cholec80_tools.csv.gz [--seeds 3]

8 bits are tried on the recordings, where each procedure is left out in turn. SPANS.csv has
`procedure,phase,start_s,end_s`. Sampled epochs are tried on the tool flags, where models train on
videos 1-40 and are scored on 41-80. A few recordings are too short for an epoch to be sampled, so
theirs are cut to an eighth regardless, which shows what the least size of an epoch guards against.
A video's accuracy is averaged over the seeds, and the interval is a paired t over videos.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import stats

from benchmarks.eager import eager_features, eager_model
from benchmarks.footage import recording_of
from benchmarks.tools import TRAINING_VIDEOS, accuracies, as_in_a_large_study, cache_videos
from phasepanel.video.frames import write_frames
from phasepanel_ml import hardware
from phasepanel_ml.caches import FrameFile, write_features
from phasepanel_ml.trunks import Embedder, load_encoder
from phasepanel_spec.models import PAPER_MODELS
from phasepanel_spec.tasks import UNLABELLED, Labelled, Trunk

Splits = list[tuple[list[Labelled], list[Labelled]]]

SAMPLED = ("resnet50", "lstm10", "lstm60")
# The mean difference, from 0 to 255, that encoding alone does not reach.
NEW_PICTURE = 2


def distinct_pictures(frames: FrameFile) -> tuple[torch.Tensor, list[int]]:
    """The pictures without repeats, and which of them each second shows."""
    pictures, shown = [frames.read(0, 1)], []
    for second in range(len(frames)):
        picture = frames.read(second, second + 1)
        if (picture.float() - pictures[-1]).abs().mean() > NEW_PICTURE:
            pictures.append(picture)
        shown.append(len(pictures) - 1)
    return torch.cat(pictures), shown


def embed_both(
    videos: Path, rows: pd.DataFrame, classes: list[str], folder: Path
) -> Iterator[tuple[Labelled, Labelled, torch.Tensor]]:
    """Each procedure's features in 8 bits and eager in float32, and their cosine similarities."""
    encoder = load_encoder(Trunk(int8=True))
    embedder, model = Embedder(encoder), eager_model(encoder)
    for name, spans in rows.groupby("procedure"):
        write_frames(recording_of(videos / f"{name}.mp4"), folder / "frames.zip")
        pictures, shown = distinct_pictures(FrameFile(folder / "frames.zip"))
        labels = np.full(len(shown), UNLABELLED)
        for span in spans.itertuples():
            labels[math.ceil(span.start_s) : math.ceil(span.end_s)] = classes.index(span.phase)
        batches = pictures.split(embedder.batch_frames)
        fast = torch.cat([embedder.batch(batch) for batch in batches])
        exact = torch.cat([eager_features(model, encoder.normalised(batch)) for batch in batches])
        both = []
        for precision, features in (("int8", fast), ("float32", exact)):
            path = folder / f"{name}.{precision}"
            write_features(path, features[shown], precision=precision)
            both.append(Labelled(frames=path, features=path, labels=labels.tolist()))
        yield *both, torch.cosine_similarity(fast.float(), exact)


def each_left_out(known: tuple[Labelled, ...]) -> Splits:
    return [([other for other in known if other is not one], [one]) for one in known]


def by_video(
    model: str, splits: Splits, classes: list[str], *, seeds: int, sampled: bool = True
) -> np.ndarray:
    runs = [
        [
            accuracies(model, *one, classes=classes, seed=seed, sampled_epochs=sampled)
            for one in splits
        ]
        for seed in range(seeds)
    ]
    return 100 * np.mean(runs, axis=0).flatten()


def show(what: str, shortcut: np.ndarray, without: np.ndarray) -> None:
    low, high = stats.ttest_rel(shortcut, without).confidence_interval()
    print(
        f"{what}: {shortcut.mean():.1f}% against {without.mean():.1f}%, "
        f"{np.mean(shortcut - without):+.1f} points ({low:+.1f} to {high:+.1f}), "
        f"{len(shortcut)} videos",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("videos", "annotations", "tools"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    hardware.configure()
    rows, seeds = pd.read_csv(options.annotations), options.seeds
    classes = sorted(rows["phase"].unique())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        *kinds, cosines = zip(*embed_both(options.videos, rows, classes, folder), strict=True)
        cosine = torch.cat(cosines)
        print(f"{len(cosine):,} pictures: cosine {cosine.mean():.4f}, at least {cosine.min():.4f}")
        int8, float32 = map(each_left_out, kinds)
        for model in PAPER_MODELS:
            both = [by_video(model, one, classes, seeds=seeds) for one in (int8, float32)]
            show(f"8 bits, {model}, recordings", *both)
            if model in SAMPLED:
                with as_in_a_large_study():
                    eighth = by_video(model, int8, classes, seeds=seeds)
                show(f"Epochs below their least size, {model}, recordings", eighth, both[0])
        videos, classes = cache_videos(options.tools, folder)
        split = [(videos[:TRAINING_VIDEOS], videos[TRAINING_VIDEOS:])]
        for model in SAMPLED:
            both = (by_video(model, split, classes, seeds=seeds, sampled=x) for x in (True, False))
            show(f"Sampled epochs, {model}, tool flags", *both)


if __name__ == "__main__":
    main()
