"""What PhasePanel's fast features cost in accuracy, against eager float32 ones.

    python -m benchmarks.precision VIDEO_FOLDER SPANS.csv [--seeds 10]

The `resnet50` head is trained on each kind of features, leaving one procedure out at a time. The
table has `procedure,phase,start_s,end_s`. A picture that stays for several seconds counts once.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.eager import eager_features, eager_model
from benchmarks.footage import recording_of
from benchmarks.tools import accuracies
from phasepanel.video.frames import write_frames
from phasepanel_ml import hardware
from phasepanel_ml.caches import FrameFile, write_features
from phasepanel_ml.trunks import Embedder, load_encoder
from phasepanel_spec.tasks import Labelled, Trunk

# The mean difference, from 0 to 255, that encoding alone does not reach.
NEW_PICTURE = 2


def distinct_pictures(frames: FrameFile, spans: pd.DataFrame) -> Iterator[tuple[torch.Tensor, str]]:
    previous = torch.tensor(-255.0)
    for span in spans.itertuples():
        for second in range(math.ceil(span.start_s), min(math.ceil(span.end_s), len(frames))):
            picture = frames.read(second, second + 1)
            if (picture - previous).abs().mean() > NEW_PICTURE:
                yield picture, span.phase
            previous = picture.float()


def embed_both(
    videos: Path, rows: pd.DataFrame, classes: list[str], folder: Path
) -> tuple[list[Labelled], list[Labelled], float]:
    """Our features, the baseline's, and the least cosine similarity between them."""
    encoder = load_encoder(Trunk())
    embedder, model = Embedder(encoder), eager_model(encoder)
    ours, theirs, cosine = [], [], 1.0
    for name, spans in rows.groupby("procedure"):
        archive = folder / "frames.zip"
        write_frames(recording_of(videos / f"{name}.mp4"), archive)
        pictures, phases = zip(*distinct_pictures(FrameFile(archive), spans), strict=True)
        batches = torch.cat(pictures).split(embedder.batch_frames)
        fast = torch.cat([embedder.batch(batch) for batch in batches])
        exact = torch.cat([eager_features(model, encoder.normalised(batch)) for batch in batches])
        cosine = min(cosine, float(torch.cosine_similarity(fast.float(), exact).min()))
        for kind, known, features in (("ours", ours, fast), ("theirs", theirs, exact)):
            path = folder / f"{name}.{kind}"
            write_features(path, features, precision=kind)
            known.append(Labelled(frames=path, features=path, labels=map(classes.index, phases)))
    return ours, theirs, cosine


def left_out_accuracy(known: list[Labelled], classes: list[str], seed: int) -> float:
    splits = [(known[:n] + known[n + 1 :], [one]) for n, one in enumerate(known)]
    return np.mean([accuracies("resnet50", *each, classes=classes, seed=seed) for each in splits])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    hardware.configure()
    rows = pd.read_csv(options.annotations)
    classes = sorted(rows["phase"].unique())
    with tempfile.TemporaryDirectory() as folder:
        *kinds, cosine = embed_both(options.videos, rows, classes, Path(folder))
        pictures = sum(len(one.labels) for one in kinds[0])
        print(f"{pictures:,} pictures, least cosine similarity {cosine:.4f}", flush=True)
        ours, theirs = (
            np.array([left_out_accuracy(known, classes, seed) for seed in range(options.seeds)])
            for known in kinds
        )
    points = 100 * (ours - theirs)
    print(
        f"Accuracy per video: {ours.mean():.2%} in {hardware.trunk_precision()}, "
        f"{theirs.mean():.2%} eager in float32. The difference is {points.mean():+.2f} points, "
        f"from {points.min():+.2f} to {points.max():+.2f} over {options.seeds} seeds."
    )


if __name__ == "__main__":
    main()
