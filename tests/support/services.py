"""Real servers on the loopback address, started and stopped by the tests."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psycopg

from tests.support.forking import Forked

# Below the ports that the system hands out by itself, and from another start in each process. So
# no other test, and no outgoing connection, takes a port before its server has started.
_PORTS = cycle(range(20_000 + os.getpid() % 40 * 300, 32_000))


def free_port():
    for port in _PORTS:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    return None


def wait_until(condition, *, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


class Process:
    """A command in its own process group. It can be killed and started again."""

    def __init__(self, command, *, log, port=None, **options):
        self.command, self.log, self.port, self.options = command, log, port, options

    def start(self):
        self.process = self.launch()
        wait_until(self._alive_and_ready, what=self.command)
        return self

    def launch(self):
        with self.log.open("ab") as log:
            return subprocess.Popen(
                list(map(str, self.command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.options,
            )

    def _alive_and_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return self.ready()

    def ready(self):
        with socket.socket() as probe:
            return self.port is None or probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class ForkedProcess(Process):
    """`phasepanel` with these arguments, started without the wait for its imports."""

    def launch(self):
        return Forked(self.command, stdout=self.log, stderr=self.log, **self.options)


class Redis(Process):
    def __init__(self, folder):
        port = free_port()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, log=folder / "redis.log", port=port, cwd=folder)
        self.url = f"redis://127.0.0.1:{port}/0"


class Postgres(Process):
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        programs = Path(debian[-1] if debian else shutil.which("initdb")).parent
        self.folder = Path(tempfile.mkdtemp(prefix="phasepanel-postgres-"))
        options = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "postgres")
            options["user"] = "postgres"
        initdb = [
            programs / "initdb",
            "-D",
            "data",
            "-U",
            "test",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "-N",
        ]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        port = free_port()
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
        super().__init__(command, log=self.folder / "postgres.log", port=port, **options)
        self.url = f"postgresql://test@127.0.0.1:{port}"

    def ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(f"{self.url}/postgres"):
            return True
        return False

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)
