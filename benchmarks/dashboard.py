"""Time the dashboard's pages and the API's routes, at the paper's size and at ten times it.

    python -m benchmarks.dashboard

Routes that read are timed as the median of five, and those that change the study once. The studies
have no video or model files, so routes that serve or import those are left to `media`.
"""

import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx2
from sqlalchemy import update

from benchmarks.measuring import PAPER_PROCEDURES
from phasepanel.db.schema import open_store
from phasepanel.items.models import Item
from phasepanel.procedures.models import Procedure
from phasepanel.settings import Settings
from tests.exports.panels import add_readers, add_run
from tests.support.commands import Server
from tests.support.researchers import ok, token_of
from tests.support.services import free_port
from tests.support.studies import add_study
from tests.web.test_permissions import NEEDS

API = "/api/v1/studies/rapn"
SLOW_MS = 1000


def changes(client: httpx2.Client) -> list[tuple[str, str, Any]]:
    reason = {"reason": "A benchmark"}
    mask = {"masks": [{"x": 0, "y": 0, "width": 1, "height": 0.1}], "all_procedures": True}
    return [
        ("PUT", "/participants/{participant_id}/exclusion", reason),
        ("POST", "/invitations", {"role": "viewer"}),
        ("POST", "/link", None),
        ("POST", "/links", {"count": 1000}),
        ("PUT", "/status", {"status": "paused"}),
        ("PUT", "/definition", ok(client.get(f"{API}/definition")) | {"title": "Another"}),
        ("POST", "/labels", {"ignore": ["another"]}),
        ("POST", "/preparation", {}),
        ("POST", "/items/{item_id}/withdrawal", reason),
        ("POST", "/procedures/{name}/masks", mask | reason),
        ("POST", "/procedures/{name}/withdrawal", reason),
        ("DELETE", "", {"confirm": "rapn"}),
    ]


def timings(client: httpx2.Client) -> Iterator[tuple[str, float]]:
    def first(what: str) -> dict[str, str]:
        return ok(client.get(f"{API}/{what}"))["rows"][0]

    reader = first("participants")
    ok(client.post(f"{API}/links", json={"count": 100}))
    ids = {"slug": "rapn", "name": reader["procedure"], "participant_id": reader["id"]}
    ids |= {"item_id": first("items")["id"], "run_id": first("runs")["id"], "table": "responses"}
    ids |= {"language": "en"}

    def once_ms(method: str, path: str, body: Any = None) -> float:
        started = time.perf_counter()
        ok(client.request(method, path.format(**ids), json=body))
        return 1000 * (time.perf_counter() - started)

    reads = [path for method, path in NEEDS if method == "GET" and "/studies/{slug}" in path]
    reads = [
        path for path in reads if not re.search("job_id|flag_id|stimuli|maps|frame|report", path)
    ]
    for path in [*reads, "/admin/studies/{slug}/items?disagreement=both"]:
        times_ms = [once_ms("GET", path)]
        times_ms += [once_ms("GET", path) for _ in range(4 if times_ms[0] < SLOW_MS else 1)]
        yield f"GET {path}", statistics.median_low(times_ms)
    for method, path, body in changes(client):
        yield f"{method} /api/v1/studies/{{slug}}{path}", once_ms(method, API + path, body)


def measure(folder: Path, participants: int, procedures: int) -> dict[str, float]:
    # With a broker that is not there, the jobs that a change asks for stay queued.
    absent = f"redis://127.0.0.1:{free_port()}/0"
    store = open_store(Settings(media_dir=folder / "media", broker_url=absent))
    study = add_study(store, procedures=procedures, preset="rapn", status="open")
    add_readers(store, study, participants, cohort="live")
    for model in ("resnet50", "lstm10", "lstm60", "tecno"):
        add_run(store, study, model)
    with store.write() as session:
        rated = {"sharpness": Item.id % 97 + 1, "brightness": 0.4, "flatness": 0.1}
        session.execute(update(Item).values(rated))
        session.execute(update(Procedure).values(shown=True))
    with Server(store) as server:
        headers = {"Authorization": f"Bearer {token_of(store)}"}
        return dict(timings(httpx2.Client(base_url=server.url, headers=headers, timeout=120)))


def main() -> None:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        paper = measure(Path(small), 100, PAPER_PROCEDURES)
        tenfold = measure(Path(large), 1000, 10 * PAPER_PROCEDURES)
    print(f"{'In ms':<72}{'The paper':>10}{'Tenfold':>10}")
    for route in paper:
        print(f"{route:<72}{paper[route]:10.0f}{tenfold[route]:10.0f}")


if __name__ == "__main__":
    main()
