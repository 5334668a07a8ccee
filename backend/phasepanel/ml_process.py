"""Starting `phasepanel_ml`, the only process that imports torch."""

import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, overload

from pydantic import TypeAdapter

from phasepanel.errors import Code, UserError
from phasepanel_spec.events import (
    Device,
    EpochEnded,
    Event,
    Failed,
    Finished,
    FoldRecord,
    Progress,
    Result,
    Resumed,
    Speeds,
)
from phasepanel_spec.screening import Screen, Screened
from phasepanel_spec.tasks import Estimate, Task, Train, TryDevice

OnProgress = Callable[[float, str], None]
OnEpochs = Callable[[Resumed | EpochEnded], None]

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
_TICK_S = 0.5
_ERROR_CHARACTERS = 4000


@overload
def perform(task: Train, progress: OnProgress, on_epochs: OnEpochs = ...) -> FoldRecord: ...
@overload
def perform(task: Estimate, progress: OnProgress) -> Speeds: ...
@overload
def perform(task: TryDevice, progress: OnProgress) -> Device: ...
@overload
def perform(task: Screen, progress: OnProgress) -> Screened: ...
@overload
def perform(task: Task, progress: OnProgress) -> Result: ...
def perform(task: Task, progress: OnProgress, on_epochs: OnEpochs = lambda _: None) -> Result:
    """Have a new ML process carry out the task, and return its result.

    `progress` is called even while the process is silent, and may raise to stop it.
    """
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            # -P: a stray torch.py in the working directory is not imported.
            [sys.executable, "-P", "-m", "phasepanel_ml"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            # Ctrl-C is for this process to answer. The child ends when its standard input closes.
            start_new_session=True,
        ) as child,
    ):
        assert child.stdin
        assert child.stdout
        try:
            with suppress(BrokenPipeError):  # it died at once, and its error output says why
                child.stdin.write(task.model_dump_json().encode() + b"\n")
                child.stdin.flush()
            latest = (0.0, "Starting")
            for event in _events(child.stdout):
                match event:
                    case Finished(result=result):
                        return result
                    case Failed(message=message, code=code):
                        raise UserError(message, Code.NO_WEIGHTS if code == "weights" else None)
                    case Progress(fraction=fraction, message=message):
                        latest = (fraction, message)
                    case Resumed() | EpochEnded():
                        on_epochs(event)
                progress(*latest)
            raise _failure(task, child.wait(), errors)
        finally:
            child.kill()


def _events(lines: IO[bytes]) -> Iterator[Event | None]:
    """Each event, and None after each silent tick: a download can say nothing for minutes."""
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        with suppress(ValueError):  # closed, since the caller has what it wanted
            for line in lines:
                waiting.put(line)
        waiting.put(b"")

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            line = waiting.get(timeout=_TICK_S)
        except queue.Empty:
            yield None
            continue
        if not line.endswith(b"\n"):
            return
        yield _EVENT.validate_json(line)


def _failure(task: Task, status: int, errors: IO[bytes]) -> Exception:
    is_screening = isinstance(task, Screen)
    process = "The screening process" if is_screening else "The training process"
    if status == -signal.SIGKILL:
        advice = (
            "Screen again to go on."
            if is_screening
            else "Train again to go on from the last epoch, or lower training.batch_frames in the "
            "study file."
        )
        return UserError(f"{process} was killed, most often for lack of memory. {advice}")
    errors.seek(0)
    error_output = errors.read().decode(errors="replace").strip()[-_ERROR_CHARACTERS:]
    last_line = error_output.rpartition("\n")[2][:300] or "It said nothing"
    error = RuntimeError(f"{process} ended with status {status}. {last_line}. See the job's log.")
    error.add_note(error_output)
    return error
