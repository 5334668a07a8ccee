import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.items.prepared import pool
from tests.support.commands import environment
from tests.support.studies import add_study
from tests.video.clips import ffmpeg, numbered

# Each decoding and encoding thread holds frames, so measure with the most that any machine gets.
ON_MANY_CORES = "import os; os.cpu_count = lambda: 64; from phasepanel.cli import main; main()"


def resident_mb(pid):
    """Of a process and all its descendants."""
    total = 0
    with suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            # Between fork and exec a child is its parent's memory under another number.
            own = Path(f"/proc/{pid}/cmdline").read_bytes()
            for child in children.read_text().split():
                if Path(f"/proc/{child}/cmdline").read_bytes() != own:
                    total += resident_mb(child)
    return total


def peak_mb(store, *arguments):
    peak, command = 0, [sys.executable, "-c", ON_MANY_CORES, *arguments]
    with subprocess.Popen(command, env=environment(store)) as process:
        while process.poll() is None:
            peak = max(peak, resident_mb(process.pid))
            time.sleep(0.05)
    assert process.returncode == 0
    return peak


@pytest.mark.acceptance
def test_two_hours_of_1080p_stay_under_500_mb(store, tmp_path):
    study, videos, table = add_study(store), tmp_path / "videos", tmp_path / "phases.csv"
    videos.mkdir()
    loop = numbered(
        tmp_path / "loop.mp4", frames=100, first=1, size=(1440, 1080), filters="pad=1920:0:240"
    )
    ffmpeg("-stream_loop 1799 -i", loop, "-c copy", videos / "long.mp4")
    table.write_text("video,phase,start_s,end_s\nlong,Preparation,0,7200\n")
    peaks = [
        peak_mb(store, "import", study.slug, "--videos", videos, "--annotations", table),
        peak_mb(store, "prepare", study.slug, "--cut-only"),
    ]
    assert len(pool(store, study)) == 1
    assert 50 < min(peaks) <= max(peaks) < 500
