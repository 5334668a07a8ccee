"""The one definition of time: the frame at `t` is the last whose timestamp is at most `t`.

Time zero is the first frame shown, and each part starts where the one before it ends.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise
from pathlib import Path

from av import VideoFrame
from av.video.stream import VideoStream

from phasepanel.video.container import VideoPacket, damaged, open_video, packets_from
from phasepanel.video.probe import Info, probe
from phasepanel.video.recording import Part, Recording, VideoError
from phasepanel.video.stamps import decode, decode_all, has_packet_stamps, stands_alone

# No codec stores a frame more than 16 places from where it is shown; fields double that.
_LOOKAHEAD = 34


def frames_at(
    recording: Recording, times_s: Sequence[Fraction], *, threads: int = 1
) -> Iterator[tuple[Info, VideoFrame]]:
    """The frame on screen at each of these ascending times, with the file that it is from."""
    joins_s = recording.joins_s
    if times_s[0] < 0 or times_s[-1] >= joins_s[-1]:
        outside_s = times_s[0] if times_s[0] < 0 else times_s[-1]
        raise VideoError(
            f"{recording.parts[0].path.name} has no frame at {float(outside_s):.0f} s: "
            f"the recording lasts {recording.duration_s:.1f} s."
        )
    for part, (start_s, end_s) in zip(recording.parts, pairwise(joins_s), strict=True):
        inside = times_s[bisect_left(times_s, start_s) : bisect_left(times_s, end_s)]
        if inside:
            info = _unchanged(part)
            stamps_s = [time_s - start_s + info.origin_s for time_s in inside]
            for frame in _frames_of_file(part.path, info, stamps_s, threads):
                yield info, frame


def _unchanged(part: Part) -> Info:
    info = probe(part.path)
    if abs(info.duration_s - part.duration_s) > 1:
        raise VideoError(
            f"{part.path.name} lasted {part.duration_s:.0f} s when it was imported and now lasts "
            f"{info.duration_s:.0f} s. Put the original back, or import it again."
        )
    return info


def _frames_of_file(
    path: Path, info: Info, stamps_s: list[Fraction], threads: int
) -> Iterator[VideoFrame]:
    """The frames of one file at these times on its own clock.

    Each attempt stops at the first frame that it cannot vouch for; the next starts earlier.

    Seeks land late in MPEG streams, and some keyframes (intra refresh) give no picture at once,
    which only decoding everything overcomes.
    """
    # Interlaced video can store each field as a packet, and a frame needs both.
    done, back_s, skipping = 0, 0, not info.interlaced
    while done < len(stamps_s):
        start_s = stamps_s[done] - back_s if stamps_s[done] - back_s > info.origin_s else None
        with open_video(path) as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = threads
            skipping = skipping and has_packet_stamps(stream)
            read = _decode_needed if skipping else _decode_everything
            try:
                for frame in read(
                    path, stream, packets_from(container, stream, start_s), stamps_s[done:]
                ):
                    done += 1
                    yield frame
            except _NoPictureError:
                skipping = False
                continue
        if start_s is None and done < len(stamps_s):
            if not skipping:
                time_s = float(stamps_s[done] - info.origin_s)
                raise damaged(path, f"it has no frame at {time_s:.0f} s")
            skipping = False
        back_s = back_s * 3 or 1


class _NoPictureError(Exception):
    """Decoding only some packets did not give a wanted frame, or not a whole one."""


def _decode_everything(
    path: Path, stream: VideoStream, packets: Iterator[VideoPacket], stamps_s: list[Fraction]
) -> Iterator[VideoFrame]:
    waiting = deque(stamps_s)
    on_screen = None
    for stamp_s, frame in decode_all(path, stream, packets):
        while waiting and waiting[0] < stamp_s:
            if on_screen is None:
                return
            waiting.popleft()
            yield on_screen
        if not waiting:
            return
        on_screen = frame
    if on_screen is not None:
        yield from [on_screen] * len(waiting)


def _decode_needed(
    path: Path, stream: VideoStream, packets: Iterator[VideoPacket], stamps_s: list[Fraction]
) -> Iterator[VideoFrame]:
    assert stream.time_base
    ticks = [math.floor(stamp_s / stream.time_base) for stamp_s in stamps_s]
    # For each wanted packet's timestamp, how many of the times fall on its frame.
    owed: dict[int, int] = {}
    starting = True
    for packet in _needed(packets, ticks, owed):
        # The decoder knows which frames no other refers to, and passes over them unless wanted.
        wanted = packet is None or packet.pts in owed
        stream.codec_context.skip_frame = "DEFAULT" if wanted else "NONREF"
        starting = starting and not (packet is not None and packet.is_discard)
        for frame in decode(path, stream, packet):
            if starting and not stands_alone(frame):
                raise _NoPictureError
            starting = False
            if frame.pts in owed:
                if frame.pts != min(owed):
                    raise _NoPictureError
                yield from [frame] * owed.pop(frame.pts)
        if packet is None:
            if owed:
                raise _NoPictureError
            stream.codec_context.flush_buffers()
            starting = True


def _needed(
    packets: Iterator[VideoPacket], ticks: list[int], owed: dict[int, int]
) -> Iterator[VideoPacket | None]:
    """The packets from each wanted frame's keyframe up to that frame, noting it in `owed`.

    None ends a run. Nothing is given if the first keyframe is later than the first time.
    """
    ahead = deque(islice(packets, _LOOKAHEAD))
    if not ahead or ahead[0].pts is None or ahead[0].pts > ticks[0]:
        return
    shown = sorted(_shown(ahead))
    held: list[VideoPacket] = []
    run_start, left = ahead[0].pts, len(ticks)
    while ahead and left:
        packet = ahead.popleft()
        for later in islice(packets, 1):
            ahead.append(later)
            for pts in _shown([later]):
                insort(shown, pts)
        if packet.pts is None:
            raise _NoPictureError
        if packet.is_keyframe and held:
            # In an open group, frames stored after the keyframe but shown before it need the
            # group before.
            leading = min(_shown([packet, *ahead]), default=packet.pts)
            if bisect_left(ticks, leading) >= bisect_left(ticks, packet.pts):
                held, run_start = [], packet.pts
                yield None
        if packet.pts < run_start:
            continue
        held.append(packet)
        if count := _times_on(packet, shown, ticks):
            owed[packet.pts] = count
            left -= count
            yield from held
            held = []
        del shown[: -3 * _LOOKAHEAD]
    yield None


def _shown(packets: Iterable[VideoPacket]) -> list[int]:
    return [packet.pts for packet in packets if packet.pts is not None and not packet.is_discard]


def _times_on(packet: VideoPacket, shown: list[int], ticks: list[int]) -> int:
    """How many of the times fall between this packet's timestamp and the next one shown."""
    if packet.is_discard or packet.pts is None:
        return 0
    following = bisect_right(shown, packet.pts)
    stop = bisect_left(ticks, shown[following]) if following < len(shown) else len(ticks)
    return stop - bisect_left(ticks, packet.pts)
