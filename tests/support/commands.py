"""Running the real `phasepanel` command against a test's installation."""

import os
import sys

from tests.support.forking import run_command
from tests.support.services import Process, free_port

PHASEPANEL = [sys.executable, "-m", "phasepanel"]


def environment(store):
    return os.environ | store.settings.as_environment()


def run(store, *arguments, fails=False):
    """The finished process. It succeeded, or with `fails` it ended in a message."""
    return run_command(arguments, env=environment(store), fails=fails)


class Server(Process):
    """`phasepanel serve`, at `url`."""

    def __init__(self, store):
        port = free_port()
        log = store.media_dir.parent / "serve.log"
        command = [*PHASEPANEL, "serve", "--port", port]
        super().__init__(command, log=log, port=port, env=environment(store))
        self.url = f"http://127.0.0.1:{port}"
