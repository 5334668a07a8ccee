"""The routes that take in or serve video, on a recording of two minutes and on one of twenty.

    python -m benchmarks.media [--footage VIDEO]

A route that starts a job is timed until that job has ended. The recordings are 720p, with a
keyframe every 240 frames, and each gives two items.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import httpx2

from benchmarks.footage import LOOPS, TINY_LOOPS, looped
from benchmarks.measuring import Row, parser_for, run, timed
from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from phasepanel.video.recording import Recording
from tests.support.commands import Server
from tests.support.filmed import API
from tests.support.researchers import ok, token_of
from tests.support.screening import CUT_ONLY
from tests.support.studies import add_study
from tests.web.api.test_uploads import upload


def timings(client: httpx2.Client, recording: Recording) -> Iterator[tuple[str, float]]:
    def get(path: str) -> object:
        return ok(client.get(API + path))

    def job(path: str, body: dict[str, object]) -> None:
        ok(client.post(API + path, json=body))
        while statuses := {row["status"] for row in get("/jobs")["rows"]} - {"done"}:
            assert statuses <= {"queued", "running"}, get("/jobs")
            time.sleep(0.05)

    video, end_s = recording.parts[0].path.read_bytes(), recording.seconds
    yield "Upload the recording", timed(lambda: ok(upload(client, "op.mp4", video)))
    spans = f"op,Preparation,0,{end_s // 2}\nop,Clipping and cutting,{end_s // 2},{end_s}"
    ok(upload(client, "op.csv", f"procedure,phase,start_s,end_s\n{spans}", "annotations"))
    yield "Check an import", timed(job, "/imports", {"dry_run": True})
    yield "Import", timed(job, "/imports", {})
    yield "Prepare, cutting only", timed(job, "/preparation", CUT_ONLY)
    get("/procedures/op/frame.jpg?second=0")  # the first frame loads the decoder
    yield "A frame for drawing masks", timed(get, f"/procedures/op/frame.jpg?second={end_s - 1}")
    item = get("/items")["rows"][0]["id"]
    yield "An item's still", timed(get, f"/items/{item}/stimuli/frame")
    yield "An item's snippet", timed(get, f"/items/{item}/stimuli/snippet")
    yield "Redraw an item", timed(job, f"/items/{item}/redraw", {})


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    found = []
    for loops in (3 * TINY_LOOPS, 4 * TINY_LOOPS) if options.tiny else (LOOPS, 10 * LOOPS):
        own = folder / f"media-{loops}"
        store = open_store(Settings(media_dir=own / "media", database_url=None, broker_url=None))
        add_study(store, sampling={"items": 2, "spacing_s": 5})
        headers = {"Authorization": f"Bearer {token_of(store)}"}
        with (
            Server(store) as server,
            httpx2.Client(base_url=server.url, headers=headers, timeout=600) as client,
        ):
            found.append(dict(timings(client, looped(options.footage, own, 720, 240, loops))))
    short, long = found
    for work, long_s in long.items():
        yield Row(work, f"{long_s:.2f} s", note=f"twenty minutes; {short[work]:.2f} s for two")


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)
