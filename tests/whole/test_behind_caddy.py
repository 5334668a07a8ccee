"""The whole study from the dashboard, on the compose file's services as plain processes."""

import re
import shutil
import threading
from pathlib import Path

import pytest

from tests.deploy.compose import compose_up
from tests.support.filmed import tiny_training
from tests.support.services import wait_until
from tests.whole.footage import footage
from tests.whole.test_from_the_browser import run_whole_study

pytestmark = pytest.mark.acceptance


class Outage:
    """Kills the server in the middle of the first upload, until Caddy has answered HEAD for it."""

    def __init__(self, deployment, page):
        self.web, self.media = deployment.processes["web"], Path(deployment.local("/data/media"))
        self.begun, self.offsets, self.refused, self.kept_bytes = 0, [], threading.Event(), None
        self.network = page.context.new_cdp_session(page)
        self.network.send("Network.enable")
        self._throttle(50_000)
        page.on("request", self._note_request)
        page.on("response", self._note_response)
        threading.Thread(target=self._restart, daemon=True).start()

    def _throttle(self, bytes_per_s):
        line = {"offline": False, "latency": 0, "downloadThroughput": -1}
        self.network.send(
            "Network.emulateNetworkConditions", line | {"uploadThroughput": bytes_per_s}
        )

    def _note_request(self, request):
        self.begun += request.method == "POST" and request.url.endswith("/uploads")
        if request.method == "PATCH" and "/uploads/" in request.url:
            self.offsets.append(int(request.headers["upload-offset"]))

    def _note_response(self, response):
        if response.request.method == "HEAD" and response.status == 502:
            self.refused.set()
            self._throttle(-1)

    def _arrived_bytes(self):
        files = self.media.glob("studies/*/uploads/unfinished/*")
        return sum(path.stat().st_size for path in files if path.name.isalnum())

    def _restart(self):
        wait_until(self._arrived_bytes, what="an upload", seconds=600)
        self.web.kill()
        self.kept_bytes = self._arrived_bytes()
        self.refused.wait(120)
        self.web.start()


@pytest.mark.usefixtures("long_waits")
def test_a_study_outlives_a_restart_during_its_upload(request, browser, trunk_file, tmp_path):
    folder, training = footage(request, "synthetic"), tiny_training(trunk_file) | {"folds": 2}
    with compose_up() as deployment:
        certificates, logs = Path(deployment.local("/certificates")), deployment.folder
        wait_until(lambda: list(certificates.rglob("localhost.crt")), what="a certificate")
        published = f"--host-resolver-rules=MAP localhost:443 127.0.0.1:{deployment.ports['8443']}"
        chromium = browser.browser_type.launch(
            executable_path=shutil.which("chromium"), args=[published]
        )
        with chromium:
            # Caddy signs the certificate for localhost itself.
            page, phone = (chromium.new_page(ignore_https_errors=True) for _ in range(2))
            outage = Outage(deployment, page)
            link = re.search(r"https://localhost/\S+token=[\w-]+", (logs / "web.log").read_text())
            run_whole_study(page, phone, link[0], folder, training, tmp_path)

        assert outage.refused.is_set()
        assert outage.offsets == [0, outage.kept_bytes, 0, 0, 0, 0, 0]
        assert outage.begun == 6
        for sent in folder.glob("videos/*"):
            (arrived,) = outage.media.glob(f"studies/*/uploads/recordings/{sent.name}")
            assert arrived.read_bytes() == sent.read_bytes()
        for worker in ("media-worker", "ml-worker"):
            assert "A job is done." in (logs / f"{worker}.log").read_text()
