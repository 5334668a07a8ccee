"""The longest wait of an answer during each large change, at ten times the paper's size.

    python -m benchmarks.waits [--database sqlite|postgresql]

A simulated participant answers every 20 ms on a real server. Meanwhile the study is changed through
the REST API, which shares the server's process, and by commands, which do not. The study has 1,430
procedures, 1,000 simulated participants, two runs and no video, so queued jobs are left to wait.
"""

import argparse
import asyncio
import gc
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path

import httpx2
import numpy as np
import uvloop
from sqlalchemy import func, select, update

from benchmarks.client import Client
from benchmarks.measuring import PAPER_PROCEDURES, Row, parser_for, run, timed
from phasepanel.db.schema import open_store
from phasepanel.db.store import Store
from phasepanel.db.tables import replace_rows
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.settings import Settings
from phasepanel.studies.file import study_file_text
from phasepanel.studies.models import Study
from phasepanel.survey.models import Participant, Question, Response
from tests.exports.panels import add_readers, add_run
from tests.support.commands import PHASEPANEL, Server, environment
from tests.support.participants import write_stimuli
from tests.support.researchers import ok, token_of
from tests.support.services import Postgres, free_port, wait_until
from tests.support.studies import add_study
from tests.survey.readers import Reader

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
# Procedures, finished participants, and those who answer meanwhile.
TINY, TENFOLD = (6, 4, 1), (10 * PAPER_PROCEDURES, 1000, 300)
INTERVAL_S = 0.02
# The server tidies up once a change has ended, and these meet that.
ANSWERS_AFTERWARDS = 10
API = "/api/v1/studies/rapn"

Changes = Iterator[tuple[str, Callable[[], object]]]


def build(folder: Path, procedures: int, finished: int, answering: int) -> Store:
    """The large study `rapn`, the files that it will import, and the small study `cholec80`."""
    # With a broker that is not there, the jobs that a change asks for stay queued.
    absent = f"redis://127.0.0.1:{free_port()}/0"
    settings = {"database_url": None, "broker_url": absent, "backup_every_hours": 0}
    store = open_store(Settings(media_dir=folder / "media", **settings))
    study = add_study(store, procedures=procedures, preset="rapn", status="open")
    small = add_study(store, procedures=answering, status="open")
    write_stimuli(store)
    for each in (study, small):
        for _ in range(answering):
            Reader(store, each).answer()
    add_readers(store, study, finished)
    for model in ("resnet50", "lstm10"):
        add_run(store, study, model)
    with store.write() as session:
        session.execute(update(Procedure).values(shown=True))
        columns = select(Procedure.name, Segment.label, Segment.start_s, Segment.end_s)
        spans = session.execute(columns.join(Segment).where(Procedure.study_id == study.id)).all()
    lines = ['{},"{}",{},{}'.format(*span) for span in spans]
    (folder / "spans.csv").write_text("\n".join(["procedure,phase,start_s,end_s", *lines]))
    (folder / "study.toml").write_text(study_file_text(study.definition))
    (folder / "features").mkdir()
    rng = np.random.default_rng(0)
    for name, seconds in {span.name: int(span.end_s) for span in spans}.items():
        np.save(folder / "features" / f"{name}.npy", rng.random((seconds, 2), np.float32))
    return store


def copy_to(postgres: Postgres, source: Store, folder: Path) -> Store:
    values = {"media_dir": folder / "media-postgresql", "database_url": postgres.new_database()}
    store = open_store(source.settings.model_copy(update=values))
    shutil.copytree(source.media_dir / "stimuli", store.media_dir / "stimuli")
    with source.read() as rows, store.write() as copy:
        replace_rows(source=rows.connection(), target=copy.connection())
    return store


def changes(store: Store, client: httpx2.Client, folder: Path) -> Changes:
    def api(method: str, path: str, **body: object) -> Callable[[], object]:
        return lambda: ok(client.request(method, API + path, json=body))

    def command(line: str) -> Callable[[], object]:
        options = {"cwd": folder, "env": environment(store), "capture_output": True, "check": True}
        return partial(subprocess.run, [*PHASEPANEL, *line.split()], **options)

    def first(what: str, **query: str) -> str:
        return ok(client.get(f"{API}/{what}", params=query))["rows"][0]["id"]

    why, mask = {"reason": "A benchmark"}, {"x": 0, "y": 0, "width": 1, "height": 0.1}
    definition = ok(client.get(f"{API}/definition"))
    yield "Save the study file", api("PUT", "/definition", **definition | {"title": "Another"})
    yield "study update", command("study update study.toml")
    yield "Map a label", api("POST", "/labels", ignore=["another"])
    yield "Prepare", api("POST", "/preparation", cut_only=True)
    yield "Exclude a reader", api("PUT", f"/participants/{first('participants')}/exclusion", **why)
    yield "Withdraw an item", api("POST", f"/items/{first('items')}/withdrawal", **why)
    yield "runs import", command("runs import rapn spans.csv --name own")
    yield "runs features", command("runs features rapn features --trunk own")
    yield "Delete a run", api("DELETE", f"/runs/{first('runs')}")
    yield "simulate", command("simulate rapn --participants 20")
    yield "backup", command("backup --out backup.zip")
    yield "Download the archive", api("GET", "/archive")
    yield "Withdraw a procedure", api("POST", "/procedures/case001/withdrawal", **why)
    everywhere = {"masks": [mask], "all_procedures": True}
    yield "Mask every procedure", api("POST", "/procedures/case002/masks", **everywhere, **why)
    yield "Pause the study", api("PUT", "/status", status="paused")
    yield "Delete another study", api("DELETE", "", confirm="rapn")


class Answering:
    """Answers a study's open questions in turn, and once all are answered sends them again."""

    def __init__(self, store: Store, port: int, slug: str) -> None:
        self.store, self.client, self.slug, self.given = store, Client(port), slug, set[str]()
        self.repeats = False
        with store.read() as session:
            study = session.scalars(select(Study).filter_by(slug=slug)).one()
            theirs = select(Question.public_id).join(Participant).filter_by(study_id=study.id)
            unanswered = theirs.outerjoin(Response).where(Response.question_id.is_(None))
            self.questions = cycle(session.scalars(unanswered).all())
        self.answer = {"answer": study.definition.phase_names[0], "confidence": 3, "response_ms": 1}

    async def during(self, change: Callable[[], object]) -> tuple[float, float]:
        """The seconds that the change took, and the longest that an answer took meanwhile."""
        await self.client.connect()
        await self._one()
        changing, longest_s = asyncio.create_task(asyncio.to_thread(timed, change)), 0.0
        afterwards = 0
        while (afterwards := afterwards + changing.done()) <= ANSWERS_AFTERWARDS:
            longest_s = max(longest_s, await self._one())
            await asyncio.sleep(INTERVAL_S)
        self.client.close()
        return changing.result(), longest_s

    async def _one(self) -> float:
        question, started = next(self.questions), time.perf_counter()
        await self.client.post_json(f"/s/{self.slug}/answers", self.answer | {"question": question})
        self.repeats |= question in self.given
        self.given.add(question)
        return time.perf_counter() - started

    def all_are_stored(self) -> bool:
        stored = select(func.count()).select_from(Response).join(Question)
        with self.store.read() as session:
            return session.scalar(stored.where(Question.public_id.in_(self.given))) == len(
                self.given
            )


def waits(store: Store, database: str, folder: Path) -> Iterator[Row]:
    headers = {"Authorization": f"Bearer {token_of(store)}"}
    with (
        Server(store) as server,
        httpx2.Client(base_url=server.url, headers=headers, timeout=600) as client,
    ):
        ours, others = (Answering(store, server.port, slug) for slug in ("rapn", "cholec80"))
        gc.freeze()  # A pause of the client would count against the server.
        for name, change in changes(store, client, folder):
            answering = others if name == "Delete another study" else ours
            taken_s, longest_s = uvloop.run(answering.during(change))
            wait_until(answering.all_are_stored, what="every answer to be in the database")
            note = f"longest wait of an answer, none lost; the change took {taken_s:.1f} s"
            note += "; some answers were sent twice, which is quicker" if answering.repeats else ""
            yield Row(f"{name}, {DATABASES[database]}", f"{1000 * longest_s:.0f} ms", note=note)
    store.engine.dispose()


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    wanted, folder = getattr(options, "database", None) or [*DATABASES], folder / "waits"
    stores = {"sqlite": build(folder, *(TINY if options.tiny else TENFOLD))}
    with ExitStack() as stack:
        if "postgresql" in wanted:
            stores["postgresql"] = copy_to(
                stack.enter_context(Postgres()), stores["sqlite"], folder
            )
        for database in wanted:
            yield from waits(stores[database], database, folder)


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--database", action="append", choices=DATABASES, help="default: both")
    run(parser.parse_args(), measure)
