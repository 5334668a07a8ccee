"""Opening a video file, and nothing but that file."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from phasepanel.video.recording import VideoError

if TYPE_CHECKING:  # The class is generic only in PyAV's stubs.
    VideoPacket = av.Packet[VideoStream]
else:
    VideoPacket = av.Packet

# Playlist formats (HLS, concat, DASH) would open other files and addresses.
_ONLY_THIS_FILE = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,mxf,flv",
    "protocol_whitelist": "file",
}
_PLAYLIST_MARKS = (b"#EXTM3U", b"ffconcat", b"<MPD", b"[playlist]")


def damaged(path: Path, cause: str) -> VideoError:
    return VideoError(f"{path.name} is corrupt or truncated: {cause}. Copy or export it again.")


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and its main video stream. FFmpeg's errors leave the block as `VideoError`."""
    with _open(path) as container:
        streams = [
            s for s in container.streams.video if not s.disposition & Disposition.attached_pic
        ]
        if not streams:
            raise VideoError(f"{path.name} has no video stream. Give the file with the picture.")
        if any(stream.codec_context is None for stream in streams):
            raise VideoError(f"{path.name} uses an unknown video codec. Export it as H.264.")
        try:
            yield (
                container,
                max(
                    streams,
                    key=lambda stream: stream.codec_context.width * stream.codec_context.height,
                ),
            )
        except av.FFmpegError as error:
            raise damaged(path, f"its video cannot be decoded ({error.strerror})") from error


def _open(path: Path) -> InputContainer:
    try:
        with path.open("rb") as file:
            head = file.read(512)
    except OSError as error:
        raise VideoError(
            f"{path} cannot be read ({error.strerror}). Recordings are read in place: "
            "put it back, or import it from where it is now."
        ) from error
    try:
        return av.open(f"file:{path.absolute()}", container_options=_ONLY_THIS_FILE)
    except av.FFmpegError as error:
        if any(mark in head for mark in _PLAYLIST_MARKS):
            raise VideoError(
                f"{path.name} is a playlist, not a video. Give the video files themselves."
            ) from error
        cause = "it cannot be opened as MP4, MOV, MKV, AVI, MPG, TS, WMV, MXF or FLV video"
        raise damaged(path, cause if head else "it is empty") from error


def packets_from(
    container: InputContainer, stream: VideoStream, stamp_s: Fraction | None
) -> Iterator[VideoPacket]:
    """Packets from a keyframe near this time on the file's own clock; None, just after opening,
    gives the first. A seek can land late, so callers check what they get.
    """
    if stamp_s is not None:
        assert stream.time_base
        container.seek(int(stamp_s / stream.time_base), stream=stream)
    packets = _unbroken(container, stream)
    if stamp_s is not None and container.format.name == "mpeg":
        # The seek lands inside a frame, whose remains take the next frame's timestamp and make
        # those after it late, up to the next packet that carries its own (and so has a position).
        next(packets, None)
        packets = dropwhile(lambda packet: packet.pos is None, packets)
    return dropwhile(lambda packet: not packet.is_keyframe, packets)


def _unbroken(container: InputContainer, stream: VideoStream) -> Iterator[VideoPacket]:
    """The stream's packets, with an error where frames are missing.

    FFmpeg passes over damaged bytes in silence, which would freeze or shift the picture.
    """
    is_avi = container.format.name == "avi"
    suspect: deque[bool] = deque(maxlen=5)
    previous_dts = None
    for packet, after_unread_bytes in _demux(container, stream):
        suspect.append(packet.is_corrupt or after_unread_bytes)
        if packet.dts is not None:
            # A gap alone is a variable rate, and a flag alone a harmless join.
            gap = 0 if previous_dts is None else packet.dts - previous_dts
            lost = any(suspect) and gap > 2.5 * (packet.duration or gap)
            if lost or (is_avi and _is_misplaced(stream, packet.dts, packet.pos)):
                raise damaged(Path(container.name), "some of its frames are missing")
            previous_dts = packet.dts
        yield packet


def _demux(container: InputContainer, stream: VideoStream) -> Iterator[tuple[VideoPacket, bool]]:
    """The stream's packets, each with whether unreadable bytes came before it.

    Matroska flags no damage, so there we watch for bytes that belong to no packet.
    """
    if not container.format.name.startswith("matroska"):
        yield from ((packet, False) for packet in container.demux(stream) if packet.size)
        return
    read_to, unread = None, False
    for packet in container.demux():
        if packet.size and packet.pos is not None:
            unread = unread or (read_to is not None and packet.pos - read_to > 256)
            read_to = max(read_to or 0, packet.pos) + packet.size
            if packet.stream_index == stream.index:
                yield cast(VideoPacket, packet), unread
                unread = False


def _is_misplaced(stream: VideoStream, dts: int, position: int | None) -> bool:
    """Whether an AVI packet lies elsewhere than the file's index says.

    AVI tells time by counting frames, so after a lost one they disagree with its index.
    """
    found = stream.index_entries.search_timestamp(dts, any_frame=True)
    if found < 0 or position is None:
        return False
    entry = stream.index_entries[found]
    return entry.timestamp == dts and abs(entry.pos - position) > 8
