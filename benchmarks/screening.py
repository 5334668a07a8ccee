"""Screening items at 720p, against the time that it took to cut them.

python -m benchmarks.screening [--footage VIDEO]
"""

import argparse
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.footage import SNIPPET_S, recordings
from benchmarks.measuring import Row, parser_for, run, timed
from phasepanel.ml_process import perform
from phasepanel.video.cut import cut
from phasepanel_spec.screening import Screen, StimulusFile

ITEMS = 17


def wall_and_cpu_s(work: Callable[[], object]) -> tuple[float, float]:
    """CPU seconds include those of the processes that it starts."""
    before_s = sum(os.times()[:4])
    return timed(work), sum(os.times()[:4]) - before_s


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    name, recording = next(recordings(options, folder))
    items, stimuli = 1 if options.tiny else ITEMS, []

    def cut_all() -> None:
        for number in range(items):
            second = SNIPPET_S + (recording.seconds - SNIPPET_S) * number // items
            still, snippet = folder / f"{second}.jpg", folder / f"{second}.mp4"
            cut(recording, second, still=still, snippets={SNIPPET_S: snippet})
            stimuli.extend(
                StimulusFile(key=path.name, procedure=name, item=path.stem, path=path, kind=kind)
                for kind, path in (("still", still), ("snippet", snippet))
            )

    def screen(files: list[StimulusFile]) -> None:
        perform(Screen(stimuli=files, cache=folder / "screening"), lambda *_: None)

    cutting = wall_and_cpu_s(cut_all)
    # Downloads the weights if need be. The next run clears this from the cache.
    screen([stimuli[0].model_copy(update={"key": "first"})])
    screening = wall_and_cpu_s(lambda: screen(stimuli))
    for clock, ours_s, cutting_s in zip(("wall", "CPU"), screening, cutting, strict=True):
        yield Row(
            f"Screen an item at 720p, {clock} time",
            f"{ours_s / items:.2f} s",
            f"{cutting_s / items:.2f} s",
            cutting_s / ours_s,
            f"against cutting it; {items} items, with the start of the process",
        )


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)
