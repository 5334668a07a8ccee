"""Read one task as a line of JSON, and write events as lines of JSON until it is done.

Standard input stays open afterwards. However the parent ends, the pipe closes, and
this process ends with it.
"""

import os
import socket
import sys
import threading
import time

from pydantic import TypeAdapter

from phasepanel_ml.errors import InputError, WeightsError
from phasepanel_spec.events import Event, Failed, Finished, Progress, Report, Result
from phasepanel_spec.priority import run_in_background, run_when_idle
from phasepanel_spec.screening import Screen
from phasepanel_spec.tasks import Embed, Task, Train

PROGRESS_INTERVAL_S = 0.5
SILENT_DOWNLOAD_S = 60
MOST_SCREENING_THREADS = 8


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(1)


def _reporter() -> Report:
    # Whatever a library prints goes to standard error, so standard output holds events alone.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    quiet_until = 0.0

    def report(event: Event) -> None:
        nonlocal quiet_until
        if isinstance(event, Progress):
            if time.monotonic() < quiet_until:
                return
            quiet_until = time.monotonic() + PROGRESS_INTERVAL_S
        print(event.model_dump_json(), file=events, flush=True)

    return report


def _perform(task: Task, report: Report) -> Result:
    """Import only what the task needs: screening starts seconds sooner without torch."""
    if isinstance(task, Screen):
        limit = os.environ.get("OMP_NUM_THREADS", "")
        cores = int(limit) if limit.isdecimal() else os.cpu_count() or 1
        # It works on one item for each core, so NumPy must not start threads of its own.
        for library in ("OMP", "OPENBLAS", "MKL"):
            os.environ[f"{library}_NUM_THREADS"] = "1"
        from phasepanel_ml.screening.study import screen

        return screen(task, report, threads=min(max(cores, 1), MOST_SCREENING_THREADS))

    from phasepanel_ml import hardware
    from phasepanel_ml.tasks import perform

    hardware.configure()
    return perform(task, report)


def main() -> int:
    task: Task = TypeAdapter(Task).validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    report = _reporter()
    if isinstance(task, Train | Embed):
        run_when_idle()
    else:  # Somebody waits for it.
        run_in_background()
    # OpenMP's threads spin for milliseconds while they wait for each other, which makes training
    # several times slower whenever video is being decoded beside it.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # GNU's runtime, in pip's torch for Linux
    os.environ.setdefault("KMP_BLOCKTIME", "0")  # LLVM's, in conda-forge's torch and on macOS
    # The few trunks whose weights are not on the hub are fetched with no time limit of their own.
    socket.setdefaulttimeout(SILENT_DOWNLOAD_S)

    try:
        report(Finished(result=_perform(task, report)))
    except (InputError, OSError) as error:
        code = "weights" if isinstance(error, WeightsError) else None
        report(Failed(message=str(error), code=code))
        return 2
    return 0


if __name__ == "__main__":
    # Everything is on disk by now, and unloading torch would add most of a second to each job.
    os._exit(main())
