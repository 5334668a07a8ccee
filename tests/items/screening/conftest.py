"""A small study whose findings a test scripts, so that the rules are tested without detectors."""

import shutil

import pytest

from phasepanel.db.schema import open_store
from phasepanel.items.screening import jobs
from phasepanel.settings import Settings
from phasepanel.web.app import create_app
from phasepanel_spec.screening import Screened
from tests.changes.site import Site, write_recordings
from tests.support.researchers import client_of


class Scripted(Site):
    """Three procedures of two items each, cut and not screened, with snippets of one second.

    `found` gives a procedure's findings in each of its snippets. `judged` lists what was screened.
    """

    def sign_off(self):
        pass

    def detect(self, task, progress):
        judged = [one for one in task.stimuli if one.judged]
        self.judged += {(one.procedure, int(one.item)) for one in judged}
        findings = {
            one.key: self.found.get(one.procedure, []) if one.kind == "snippet" else []
            for one in judged
        }
        return Screened(findings=findings)

    def screen(self, **found):
        self.found = found or self.found
        assert self.attempt("POST", "/screening")
        self.work()
        return self.rows("/flags")

    def decide(self, what, flags, **body):
        return self.attempt("POST", f"/flags/{what}", {"flags": [f["id"] for f in flags], **body})

    def seconds(self, name):
        return sorted(item["second"] for item in self.items() if item["procedure"] == name)


@pytest.fixture(scope="session")
def cut_once(tmp_path_factory):
    site = Scripted(tmp_path_factory.mktemp("cut"), write_recordings(tmp_path_factory.mktemp("r")))
    site.close()
    return site


@pytest.fixture
def site(cut_once, tmp_path, monkeypatch):
    site = Scripted.__new__(Scripted)
    shutil.copytree(cut_once.folder / "media", tmp_path / "media")
    site.folder, site.recordings, site.study = tmp_path, cut_once.recordings, cut_once.study
    site.store = open_store(Settings(media_dir=tmp_path / "media", recordings_dir=site.recordings))
    site.app = create_app(site.store)
    site.owner, site.found, site.judged = client_of(site.store, app=site.app), {}, []
    monkeypatch.setattr(jobs, "perform", site.detect)
    yield site
    site.close()
