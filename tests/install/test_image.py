"""The Dockerfile is built, and the compose file's commands run in the image as its own user."""

import io
import re
import shutil
import subprocess
import tempfile
import tomllib
import zipfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
import tomli_w

from phasepanel.studies.file import preset_text
from tests.deploy.compose import services_of
from tests.install.image import ROOT, Image, call
from tests.support import openmp
from tests.support.filmed import tiny_training, write_footage
from tests.support.installations import SLUG, Researcher
from tests.support.services import Process, free_port, wait_until

pytestmark = pytest.mark.acceptance


@pytest.fixture(scope="module")
def image():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Image(Path(folder)).build()


def test_it_runs_as_its_own_user_who_may_write_only_data(image):
    assert call(*image.command("id", "-un")) == "phasepanel"
    writable = call(*image.command("find", "/opt/phasepanel/bin", "/source", "/data", "-writable"))
    assert sorted(writable.split()) == ["/data/backups", "/data/media", "/data/weights"]
    call(*image.command("sh", "/source/deploy/make-secrets.sh", "/secrets"))


def test_it_has_the_pinned_versions_and_no_cuda(image):
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text()))
    listed = call(*image.command("pip", "list", "--format=freeze")).lower().replace("_", "-")
    installed = dict(line.split("==") for line in listed.split())
    for name in ("av", "celery", "numpy", "pillow", "sqlalchemy", "timm"):
        assert installed[name] == pins[name]
    assert not [name for name in installed if name.startswith(("nvidia", "cuda"))]


def test_its_openmp_runtime_takes_the_setting(image):
    command = image.command("python", "-m", "phasepanel_ml", variables=openmp.VARIABLES)
    openmp.assert_threads_barely_spin(command)


class Services:
    """The compose file's services in the image, with this machine's PostgreSQL and Redis."""

    def __init__(self, image, *, recordings, **addresses):
        self.image, self.port, self.volumes = image, free_port(), {"/recordings:ro": recordings}
        self.declared = services_of(port=self.port)
        self.own = {f"PHASEPANEL_{name.upper()}_URL": url for name, url in addresses.items()}
        self.own |= {f"PHASEPANEL_{name.upper()}_PASSWORD_FILE": "" for name in addresses}

    def command(self, name, *words):
        """The service's own command, or another as `docker compose exec` would run it."""
        service = self.declared[name]
        words = [word.replace("0.0.0.0", "127.0.0.1") for word in words or service["command"]]
        variables = service["environment"] | self.own
        return self.image.command(*words, variables=variables, volumes=self.volumes)

    def is_healthy(self, name):
        _, *check = self.declared[name]["healthcheck"]["test"]
        return subprocess.run(self.command(name, *check), capture_output=True).returncode == 0


def test_the_web_and_worker_commands_run_a_study(image, postgres, redis, trunk_file, tmp_path):
    recordings = write_footage(tmp_path / "recordings")
    shutil.copyfile(trunk_file, recordings / "trunk.safetensors")
    training = tiny_training("/recordings/trunk.safetensors") | {"folds": 2}
    study = tomllib.loads(preset_text("cholec80")) | {"slug": SLUG, "synthetic_video": True}
    study |= {"training": training, "sampling": {"items": 2, "spacing_s": 5}}
    (recordings / "study.toml").write_text(tomli_w.dumps(study))
    services = Services(
        image, recordings=recordings, database=postgres.new_database(), broker=redis.url
    )
    with ExitStack() as stack:
        for name in ("web", "media-worker", "ml-worker"):
            port = services.port if name == "web" else None
            log = tmp_path / f"{name}.log"
            stack.enter_context(Process(services.command(name), log=log, port=port))
            wait_until(partial(services.is_healthy, name), what=name)
        call(*services.command("web", "phasepanel", "study", "create", "/recordings/study.toml"))
        owner = Researcher(f"http://127.0.0.1:{services.port}", stack)
        token = call(*services.command("web", "phasepanel", "token"))
        owner.client.headers["Authorization"] = f"Bearer {token}"

        owner.import_recordings()
        owner.prepare()
        owner.work("/runs", {"models": ["resnet50"]})
        owner.open_study()
        owner.reader().finish()
        owner.work("/report")

        with zipfile.ZipFile(io.BytesIO(owner.send("GET", "/report").content)) as report:
            assert "resnet50" in report.read("results.json").decode()
        assert len(owner.export("responses")) == 4
        assert "A job is done." in (tmp_path / "ml-worker.log").read_text()
        call(*services.command("web", "phasepanel", "backup", "--out", "/data/backups/a.zip"))
        call(*services.command("web", "phasepanel", "doctor"))
