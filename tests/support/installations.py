"""An installation as its users meet it: the command, the REST API and the survey's pages.

Nothing here imports PhasePanel, so that it can drive another release as well as this one.
"""

import csv
import io
import os
import subprocess
import tomllib
from contextlib import ExitStack, contextmanager

import httpx2
import tomli_w

from tests.support.forking import run_command
from tests.support.participants import HttpParticipant
from tests.support.screening import CUT_ONLY, sign_off_all
from tests.support.services import ForkedProcess, Redis, free_port, wait_until

SLUG = "cards"
API = f"/api/v1/studies/{SLUG}"
PASSWORD = "a long test password"
CONFIRMED = {"consent_checked": True, "de_identified": True}


def write_card(path, *, hue, seconds=60, size="160x90", rate=5):
    """A synthetic recording: ffmpeg's moving test card, in a colour of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    card = f"testsrc2=size={size}:rate={rate}:duration={seconds},hue=h={hue}"
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", card, "-preset", "veryfast"]
    subprocess.run([*command, "-crf", "38", path], check=True)


def write_annotations(path, spans):
    """`spans` gives each procedure's rows of label, start and end."""
    rows = [(name, *span) for name, timeline in spans.items() for span in timeline]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("procedure", "phase", "start_s", "end_s"), *rows])


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


class Installation:
    """Its media and recordings are in `folder`. `variables` adds to its commands' environment."""

    def __init__(self, folder, *, database_url="", **variables):
        self.folder, self.media, self.recordings = folder, folder / "media", folder / "recordings"
        self.environment = os.environ | {
            "PHASEPANEL_MEDIA_DIR": str(self.media),
            "PHASEPANEL_RECORDINGS_DIR": str(self.recordings),
            "PHASEPANEL_DATABASE_URL": database_url,
            "PHASEPANEL_BACKUP_EVERY_HOURS": "0",
            **variables,
        }
        self.token = None

    def run(self, *arguments, fails=False):
        """Run a command without a terminal. It succeeds, or with `fails` it ends in a message."""
        return run_command(arguments, env=self.environment, fails=fails)

    def template(self):
        """The `cholec80` preset, as a study of synthetic video."""
        document = tomllib.loads(self.run("study", "template", "cholec80").stdout)
        return document | {"slug": SLUG, "title": "Synthetic test cards", "synthetic_video": True}

    def study_file(self, document):
        path = self.folder / "study.toml"
        path.write_text(tomli_w.dumps(document))
        return path

    @contextmanager
    def serving(self, *, does_jobs=True):
        """Yield the installation's owner. Without `does_jobs`, jobs wait for a missing worker."""
        self.token = self.token or self.run("token").stdout.strip()
        port, environment = free_port(), dict(self.environment)
        with ExitStack() as stack:
            if not does_jobs:
                environment["PHASEPANEL_BROKER_URL"] = stack.enter_context(Redis(self.folder)).url
            command, log = ["serve", "--port", port], self.folder / "serve.log"
            stack.enter_context(ForkedProcess(command, log=log, port=port, env=environment))
            owner = Researcher(f"http://127.0.0.1:{port}", stack)
            owner.client.headers["Authorization"] = f"Bearer {self.token}"
            yield owner


class Researcher:
    """A client of the study's REST API. `stack` closes the browsers that it opens."""

    def __init__(self, url, stack):
        self.url, self.stack = url, stack
        self.client = self.new_browser()

    def new_browser(self):
        return self.stack.enter_context(httpx2.Client(base_url=self.url, timeout=120))

    def send(self, method, path, json=None, **options):
        """A request under the study's address, which must succeed."""
        response = self.client.request(method, API + path, json=json, **options)
        assert response.is_success, (method, path, response.status_code, response.text)
        return response

    def get(self, path, **params):
        return self.send("GET", path, params=params).json()

    def rows(self, path, **params):
        return self.get(path, limit=1000, **params)["rows"]

    def export(self, name, cohort="live"):
        return table(self.send("GET", f"/exports/{name}", params={"cohort": cohort}).text)

    def wait_for_jobs(self):
        """None may fail."""

        def statuses():
            return {job["status"] for job in self.rows("/jobs")}

        wait_until(lambda: not statuses() & {"queued", "running"}, what="jobs", seconds=600)
        failed = [self.get(f"/jobs/{job['id']}") for job in self.rows("/jobs", status="failed")]
        assert not failed, failed

    def work(self, path, json=None, **options):
        """Ask for something that takes jobs, and wait for them."""
        reply = self.send("POST", path, json, **options).json()
        self.wait_for_jobs()
        return reply

    def import_recordings(self):
        """From the server's folder of recordings, with the annotations that lie there."""
        job = self.work("/imports", {"videos_folder": ".", "annotations_folder": "."})
        assert not self.get(f"/jobs/{job['id']}")["result"]["problems"]

    def prepare(self):
        """Cut the stimuli, and sign them off by eye."""
        jobs = self.work("/preparation", CUT_ONLY)
        sign_off_all(self.client, API)
        return jobs

    def open_study(self):
        sign_off_all(self.client, API)
        self.send("PUT", "/status", {"status": "open", **CONFIRMED})

    def visitor(self, **options):
        """Someone with the participants' link, in a browser of their own."""
        return HttpParticipant(self.new_browser(), self.get("/link")["link"], **options)

    def reader(self, **profile):
        """A participant who has consented."""
        participant = self.visitor()
        assert participant.consent(**profile), participant.page
        return participant

    def resume(self, private_code):
        """A participant who comes back on another device."""
        participant = self.visitor()
        participant.visit("/resume", "POST", data={"private_code": private_code})
        return participant

    def invite(self, name, role):
        """A new member of the study, signed in as a browser is."""
        token = self.send("POST", "/invitations", {"role": role}).json()["link"].partition("=")[2]
        member = Researcher(self.url, self.stack)
        given = {"token": token, "name": name, "password": PASSWORD}
        member.client.post("/api/v1/invitations/accept", json=given).raise_for_status()
        return member

    def sign_in(self, name):
        member = Researcher(self.url, self.stack)
        given = {"name": name, "password": PASSWORD}
        member.client.post("/api/v1/session", json=given).raise_for_status()
        return member

    def member_path(self, name):
        return next(f"/members/{one['id']}" for one in self.get("/members") if one["name"] == name)

    def preview(self):
        """Press "Preview as a participant", and go on to the first section."""
        participant = HttpParticipant(self.client, f"{self.url}/s/{SLUG}")
        participant.page = participant.request("POST", f"/admin/studies/{SLUG}/preview").text
        assert participant.step == "begin", participant.page
        assert participant.begin() == "section", participant.page
        return participant
