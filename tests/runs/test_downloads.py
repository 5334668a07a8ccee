"""Fetching a trunk's weights from a hub of the test's own, which fails in several ways."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from phasepanel.errors import UserError
from phasepanel.ml_process import perform
from phasepanel_spec.tasks import Embed, Recording, Trunk
from tests.ml.folds import LABELS, SIZE, pictures_of, write_frames
from tests.ml.trunks import TINY_TRUNK

SLOW = pytest.mark.acceptance


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked_at.append(time.monotonic())
        if self.server.fault == "says nothing":
            self.server.ended.wait()
        if self.server.fault in ("says nothing", "hangs up"):
            return
        self.send_response(403 if self.server.fault == "forbids" else 200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", '"weights"')
        self.send_header("Content-Length", len(self.server.weights))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if self.server.fault == "stalls in the file":
            self.server.ended.wait()
        elif not self.server.fault:
            self.wfile.write(self.server.weights)


@pytest.fixture
def hub(tmp_path, monkeypatch, trunk_file):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.fault, hub.ended, hub.weights = None, threading.Event(), trunk_file.read_bytes()
        hub.asked_at = []
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        for name in ("ETAG_TIMEOUT", "DOWNLOAD_TIMEOUT", "OFFLINE", "CACHE"):
            monkeypatch.delenv(f"HF_HUB_{name}", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "weights"))
        yield hub
        hub.ended.set()
        hub.shutdown()


def spoil(hub, fault):
    hub.fault = fault
    if fault == "refuses to connect":
        hub.shutdown()
        hub.socket.close()


def embed(features):
    frames = write_frames(features.with_suffix(".zip"), pictures_of(LABELS, seed=1))
    recordings = [Recording(frames=frames, features=features)]
    task = Embed(trunk=Trunk(name=TINY_TRUNK, image_size=SIZE), recordings=recordings)
    return perform(task, lambda *_: None).embedded


@pytest.mark.parametrize(
    ("fault", "within_s"),
    [
        ("hangs up", 15),
        pytest.param("forbids", 15, marks=SLOW),
        pytest.param("says nothing", 35, marks=SLOW),
        pytest.param("stalls in the file", 100, marks=SLOW),
    ],
)
def test_a_failed_download_soon_ends_in_advice(hub, tmp_path, fault, within_s):
    spoil(hub, fault)
    with pytest.raises(UserError, match=r"test_resnet could not be fetched \(.+\).*Trunk file"):
        embed(tmp_path / "features")
    assert time.monotonic() - hub.asked_at[0] < within_s


@SLOW
def test_a_refused_connection_is_named(hub, tmp_path):
    spoil(hub, "refuses to connect")
    with pytest.raises(UserError, match=r"could not be fetched \(.*refused.*\).*Trunk file"):
        embed(tmp_path / "features")


@SLOW
@pytest.mark.parametrize("fault", ["refuses to connect", "says nothing"])
def test_weights_that_were_downloaded_once_need_no_hub(hub, tmp_path, fault):
    assert embed(tmp_path / "first") == 1
    spoil(hub, fault)
    assert embed(tmp_path / "second") == 1
