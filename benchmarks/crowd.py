"""1,000 participants at once on PostgreSQL, alone and while a model trains on the same machine.

    python -m benchmarks.crowd [--footage VIDEO] [--participants N]

Each answers every 10 s and then loads a stimulus: half of them stills, and half snippets. Like the
page, they check their stimuli's versions after each answer and again 5 s later. An answer is timed
from the moment at which it was due, so a server that falls behind cannot hide it.
"""

import argparse
import asyncio
import gc
import random
import resource
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import uvloop

from benchmarks.footage import recordings, write_stimuli
from benchmarks.measuring import Row, parser_for, run
from benchmarks.panel import Member, panel, stored_answers
from phasepanel.ml_process import perform
from phasepanel.video.frames import write_frames
from phasepanel_spec.tasks import Labelled, Settings, Train
from tests.support.services import Postgres, wait_until

PARTICIPANTS, INTERVAL_S, ANSWERS_EACH = 1000, 10, 3


async def answer_steadily(members: list[Member], turns: range, interval_s: float) -> list[float]:
    """Let each member answer once per turn. Returns how many milliseconds each answer took."""
    taken_ms, rng = [], random.Random(turns.start)

    async def take_part(number: int, member: Member, due: float) -> None:
        section = member.questions[number % 2 * len(member.questions) // 2 :]
        for turn in turns:
            await asyncio.sleep(due - time.perf_counter())
            await member.answer(section[turn])
            taken_ms.append(1000 * (time.perf_counter() - due))
            await member.check_versions()
            await member.load(section[turn + 1])
            await asyncio.sleep(due + interval_s / 2 - time.perf_counter())
            await member.check_versions()
            due += interval_s
        member.client.close()

    for member in members:
        await member.client.connect()
    await members[0].load(members[0].questions[0])  # The server has started.
    gc.freeze()  # A pause of the client would count against the server.
    now = time.perf_counter()
    await asyncio.gather(
        *(take_part(*each, now + rng.uniform(0, interval_s)) for each in enumerate(members))
    )
    return taken_ms


@contextmanager
def training(options: argparse.Namespace, folder: Path) -> Iterator[None]:
    """Train by the `paper` recipe during the block. Without a GPU, that takes every core."""
    _, recording = next(recordings(options, folder))
    frames = folder / "crowd.zip"
    write_frames(recording, frames)
    labels = [second % 2 for second in range(recording.seconds)]
    task = Train(
        model="resnet50",
        settings=Settings(recipe="paper", epochs=100_000),
        classes=["even", "odd"],
        seed=1,
        folder=folder / "crowd-fold",
        training=[Labelled(frames=frames, features=folder / "none", labels=labels)],
    )
    begun, over = threading.Event(), threading.Event()

    def progress(_: float, message: str) -> None:
        if over.is_set():
            raise CancelledError
        if message.startswith("Epoch"):
            begun.set()

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(perform, task, progress)
        try:
            wait_until(lambda: begun.is_set() or job.done(), what="training to begin")
            yield
        finally:
            over.set()
            with suppress(CancelledError):
                job.result()


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    count = getattr(options, "participants", PARTICIPANTS)
    count, interval_s = (20, 1) if options.tiny else (count, INTERVAL_S)
    # The usual limit of 1,024 open files is too few for this many connections.
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with Postgres() as postgres, panel(postgres, folder / "crowd", count) as (store, members):
        write_stimuli(options, folder, store.media_dir)
        snippet_mb = (store.media_dir / "stimuli" / "test.mp4").stat().st_size / 1e6
        settings = {"at once": nullcontext(), "while a model trains": training(options, folder)}
        for number, (name, beside) in enumerate(settings.items()):
            turns = range(number * ANSWERS_EACH, (number + 1) * ANSWERS_EACH)
            with beside:
                taken_ms = uvloop.run(answer_steadily(members, turns, interval_s))
            lost = count * turns.stop - stored_answers(store)
            yield Row(
                f"{count:,} participants {name}",
                f"{statistics.quantiles(taken_ms, n=20)[-1]:.0f} ms",
                note=f"95th percentile; median {statistics.median(taken_ms):.0f} ms; "
                f"{lost} of {len(taken_ms):,} lost; snippets of {snippet_mb:.1f} MB",
            )


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--participants", type=int, default=PARTICIPANTS)
    run(parser.parse_args(), measure)
