"""A small study on synthetic test cards, driven in this process through its REST API."""

import shutil
import tomllib

from fastapi.testclient import TestClient

from phasepanel.actions.change import Caller, changing
from phasepanel.actions.studies import create_study
from phasepanel.db.schema import open_store
from phasepanel.items.screening.findings import flag_for
from phasepanel.items.screening.pictures import Picture
from phasepanel.jobs.attempts import claim
from phasepanel.procedures.service import get_procedure
from phasepanel.settings import Settings
from phasepanel.studies.file import preset_text, validate
from phasepanel.web.app import create_app
from phasepanel.worker.execute import execute
from phasepanel_spec.screening import Finding
from tests.support.installations import API, SLUG, table, write_annotations, write_card
from tests.support.participants import HttpParticipant
from tests.support.researchers import client_of, ok
from tests.support.screening import CUT_ONLY, sign_off_all

PROCEDURES = ("op1", "op2", "op3")
OUT_OF_BODY = (26, 33)
# The annotations write this label from 20 to 40 s. The study file makes it an alias.
ALIAS = "clip"


def first_file():
    document = tomllib.loads(preset_text("cholec80"))
    document |= {"slug": SLUG, "title": "Synthetic test cards", "synthetic_video": True}
    document["phases"] = [
        {"name": "Start"},
        {"name": "Middle", "aliases": [ALIAS]},
        {"name": "End"},
    ]
    document["sampling"] |= {"items": 2, "spacing_s": 3, "sd_fraction": 0.05}
    document["conditions"][1]["length_s"] = 1
    document["design"]["readers_per_procedure"] = 2
    return document


def annotate(folder, *, end_s=40, out_of_body=()):
    spans = [("Start", 0, 20), (ALIAS, 20, end_s)]
    hidden = [("out of body", *OUT_OF_BODY)]
    timelines = {name: spans + hidden * (name in out_of_body) for name in PROCEDURES}
    write_annotations(folder / "phases.csv", timelines)


def write_recordings(folder):
    for number, name in enumerate(PROCEDURES):
        write_card(folder / f"{name}.mp4", hue=number * 50, seconds=40, rate=2)
    return folder


class Site:
    """A new installation in `folder`, with the study imported and prepared."""

    def __init__(self, folder, recordings, database_url=None, document=None):
        self.folder = folder
        self.recordings = shutil.copytree(recordings, folder / "recordings")
        self.store = open_store(
            Settings(
                media_dir=folder / "media",
                recordings_dir=self.recordings,
                database_url=database_url,
            )
        )
        self.app = create_app(self.store)
        self.study = create_study(
            self.store, validate(document or first_file(), name="The first file")
        )
        self.owner = client_of(self.store, app=self.app)
        self.import_annotations()
        self.prepare()

    def get(self, path, **params):
        return ok(self.owner.get(API + path, params=params))

    def rows(self, path, **params):
        return self.get(path, limit=1000, **params)["rows"]

    def export(self, name):
        return table(self.get(f"/exports/{name}").text)

    def attempt(self, method, path, json=None, **options):
        """Whether it was accepted. A refusal must be one that names its cause."""
        response = self.owner.request(method, API + path, json=json, **options)
        assert response.is_success or response.status_code in (400, 409), response.text
        return response.is_success

    def work(self):
        """Do every job that is queued. None may fail, but for asking about uncleared items."""
        while attempt := claim(self.store):
            execute(attempt)
        failures = [job["message"] for job in self.rows("/jobs", status="failed")]
        assert all("No model is sent those" in message for message in failures), failures

    def import_annotations(self, **changes):
        annotate(self.recordings, **changes)
        assert self.attempt("POST", "/imports", {"videos_folder": ".", "annotations_folder": "."})
        self.work()

    def prepare(self):
        self.attempt("POST", "/preparation", {"allow_exclusions": True, **CUT_ONLY})
        self.work()
        self.sign_off()

    def sign_off(self):
        sign_off_all(self.owner, API)

    def raise_flag(self, item, rectangle):
        """As if the detectors had found text in the item's still. Returns the flag's id."""
        with changing(Caller(self.store, self.study.id)) as change:
            procedure = get_procedure(change.session, study=change.study, name=item["procedure"])
            found = Finding(
                kind="text", start_s=0, end_s=0, frame_s=0, score=1, rectangle=rectangle
            )
            picture = Picture.of(procedure, change.study.definition)
            flag = flag_for(found, picture, second=item["second"], length_s=0, fps=None)
            flag.procedure_id = procedure.id
            change.session.add(flag)
        return flag.public_id

    def visitor(self, link=None):
        return HttpParticipant(TestClient(self.app), link or self.get("/link")["link"])

    def items(self):
        """Those in use."""
        return [item for item in self.rows("/items") if item["status"] == "active"]

    def close(self):
        self.store.engine.dispose()
