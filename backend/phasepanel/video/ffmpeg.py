"""Every run of the system's ffmpeg. It only ever reads raw frames from a pipe, so no sound,
metadata or hidden frame of a recording can reach what it writes.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import ffmpeg

from phasepanel.errors import UserError
from phasepanel.files import written_aside

# More threads cost memory and gain little; many cores are better spent on several procedures.
THREADS = min(os.cpu_count() or 1, 4)

_EXACT = "bicubic+accurate_rnd+full_chroma_int"
_ANONYMOUS = {"map_metadata": -1, "fflags": "+bitexact", "flags": "+bitexact"}
H264 = {
    "vcodec": "libx264",
    # The fastest preset, given back the tools that buy the most quality for their time. Ten seconds
    # of moving 720p then take under 3 MB, which a phone at 2 Mbit/s loads during one question.
    "preset": "ultrafast",
    "x264-params": "cabac=1:deblock=1,1:8x8dct=1:partitions=i8x8:bframes=3:pbratio=1.6",
    "crf": 23,
    "pix_fmt": "yuv420p",
    "threads": THREADS,
}
_MP4 = {"format": "mp4", **H264, "movflags": "+faststart", **_ANONYMOUS}
_JPEG = {"format": "image2", "update": 1, "vcodec": "mjpeg", "q:v": 2, **_ANONYMOUS}
# glibc would give each frame's memory back to the system and ask for it again, which takes a tenth
# of ffmpeg's time.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**25)}


def find_ffmpeg() -> str:
    program = shutil.which("ffmpeg")
    if program is None:
        raise UserError(
            "ffmpeg is not installed. Install version 5.1 or newer: `sudo apt install ffmpeg` on "
            "Debian or Ubuntu, `brew install ffmpeg` on macOS."
        )
    return program


def encode_rgb(
    frames: Iterable[bytes], path: Path, *, width: int, height: int, fps: Fraction | int
) -> None:
    """Write RGB frames (3 bytes a pixel, even sides) as an H.264 MP4 in limited-range BT.709."""
    video = (
        _piped("rgb24", (width, height), fps)
        .filter("scale", out_color_matrix="bt709", out_range="tv", flags=_EXACT)
        .filter("format", "yuv420p")
    )
    with written_aside(path) as aside:
        _run(_tagged(video).output(_address(aside), **_MP4), frames)


def encode_stimuli(
    frames: Iterable[bytes | memoryview],
    *,
    count: int,
    size: tuple[int, int],
    fps: Fraction,
    still: Path,
    snippets: Mapping[Path, int],
) -> None:
    """Of `count` BT.709 yuv420p frames, write the last as a JPEG and the last n as each snippet."""
    copies = _tagged(_piped("yuv420p", size, fps)).filter_multi_output("split")

    def last(copy: int, frames: int) -> Any:
        return copies[copy].trim(start_frame=count - frames).setpts("PTS-STARTPTS")

    # Browsers read every JPEG as full-range BT.601, whatever the video was.
    picture = (
        last(0, 1)
        .filter("scale", in_color_matrix="bt709", in_range="tv", flags=_EXACT)
        .filter("format", "rgb24")
        .filter("scale", out_color_matrix="bt601", out_range="pc", flags=_EXACT)
        .filter("format", "yuvj444p")
    )
    with ExitStack() as stack:

        def aside(path: Path) -> str:
            return _address(stack.enter_context(written_aside(path)))

        outputs = [picture.output(aside(still), **_JPEG)]
        for copy, (path, length) in enumerate(snippets.items(), start=1):
            outputs.append(last(copy, length).output(aside(path), r=str(fps), **_MP4))
        _run(ffmpeg.merge_outputs(*outputs), frames)


def _piped(pixel_format: str, size: tuple[int, int], fps: Fraction | int) -> Any:
    return ffmpeg.input(
        "pipe:0", format="rawvideo", pix_fmt=pixel_format, s="{}x{}".format(*size), framerate=fps
    )


def _tagged(video: Any) -> Any:
    return video.filter("setsar", 1).filter(
        "setparams", range="tv", colorspace="bt709", color_primaries="bt709", color_trc="bt709"
    )


def _address(path: Path) -> str:
    return f"file:{path.absolute()}"


def _run(outputs: Any, frames: Iterable[bytes | memoryview]) -> None:
    command = outputs.compile(cmd=[find_ffmpeg(), "-loglevel", "error", "-xerror"])
    # A file, because ffmpeg would block on a full pipe while we block on its input.
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stderr=log,
            pipesize=2**20,
            env=_KEEP_MEMORY | os.environ,
        )
        assert process.stdin
        try:
            with suppress(BrokenPipeError), process.stdin as pipe:  # The log says why it left.
                for frame in frames:
                    pipe.write(frame)
        except BaseException:
            process.kill()
            raise
        finally:
            process.wait()
        if process.returncode:
            log.seek(0)
            said = log.read(1000).decode(errors="replace").strip()
            raise UserError(
                f"ffmpeg stopped with status {process.returncode}: {said or 'no message'}. Check "
                "that the media folder is writable and has room, and that ffmpeg has libx264."
            )
