"""An installation with one receiver, used through its REST API."""

import json
from concurrent.futures import ThreadPoolExecutor

from phasepanel.db.schema import open_store
from phasepanel.jobs.attempts import claim
from phasepanel.worker.execute import execute
from tests.support.filmed import API
from tests.support.researchers import client_of, ok

KEY = "sk-the-secret-key"
ITEMS = 8


class Site:
    def __init__(self, store, server):
        named = {"receivers": f"lab={server.url}", "receiver_keys": f"lab={KEY}"}
        self.store = open_store(store.settings.model_copy(update=named))
        self.client = client_of(self.store)

    def get(self, path, **params):
        return ok(self.client.get(f"{API}{path}", params=params))

    def post(self, path, body=None):
        return ok(self.client.post(f"{API}{path}", json=body))

    def inquiry(self, **changes):
        return {"name": "vlm", "receiver": "lab", "model": "tiny", "condition": "frame"} | changes

    def work(self):
        """In a thread of its own, since an open browser holds the main thread's event loop."""
        with ThreadPoolExecutor(1) as thread:
            while attempt := claim(self.store):
                thread.submit(execute, attempt).result()

    def ask(self, **changes):
        """Ask, and return the last job once it has ended."""
        jobs = self.post("/asking", self.inquiry(**changes))
        self.work()
        return self.get(f"/jobs/{jobs[-1]['id']}")

    def runs(self):
        return [run for run in self.get("/runs")["rows"][::-1] if run["origin"] == "asked"]

    def export(self, table):
        return json.loads(self.client.get(f"{API}/exports/{table}?format=json").content)

    def audit(self, kind):
        return [row for row in self.get("/audit")["rows"] if row["kind"] == kind]
