"""Read one task as a line of JSON, and write events as lines of JSON until it is done.

Standard input stays open afterwards as a lifeline: however the parent ends, the pipe closes, and
this process ends with it.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from phasepanel_ml.events import InputError, Report
from phasepanel_ml.spec import Task

PROGRESS_INTERVAL_S = 0.5
NICENESS = 10


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(1)


def _reporter() -> Report:
    # Whatever a library prints goes to standard error, so standard output holds events alone.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    quiet_until = 0.0

    def report(event: dict[str, Any]) -> None:
        nonlocal quiet_until
        if event["event"] == "progress":
            if time.monotonic() < quiet_until:
                return
            quiet_until = time.monotonic() + PROGRESS_INTERVAL_S
        print(json.dumps(event), file=events, flush=True)

    return report


def _give_way() -> None:
    """Lower this process's priority, so that participants' requests on the machine come first."""
    os.nice(NICENESS)
    # Linux may share the cores out by session, and then weighs only the session's niceness.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))


def main() -> int:
    task: Task = TypeAdapter(Task).validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    report = _reporter()
    _give_way()
    # OpenMP's threads spin for milliseconds while they wait for each other, which makes training
    # several times slower whenever video is being decoded beside it.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")

    from phasepanel_ml.tasks import perform

    try:
        report({"event": "result", "result": perform(task, report)})
    except (InputError, OSError) as error:
        report({"event": "error", "message": str(error)})
        return 2
    return 0


if __name__ == "__main__":
    # Everything is on disk by now, and unloading torch would add most of a second to each job.
    os._exit(main())
