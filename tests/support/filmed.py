"""One small study with everything in it: video, items, a run, live readers and a report."""

import shutil
import subprocess

import pytest

from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from phasepanel.worker.embedded import running_jobs
from tests.ml.trunks import TINY_TRUNK, write_tiny_trunk
from tests.support.participants import HttpParticipant
from tests.support.researchers import client_of, ok, stranger
from tests.support.screening import CUT_ONLY, sign_off_all
from tests.support.services import wait_until
from tests.support.studies import add_study

API = "/api/v1/studies/cholec80"
PAGES = "/admin/studies/cholec80"
CHECKED = {"consent_checked": True, "de_identified": True}


def write_footage(folder, names=("op1", "op2", "op3", "op4")):
    """Synthetic test cards of a minute each, and a table of two phases."""
    folder.mkdir()
    rows = ["procedure,phase,start_s,end_s"]
    for number, name in enumerate(names):
        card = f"testsrc2=size=160x90:rate=5:duration=60,hue=h={number * 40}"
        command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", card, f"{folder}/card.mp4"]
        subprocess.run(command, check=True)
        (folder / "card.mp4").rename(folder / f"{name}.mp4")
        quoted = name.replace('"', '""')
        rows += [f'"{quoted}",Preparation,0,30', f'"{quoted}",Clipping and cutting,30,60']
    (folder / "phases.csv").write_text("\n".join(rows))
    return folder


def work(store, client, api=API):
    """Do the queued jobs. None may fail."""

    def count(status):
        return ok(client.get(f"{api}/jobs", params={"status": status}))["total"]

    with running_jobs(store):
        wait_until(
            lambda: count("queued") + count("running") + count("queued") == 0,
            what="jobs",
            seconds=600,
        )
    assert ok(client.get(f"{api}/jobs", params={"status": "failed"}))["rows"] == []


def reader(store, client):
    """A live participant who has consented."""
    participant = HttpParticipant(stranger(store), ok(client.get(f"{API}/link"))["link"])
    assert participant.consent(), participant.page
    return participant


@pytest.fixture(scope="session")
def trunk_file(tmp_path_factory):
    return write_tiny_trunk(tmp_path_factory.mktemp("trunk"))


def tiny_training(trunk_file):
    return {
        "recipe": "frozen",
        "trunk": TINY_TRUNK,
        "trunk_file": str(trunk_file),
        "image_size": 32,
        "epochs": 2,
    }


@pytest.fixture(scope="session")
def filmed_once(tmp_path_factory, trunk_file):
    folder = tmp_path_factory.mktemp("filmed")
    footage = write_footage(folder / "footage")
    store = open_store(Settings(media_dir=folder / "media", recordings_dir=footage))
    training = tiny_training(trunk_file) | {"folds": 2}
    add_study(store, sampling={"items": 2, "spacing_s": 5}, training=training, synthetic_video=True)
    client = client_of(store)
    for path, body in [
        ("imports", {"videos_folder": ".", "annotations_folder": "."}),
        ("preparation", CUT_ONLY),
        ("runs", {"models": ["resnet50"]}),
    ]:
        ok(client.post(f"{API}/{path}", json=body))
        work(store, client)
    sign_off_all(client, API)
    ok(client.put(f"{API}/status", json={"status": "open", **CHECKED}))
    for _ in range(2):
        reader(store, client).finish()
    ok(client.post(f"{API}/report"))
    work(store, client)
    store.engine.dispose()
    return store.settings


def copy_of(settings, folder):
    shutil.copytree(settings.media_dir, folder / "media")
    return open_store(Settings(media_dir=folder / "media", recordings_dir=settings.recordings_dir))


@pytest.fixture
def filmed(filmed_once, tmp_path):
    """Four procedures of two items each. Two live participants have finished."""
    store = copy_of(filmed_once, tmp_path)
    yield store
    store.engine.dispose()
