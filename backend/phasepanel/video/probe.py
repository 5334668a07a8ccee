"""What a video file holds, measured from its two ends so that it is quick at any length."""

import hashlib
import struct
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from av import VideoFrame
from av.container import InputContainer
from av.video.stream import VideoStream

from phasepanel.video.container import damaged, open_video, packets_from
from phasepanel.video.recording import VideoError
from phasepanel.video.stamps import base_rate, decode_all, has_packet_stamps

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".mxf", ".flv"}
    | {".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts"}
)
MAX_HOURS = 12
MAX_PIXELS = 4096 * 2304


@dataclass(frozen=True, slots=True)
class Info:
    """What a video file holds. `width` and `height` are as shown: upright, in square pixels.

    `fps` is the mean rate, and `base_fps` the rate at which a variable-rate file runs when it drops
    nothing. `origin_s` is the first frame's time on the file's own clock. `turns` are the filters
    that put a decoded frame upright. `lead_s` is for how long sound plays before the first frame.
    """

    duration_s: float
    fps: Fraction
    width: int
    height: int
    base_fps: Fraction
    origin_s: Fraction
    turns: tuple[str, ...]
    interlaced: bool
    lead_s: float


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def probe(path: Path) -> Info:
    """Measure a video file.

    Raises `VideoError` for a file that is unreadable, cut short or beyond the limits.
    """
    state = path.stat() if path.is_file() else None
    return _probe(path.absolute(), state and (state.st_size, state.st_ctime_ns))


@lru_cache(maxsize=64)
def _probe(path: Path, _version: object) -> Info:
    with open_video(path) as (container, stream):
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_PIXELS:
            raise VideoError(
                f"{path.name} is {width} x {height}, beyond the limit of 4K "
                "(4096 x 2304). Export it at a smaller size."
            )
        first = next(decode_all(path, stream, packets_from(container, stream, None)), None)
        if first is None:
            raise damaged(path, "it has no frame that can be decoded")
        origin_s, frame = first
        fps, base_fps = _rates(container, stream)
        width = round(frame.width * (stream.sample_aspect_ratio or 1))
        turns = _turns(frame)
        size = (frame.height, width) if "transpose" in turns else (width, frame.height)
        promised_s = _promised_s(container, stream)
        lead_s = float(origin_s - min([origin_s, *_sound_starts_s(container)]))
        if container.format.name in ("mpeg", "mpegts"):
            _check_clock(path, container, stream)
    duration_s = _duration_s(path, origin_s, promised_s, fps)
    if duration_s > MAX_HOURS * 3600 + 1:
        raise VideoError(
            f"{path.name} lasts {float(duration_s) / 3600:.1f} hours, beyond the limit of "
            f"{MAX_HOURS} hours. Trim it to the operation."
        )
    interlaced = frame.interlaced_frame
    return Info(float(duration_s), fps, *size, base_fps, origin_s, turns, interlaced, lead_s)


def _sound_starts_s(container: InputContainer) -> list[Fraction]:
    sounds = container.streams.audio
    return [s.start_time * s.time_base for s in sounds if s.start_time is not None and s.time_base]


def _rates(container: InputContainer, stream: VideoStream) -> tuple[Fraction, Fraction]:
    base = base_rate(stream)
    average = stream.average_rate or base
    mean = Fraction(average.numerator, average.denominator)
    # The means of AVI and MPG count fillers or miss frames. A tiny difference is rounding.
    if container.format.name in ("avi", "mpeg") or abs(mean / base - 1) < 1e-4:
        return base, base
    return mean, max(mean, base)


def _turns(frame: VideoFrame) -> tuple[str, ...]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return ()
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    sideways = abs(b) > abs(a)
    needed = {
        "transpose": sideways,
        "hflip": (c if sideways else a) < 0,
        "vflip": (b if sideways else d) < 0,
    }
    return tuple(name for name, yes in needed.items() if yes)


def _promised_s(container: InputContainer, stream: VideoStream) -> Fraction:
    """The length that the header gives; 0 if it gives none."""
    assert stream.time_base
    if container.format.name == "avi":
        return (stream.frames or 0) * stream.time_base
    if stream.duration:
        return stream.duration * stream.time_base
    return Fraction(container.duration or 0, 10**6)


def _check_clock(path: Path, container: InputContainer, stream: VideoStream) -> None:
    """Refuse a file whose timestamps start again part-way.

    MPEG streams can be glued together byte by byte, and a time then names several frames.
    """
    stamps = []
    for step in range(32):
        container.seek(path.stat().st_size * step // 32, unsupported_byte_offset=True)
        found = (p.dts * p.time_base for p in container.demux(stream) if p.dts is not None)
        stamps.append(next(found, None))
    if any(later < earlier - 1 for earlier, later in pairwise(s for s in stamps if s is not None)):
        raise VideoError(
            f"The clock of {path.name} starts again part-way. Give its pieces as part files in "
            "a folder, or rewrite it with `ffmpeg -i FILE -c copy NEW.mkv`."
        )


def _duration_s(path: Path, origin_s: Fraction, promised_s: Fraction, fps: Fraction) -> Fraction:
    """The time from the first frame to the end of the last.

    The header's length will not do, since it counts hidden frames and sound too.
    """
    back_s = 1
    while True:
        start_s = origin_s + promised_s - back_s if back_s < promised_s else None
        with open_video(path) as (container, stream):
            end_s = _end_s(path, container, stream, start_s, fps)
            tick_s = stream.time_base or 0
        if end_s is not None:
            break
        if start_s is None:
            raise damaged(path, "it has no frame that can be decoded")
        back_s *= 4
    duration_s = end_s - origin_s
    if duration_s < promised_s - 1 - 2 / fps and not _goes_on(path, start_s, promised_s):
        raise damaged(path, f"it ends after {float(duration_s):.0f} of {float(promised_s):.0f} s")
    # Matroska rounds to milliseconds, which would add up over part files.
    whole_frames_s = round(duration_s * fps) / fps
    return whole_frames_s if abs(whole_frames_s - duration_s) <= 1.5 * tick_s else duration_s


def _end_s(
    path: Path,
    container: InputContainer,
    stream: VideoStream,
    start_s: Fraction | None,
    fps: Fraction,
) -> Fraction | None:
    packets = packets_from(container, stream, start_s)
    if not has_packet_stamps(stream):
        return max((s + 1 / fps for s, _ in decode_all(path, stream, packets)), default=None)
    shown = (p for p in packets if p.pts is not None and not p.is_discard)
    last = max(shown, key=lambda packet: packet.pts or 0, default=None)
    if last is None:
        return None
    length_s = (last.duration or 0) * last.time_base
    if container.format.name == "avi" or not length_s:
        length_s = 1 / fps
    return (last.pts or 0) * last.time_base + length_s


def _goes_on(path: Path, start_s: Fraction | None, promised_s: Fraction) -> bool:
    """Whether the file is whole after all: its header gave the end of the sound, or of a clock
    that does not start at zero.
    """
    with open_video(path) as (container, stream):
        if container.format.name in ("mpeg", "mpegts"):
            return True  # They have no header: the length was FFmpeg's estimate.
        if container.format.name.startswith(("mov", "avi")):
            return False
        packets_from(container, stream, start_s)
        stamps = (p.pts * p.time_base for p in container.demux() if p.pts is not None)
        return max(stamps, default=0) >= promised_s - 1
