"""The `phasepanel` command in a process of its own, forked from one that has done the imports.

Importing takes most of a short command's time, and the tests run hundreds of them.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [__name__, "phasepanel.cli", "phasepanel.web.app", "phasepanel.worker.handlers", "alembic.op"]
)


class Forked:
    """The command, leading a process group, with as much of `Popen` as the tests use."""

    def __init__(self, arguments, *, env, stdout, stderr):
        given = [*map(str, arguments)], dict(env), Path.cwd(), stdout, stderr
        self._process = _CONTEXT.Process(target=_command, args=given)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self.poll()


def run_command(arguments, *, env, fails=False):
    """The finished process. It had no terminal, and succeeded or with `fails` gave a message."""
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        status = Forked(arguments, env=env, stdout=out, stderr=err).wait()
        result = subprocess.CompletedProcess(arguments, status, out.read_text(), err.read_text())
    assert "Traceback" not in result.stderr, result.stderr
    assert (status != 0) == fails, result.stdout + result.stderr
    return result


def _command(arguments, env, folder, stdout, stderr):
    from phasepanel.cli import main

    # Another path, such as that of another release, needs an interpreter that starts with it.
    starts_anew = env.get("PYTHONPATH") != os.environ.get("PYTHONPATH")
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate((stdout, stderr), 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    if starts_anew:
        os.execv(sys.executable, [sys.executable, "-m", "phasepanel", *arguments])
    sys.argv = ["phasepanel", *arguments]
    main()
