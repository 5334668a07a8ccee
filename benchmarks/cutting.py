"""Cutting an item's still and snippet, against two ffmpeg commands with default settings.

python -m benchmarks.cutting [--footage VIDEO]

The limit is decoding and encoding alone: one ffmpeg command that makes the snippet with the same
encoder settings, and neither makes a still nor measures any picture.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.footage import FPS, SNIPPET_S, ffmpeg, recordings
from benchmarks.measuring import PAPER_ITEMS, Row, parser_for, run, timed
from phasepanel.video.cut import cut
from phasepanel.video.ffmpeg import H264
from phasepanel.video.recording import Recording

ITEMS = 2
AT_720_LINES = "scale=-2:720"


def compare(name: str, recording: Recording, folder: Path, items: int) -> Row:
    source = recording.parts[0].path
    still, ours, theirs = folder / "still.jpg", folder / "ours.mp4", folder / "theirs.mp4"
    ours_s = theirs_s = limit_s = 0.0
    encoding = " ".join(f"-{name} {value}" for name, value in H264.items())
    similarities, sizes = [], []
    for number in range(items):
        second = SNIPPET_S + (recording.seconds - SNIPPET_S) * (2 * number + 1) // (2 * items)
        window = f"-ss {second - SNIPPET_S + 1 / FPS:.2f} -t {SNIPPET_S} -i"
        ours_s += timed(cut, recording, second, still=still, snippets={SNIPPET_S: ours})
        limit_s += timed(ffmpeg, window, source, f"-vf {AT_720_LINES} {encoding}", theirs)
        theirs_s += timed(ffmpeg, window, source, f"-vf {AT_720_LINES}", theirs)
        theirs_s += timed(
            ffmpeg, f"-ss {second} -i", source, f"-vf {AT_720_LINES} -frames 1", still
        )
        graph = f"-lavfi [1]{AT_720_LINES},setpts=N/{FPS}/TB[source];[0][source]ssim -f null -"
        said = ffmpeg("-i", ours, window, source, graph)
        similarities.append(float(re.findall(r"All:([\d.]+)", said)[0]))
        sizes.append(ours.stat().st_size / theirs.stat().st_size)
    ours_s, theirs_s, limit_s = ours_s / items, theirs_s / items, limit_s / items
    return Row(
        f"Cut an item, {name}",
        f"{ours_s:.2f} s",
        f"{theirs_s:.2f} s",
        theirs_s / ours_s,
        f"{ours_s / limit_s - 1:+.0%} on decoding and encoding alone; "
        f"SSIM at least {min(similarities):.3f}; size at most {max(sizes):.2f}x",
        ("Cut every item", ours_s * PAPER_ITEMS, theirs_s * PAPER_ITEMS),
    )


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    for name, recording in recordings(options, folder):
        yield compare(name, recording, folder, 1 if options.tiny else ITEMS)


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)
