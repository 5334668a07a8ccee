"""Decoding packets into frames that know their time on the file's own clock."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

from av import VideoFrame
from av.video.frame import PictureType
from av.video.stream import VideoStream

from phasepanel.video.container import VideoPacket, damaged

Stamped = tuple[Fraction, VideoFrame]


def has_packet_stamps(stream: VideoStream) -> bool:
    """Whether each packet says when its frame is shown, so that it can be judged undecoded."""
    if stream.container.format.name == "mpeg":
        return stream.codec_context.name in ("mpeg1video", "mpeg2video")
    return not _stamps_in_stored_order(stream)


def _stamps_in_stored_order(stream: VideoStream) -> bool:
    """Whether the timestamps follow the order of storage instead of that of showing.

    These formats number frames as they are stored, which with B-frames is not as shown.
    """
    return stream.container.format.name in ("avi", "asf") and stream.codec_context.has_b_frames


def decode(path: Path, stream: VideoStream, packet: VideoPacket | None) -> list[VideoFrame]:
    """The frames that this packet releases; None releases the rest."""
    frames = stream.codec_context.decode(packet)
    if any(frame.is_corrupt for frame in frames):
        raise damaged(path, "some of its frames are damaged")
    return frames


def stands_alone(frame: VideoFrame) -> bool:
    """Whether the frame is a whole picture without those before it.

    False for the "keyframes" of intra refresh, which renew the picture a strip at a time.
    """
    return frame.key_frame or frame.pict_type == PictureType.I


def base_rate(stream: VideoStream) -> Fraction:
    # MPG stamps only some frames, and FFmpeg's guess from those can be far too low.
    stated = stream.codec_context.framerate if stream.container.format.name == "mpeg" else None
    rate = stated or stream.guessed_rate or stream.average_rate or 25
    return Fraction(rate.numerator, rate.denominator)


def decode_all(
    path: Path, stream: VideoStream, packets: Iterable[VideoPacket]
) -> Iterator[Stamped]:
    """Every frame, from the first that is sure to be whole and whose time is known."""
    assert stream.time_base
    by_release = _stamps_in_stored_order(stream)
    step_s = 1 / base_rate(stream)
    stamp_s, keyframes, whole = None, 0, False
    for packet in chain(packets, [None]):
        if packet is not None:
            keyframes += packet.is_keyframe
            whole = whole or packet.is_discard  # An edit list can hide the keyframe itself.
        for frame in decode(path, stream, packet):
            whole = whole or stands_alone(frame) or keyframes > 3
            ticks = frame.dts if by_release else frame.pts
            if ticks is not None:
                stamp_s = ticks * stream.time_base
            elif stamp_s is not None:
                stamp_s += step_s
            if whole and stamp_s is not None:
                yield stamp_s, frame
