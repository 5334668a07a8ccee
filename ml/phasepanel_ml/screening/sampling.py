"""Decoding the few frames of a snippet that screening looks at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import av
from PIL import Image

SAMPLE_GAP_S = 0.5

# Type that is 3% of the picture high is found at 352 lines. A smaller picture has blurred it, and
# is enlarged further to make up for that.
_LINES, _ENLARGED_LINES = 352, 448
# The text detector takes only multiples of this.
STRIDE = 32


@dataclass(frozen=True)
class Timing:
    """When a snippet's frames start, in seconds."""

    frames_s: list[float]
    # Those that depend on no later frame. They can be decoded without the others.
    anchors_s: list[float]


def timing_of(snippet: Path) -> Timing:
    with av.open(snippet) as file:
        stream = file.streams.video[0]
        assert stream.time_base
        stamps = [packet.pts for packet in file.demux(stream) if packet.pts is not None]
        if not stamps or len(stamps) < stream.frames:
            raise ValueError("it is cut short")
        times_s = [float(stamp * stream.time_base) for stamp in stamps]
    return Timing(sorted(times_s), sorted(set(accumulate(times_s, max))))


def spaced(times_s: Sequence[float], gap_s: float) -> list[int]:
    """The indices of the fewest of these rising times that leave no gap longer than `gap_s`.

    The last time is among them, and the stretch from time 0 to the first counts as a gap.
    """
    chosen = [len(times_s) - 1]
    for index in reversed(range(len(times_s) - 1)):
        if index:
            needed = times_s[chosen[-1]] - times_s[index - 1] > gap_s + 1e-6
        else:
            needed = times_s[chosen[-1]] > gap_s - 1e-6
        if needed:
            chosen.append(index)
    return chosen[::-1]


def sample_times(timing: Timing) -> list[float]:
    """The first and last frames, and enough between to show whatever lasts `SAMPLE_GAP_S`."""
    close = all(b - a <= SAMPLE_GAP_S + 1e-6 for a, b in pairwise(timing.anchors_s))
    times_s = timing.anchors_s if close else timing.frames_s
    return [times_s[index] for index in sorted({0, *spaced(times_s, SAMPLE_GAP_S)})]


def snippet_pictures(snippet: Path, timing: Timing) -> Iterator[Image.Image]:
    """The frames at `sample_times`, at the size that screening works at."""
    wanted_s = sample_times(timing)
    with av.open(snippet) as file:
        stream = file.streams.video[0]
        stream.codec_context.thread_count = 1
        if set(wanted_s) <= set(timing.anchors_s):
            stream.codec_context.skip_frame = "BIDIR"
        width, height = _working_size(stream.codec_context.width, stream.codec_context.height)
        scaler = av.video.reformatter.VideoReformatter()
        for frame in file.decode(stream):
            assert frame.time is not None
            if wanted_s and abs(frame.time - wanted_s[0]) < 1e-6:
                del wanted_s[0]
                scaled = scaler.reformat(frame, width, height, "rgb24", interpolation="BICUBIC")
                yield Image.fromarray(scaled.to_ndarray())
    if wanted_s:
        raise ValueError("some of its frames cannot be decoded")


def still_picture(still: Path) -> Image.Image:
    with Image.open(still) as picture:
        return picture.convert("RGB").resize(_working_size(*picture.size), Image.Resampling.BICUBIC)


def _working_size(width: int, height: int) -> tuple[int, int]:
    lines = _LINES if height >= _LINES else _ENLARGED_LINES
    return STRIDE * max(1, round(width * lines / height / STRIDE)), lines
