import re
import socket
import ssl
from pathlib import Path

import httpx2
import psycopg
import pytest
import redis

from phasepanel.studies.file import preset_text
from tests.deploy.compose import ROOT, compose_up, services_of
from tests.support.services import wait_until
from tests.video.clips import numbered


def published(services):
    return {
        (name, port.get("host_ip"), port["published"])
        for name, service in services.items()
        if service.get("deploy", {}).get("replicas", 1)
        for port in service.get("ports", ())
    }


def test_only_a_domain_opens_a_port_to_the_network():
    local = {("web", "127.0.0.1", "8000")}
    assert published(services_of()) == local
    services = services_of(domain="study.example.org")
    assert published(services) == local | {("https", None, "80"), ("https", None, "443")}
    assert services["web"]["environment"]["PHASEPANEL_PUBLIC_URL"] == "https://study.example.org"


def test_every_container_is_unprivileged_and_looked_after():
    image_user = re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1]
    for name, service in services_of().items():
        user = service.get("user", image_user if "build" in service else "root")
        assert user.split(":")[0] not in ("root", "0")
        assert service["cap_drop"] == ["ALL"]
        assert all(v.get("read_only") for v in service["volumes"] if v["target"] == "/recordings")
        if name != "setup":
            assert service["restart"] == "unless-stopped"
            assert service["healthcheck"]["test"]


def test_the_gpu_file_changes_the_model_worker_alone():
    plain, gpu = services_of(), services_of("docker-compose.yml", "docker-compose.gpu.yml")
    assert [name for name in gpu if gpu[name] != plain[name]] == ["ml-worker"]
    assert gpu["ml-worker"]["build"]["args"] == {"CUDA": "12.9"}
    newer = services_of("docker-compose.yml", "docker-compose.gpu.yml", cuda="13.0")
    assert newer["ml-worker"]["build"]["args"] == {"CUDA": "13.0"}


def test_the_link_opens_one_address_and_needs_it():
    files = "docker-compose.yml", "docker-compose.link.yml"
    opened = published(services_of(*files, link_address="10.8.0.1")) - published(services_of())
    assert opened == {("database", "10.8.0.1", "5432"), ("broker", "10.8.0.1", "6379")}
    with pytest.raises(ValueError, match="VPN"):
        services_of(*files)


def test_a_worker_elsewhere_sees_the_servers_paths():
    given = {"host_secrets": "/a", "host_media": "/b", "host_recordings": "/c"}
    files = "docker-compose.worker.yml", "docker-compose.gpu.yml"
    there = services_of(*files, link_address="10.8.0.1", **given)["ml-worker"]
    here = services_of()["ml-worker"]
    assert there["environment"] == here["environment"]
    assert [v["target"] for v in there["volumes"]] == [v["target"] for v in here["volumes"]]


@pytest.fixture(scope="module")
def deployment():
    with compose_up() as deployment:
        yield deployment


@pytest.fixture
def https(deployment):
    """A client that trusts the certificate which Caddy made for localhost."""
    certificates = Path(deployment.local("/certificates"))
    wait_until(lambda: list(certificates.rglob("localhost.crt")), what="a certificate")
    trust = ssl.create_default_context(cafile=next(certificates.rglob("root.crt")))
    url = f"https://localhost:{deployment.ports['8443']}"
    agent = {"User-Agent": "telling-browser"}
    with httpx2.Client(base_url=url, verify=trust, headers=agent, timeout=60, trust_env=False) as c:
        yield c


def test_the_database_and_the_broker_ask_for_passwords_that_stay(deployment):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=deployment.ports["5432"], user="phasepanel")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", int(deployment.ports["6379"])).ping()
    secrets = sorted(Path(deployment.local("/secrets")).iterdir())
    before = [path.read_text() for path in secrets]
    deployment.run("setup", *deployment.services["setup"]["command"])
    assert [path.read_text() for path in secrets] == before
    assert len(set(before)) == 3


def test_a_study_runs_behind_https(deployment, https):
    recordings = Path(deployment.local("/recordings"))
    numbered(recordings / "synthetic.mp4", frames=500, fps=5)
    (recordings / "spans.csv").write_text("video,phase,start,end\nsynthetic,Preparation,0,100\n")
    study = re.sub(r"(?m)^items = 17", "items = 2", preset_text("cholec80"))
    (recordings / "study.toml").write_text(study)
    for command in (
        "study create /recordings/study.toml",
        "import cholec80 --videos /recordings --annotations /recordings/spans.csv",
        "prepare cholec80 --cut-only",
        "screen cholec80 --sign-off synthetic",
        "backup --out /data/backups/by-hand.zip",
        "study pilot cholec80 --confirm",
    ):
        link = deployment.run("web", "phasepanel", *command.split()).stdout.strip()
    assert "A job is done." in deployment.processes["media-worker"].log.read_text()
    assert link.startswith("https://localhost/s/cholec80?code=")

    page = https.get(link.removeprefix("https://localhost"))
    assert page.status_code == 200
    assert "max-age" in page.headers["strict-transport-security"]
    assert "; secure" in page.headers["set-cookie"].lower()
    wait_until(lambda: https.get("/health").json() == {"well": True}, what="health")


def test_logs_name_no_client_and_no_secret(deployment, https):
    with socket.create_connection(("127.0.0.1", deployment.web_port)) as garbled:
        garbled.sendall(b"telling-browser\0\r\n\r\n")
        garbled.recv(1)
    web = deployment.processes["web"]
    web.kill()
    assert https.get("/s/cholec80?code=telling-code").status_code == 502
    web.start()
    logs = {name: process.log.read_text() for name, process in deployment.processes.items()}
    assert '"status":502' in logs["https"]
    passwords = [path.read_text() for path in Path(deployment.local("/secrets")).iterdir()]
    for text in logs.values():
        assert not re.search("|".join(["telling", "remote_ip", "client_ip", *passwords]), text)
