"""Answers stored per second on PostgreSQL, against oTree 6 with an equivalent page.

    python -m benchmarks.answers

50 participants give 34 answers each without a pause, through the same client. An answer is done
when the next question could be shown: here that takes a POST and a check of the stimuli's versions,
and in oTree a POST and the GET that it redirects to. Neither side loads stimuli.
Both sync every commit. The second row leaves the check out, which shows what it costs.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import time
from collections.abc import Coroutine, Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import uvloop

from benchmarks import BASELINES
from benchmarks.client import Client
from benchmarks.measuring import Row, parser_for, run
from benchmarks.panel import Member, panel, stored_answers
from tests.support.services import Postgres, Process, free_port

PARTICIPANTS, ANSWERS_EACH = 50, 34


async def seconds_for(participants: Iterable[Coroutine]) -> float:
    started = time.perf_counter()
    await asyncio.gather(*participants)
    return time.perf_counter() - started


async def answer_ours(members: list[Member], *, checking: bool) -> float:
    async def take_part(member: Member) -> None:
        for question in member.questions:
            await member.answer(question)
            if checking:
                await member.check_versions()
        member.client.close()

    for member in members:
        await member.client.connect()
        await member.client.get("/s/rapn/go")
    return await seconds_for(map(take_part, members))


async def answer_otree(port: int, count: int) -> float:
    async def take_part(client: Client) -> None:
        await client.connect()  # oTree closes a connection that is idle for 5 s.
        for _ in range(ANSWERS_EACH):
            given = {"answer": "Phase 1", "confidence": 3, "response_ms": 4000}
            await client.post_form(client.path, given)
        client.close()

    clients = [Client(port) for _ in range(count)]
    await clients[0].connect()
    wanted = {"session_config_name": "reading", "num_participants": count}
    session = json.loads((await clients[0].post_json("/api/sessions", wanted)).body)
    clients[0].close()
    for client in clients:
        await client.connect()
        await client.get(urlsplit(session["session_wide_url"]).path)
        client.close()
    return await seconds_for(map(take_part, clients))


def our_rate(postgres: Postgres, folder: Path, count: int, *, checking: bool) -> float:
    with panel(postgres, folder / f"answers-{checking}", count) as (store, members):
        seconds = uvloop.run(answer_ours(members, checking=checking))
        assert stored_answers(store) == count * ANSWERS_EACH
    return count * ANSWERS_EACH / seconds


def otree_rate(postgres: Postgres, folder: Path, count: int) -> float:
    project = shutil.copytree(Path(__file__).with_name("baselines") / "otree", folder / "otree")
    (project / "_static").mkdir()
    url, port = postgres.new_database(), free_port()
    programs = str(BASELINES / "otree" / "bin")
    settings = {"DATABASE_URL": url, "OTREE_PRODUCTION": "1", "PATH": programs, "PYTHONPATH": ""}
    options = {"cwd": project, "env": os.environ | settings}
    subprocess.run(["otree", "resetdb", "--noinput"], check=True, capture_output=True, **options)
    command = ["otree", "prodserver", f"127.0.0.1:{port}"]
    with Process(command, log=folder / "otree.log", port=port, **options):
        seconds = uvloop.run(answer_otree(port, count))
    with psycopg.connect(url) as connection:
        stored = connection.execute("SELECT count(answer) FROM reading_player").fetchone()
    assert stored == (count * ANSWERS_EACH,)
    return count * ANSWERS_EACH / seconds


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    count = 3 if options.tiny else PARTICIPANTS
    with Postgres() as postgres:
        theirs = otree_rate(postgres, folder, count)
        for checking, how in ((True, f"{count} participants"), (False, "without the check")):
            ours, work = (
                our_rate(postgres, folder, count, checking=checking),
                f"Answers stored, {how}",
            )
            yield Row(work, f"{ours:.0f} /s", f"{theirs:.0f} /s", ours / theirs, "oTree 6")


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)
