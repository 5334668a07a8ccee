"""What the training process's OpenMP runtime says of its own settings."""

import re
import subprocess

from phasepanel_spec.tasks import TryDevice

VARIABLES = {"OMP_DISPLAY_ENV": "verbose"}


def assert_threads_barely_spin(command, **options):
    """`command` starts the training process, with `VARIABLES` set."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), text=True, **pipes, **options) as child:
        print(TryDevice().model_dump_json(), file=child.stdin, flush=True)
        said = child.stderr.read()
    spins = re.findall(r"(?:GOMP_SPINCOUNT|KMP_BLOCKTIME) ?= ?'(\d+)", said)
    assert spins, said
    assert set(spins) <= {"3000", "0"}
