"""An open study on PostgreSQL, with simulated participants who are ready to answer."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select, update

from benchmarks.client import Client, Reply
from benchmarks.measuring import PAPER_PROCEDURES
from phasepanel.db.schema import open_store
from phasepanel.db.store import Store
from phasepanel.settings import Settings
from phasepanel.survey.models import Participant, Response
from tests.support.commands import Server
from tests.support.services import Postgres
from tests.support.studies import add_study
from tests.survey.readers import Reader


class Member(NamedTuple):
    """One simulated participant, who sends the requests that the survey's page would."""

    client: Client
    # The ids of their questions: stills first, then snippets.
    questions: list[str]
    phase: str

    async def answer(self, question: str) -> Reply:
        given = {"question": question, "answer": self.phase, "confidence": 3, "response_ms": 4000}
        return await self.client.post_json("/s/rapn/answers", given)

    async def check_versions(self) -> Reply:
        reply = await self.client.get("/s/rapn/versions")
        self.client.headers["Known-Versions"] = json.loads(reply.body)["digest"]
        return reply

    async def load(self, question: str) -> Reply:
        return await self.client.get(f"/s/rapn/stimuli/{question}")


@contextmanager
def panel(postgres: Postgres, media_dir: Path, size: int) -> Iterator[tuple[Store, list[Member]]]:
    """Serve a new study of the paper's size, with this many participants in its last section."""
    store = open_store(Settings(media_dir=media_dir, database_url=postgres.new_database()))
    design = {"further_readers": True}
    study = add_study(
        store, procedures=PAPER_PROCEDURES, preset="rapn", status="open", design=design
    )
    readers = [Reader(store, study) for _ in range(size)]
    with store.write() as session:  # In the last section, they may load any of their stimuli.
        session.execute(update(Participant).values(section=len(study.definition.conditions)))
    with Server(store) as server:
        members = [
            Member(
                Client(server.port, f"participant={reader.code}"),
                [question.id for section in reader.sections for question in section.questions],
                study.definition.phase_names[0],
            )
            for reader in readers
        ]
        yield store, members
    store.engine.dispose()


def stored_answers(store: Store) -> int:
    with store.read() as session:
        return session.scalar(select(func.count()).select_from(Response))
