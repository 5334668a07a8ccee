"""ResNet50 features, from pictures and from video, against the usual way of getting them.

    python -m benchmarks.features [--footage VIDEO] [--floats]

The baseline is torchvision's ResNet50, eager and in float32, with the same weights. From video it
is fed by OpenCV, JPEG files and a DataLoader. Loading the weights is timed on neither side.
`--floats` shows what other ResNets get, which are not computed in 8 bits.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
from torchvision import datasets, transforms

from benchmarks.eager import BATCH, eager_features, eager_model
from benchmarks.footage import SIZE, recordings
from benchmarks.measuring import PAPER_VIDEO_S, Row, parser_for, run, timed
from benchmarks.opencv import write_jpegs
from phasepanel.video.frames import write_frames
from phasepanel.video.recording import Recording
from phasepanel_ml import hardware
from phasepanel_ml.caches import FrameFile, write_features
from phasepanel_ml.trunks import Embedder, Encoder, load_encoder
from phasepanel_spec.tasks import Trunk

PICTURES = 96


def compare_pictures(encoder: Encoder, embedder: Embedder, frames: FrameFile) -> Row:
    model, pictures = eager_model(encoder), frames.read(0, PICTURES)
    inputs = encoder.normalised(pictures).contiguous()

    def embed() -> torch.Tensor:
        return torch.cat([embedder.batch(one) for one in pictures.split(embedder.batch_frames)])

    cosine = torch.cosine_similarity(embed().float(), eager_features(model, inputs)).min()
    ours, theirs = len(pictures) / timed(embed), len(inputs) / timed(eager_features, model, inputs)
    return Row(
        "ResNet50 features",
        f"{ours:.0f} /s",
        f"{theirs:.0f} /s",
        ours / theirs,
        f"{hardware.device_name()}, {embedder.precision}; cosine at least {cosine:.4f}",
        ("Frames to features", PAPER_VIDEO_S / ours, PAPER_VIDEO_S / theirs),
    )


def ours_from_video(recording: Recording, embedder: Embedder, folder: Path) -> None:
    write_frames(recording, folder / "frames.zip", size=SIZE)
    features = embedder.recording(FrameFile(folder / "frames.zip"), lambda _: None)
    write_features(folder / "features", features, precision=embedder.precision)


def theirs_from_video(video: Path, encoder: Encoder, model: torch.nn.Module, folder: Path) -> None:
    write_jpegs(video, folder)
    steps = [transforms.ToTensor(), transforms.Normalize(encoder.mean, encoder.std)]
    pictures = datasets.ImageFolder(folder, transforms.Compose(steps))
    loader = torch.utils.data.DataLoader(pictures, batch_size=BATCH, num_workers=2)
    torch.save(torch.cat([eager_features(model, batch) for batch, _ in loader]), folder / "all.pt")


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    hardware.configure()
    encoder = load_encoder(Trunk(int8=not getattr(options, "floats", False)))
    embedder, model = Embedder(encoder), eager_model(encoder)
    _, first = next(recordings(options, folder))
    write_frames(first, folder / "frames.zip", size=SIZE)
    yield compare_pictures(encoder, embedder, FrameFile(folder / "frames.zip"))
    for name, recording in recordings(options, folder):
        seconds, video = recording.seconds, recording.parts[0].path
        ours = seconds / timed(ours_from_video, recording, embedder, folder)
        with tempfile.TemporaryDirectory(dir=folder) as jpegs:
            theirs = seconds / timed(theirs_from_video, video, encoder, model, Path(jpegs))
        yield Row(
            f"Video to features, {name}",
            f"{ours:.0f} /s",
            f"{theirs:.0f} /s",
            ours / theirs,
            projected=("Video to features", PAPER_VIDEO_S / ours, PAPER_VIDEO_S / theirs),
        )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--floats", action="store_true")
    run(parser.parse_args(), measure)


if __name__ == "__main__":
    main()
