"""The videos that benchmarks work on: real footage, looped and encoded again."""

import argparse
import functools
import itertools
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from phasepanel.video.cut import cut
from phasepanel.video.probe import probe
from phasepanel.video.recording import Part, Recording

FPS, SNIPPET_S, SIZE = 25, 10, 224
LINES = (720, 1080)
# Not multiples of the rate, so that whole seconds do not happen to be keyframes.
KEYFRAME_INTERVALS = (30, 240)
# Whole keyframe intervals of either length, so that the loop needs encoding only once.
LOOP_FRAMES = 240
LOOPS, TINY_LOOPS = 13, 2


def ffmpeg(*arguments: str | Path) -> str:
    """Strings are split into words, and paths are kept whole."""
    words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]
    command = ["ffmpeg", "-nostdin", "-y", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def recording_of(path: Path) -> Recording:
    return Recording((Part(path, path.name, probe(path).duration_s),))


def recordings(options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, Recording]]:
    """Two minutes of video at each size and keyframe interval, with a name for the table."""
    if options.footage is None:
        sys.exit("Name some surgical video with --footage, or set PHASEPANEL_REAL_DATA.")
    kinds = list(itertools.product(LINES, KEYFRAME_INTERVALS))
    for lines, interval in kinds[:1] if options.tiny else kinds:
        loops = TINY_LOOPS if options.tiny else LOOPS
        yield (
            f"{lines}p, keyframe every {interval}",
            looped(options.footage, folder, lines, interval, loops),
        )


def write_stimuli(options: argparse.Namespace, folder: Path, media_dir: Path) -> None:
    """The still and the snippet that `add_study` names, cut as the product cuts them."""
    _, recording = next(recordings(options, folder))
    still = media_dir / "stimuli" / "test.jpg"
    still.parent.mkdir(parents=True, exist_ok=True)
    cut(recording, SNIPPET_S, still=still, snippets={SNIPPET_S: still.with_suffix(".mp4")})


@functools.cache
def looped(footage: Path, folder: Path, lines: int, interval: int, loops: int) -> Recording:
    loop, path = folder / "loop.mp4", folder / f"{lines}-{interval}.mp4"
    encoding = f"-vf fps={FPS},scale=-2:{lines} -preset fast -crf 21 -g {interval}"
    ffmpeg("-stream_loop -1 -i", footage, f"-an -frames:v {LOOP_FRAMES} {encoding}", loop)
    ffmpeg(f"-stream_loop {loops - 1} -i", loop, "-c copy", path)
    return recording_of(path)
