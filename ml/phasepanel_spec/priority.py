"""Lowering a process's priority, so that participants' requests on the machine come first.

It holds for every thread and program that the caller starts afterwards, whatever the library.
"""

import os
from contextlib import suppress
from pathlib import Path

_BACKGROUND, _LOWEST = 10, 19


def run_in_background() -> None:
    """Take about a tenth of a core that something else wants. Readers may wait for such work."""
    _set_niceness(_BACKGROUND)


def run_when_idle() -> None:
    """Take only what nothing else wants, and give a core up as soon as something wakes.

    A request wakes a thread some twenty times. Behind a process that is merely nice, each of those
    can wait for the rest of a time slice, and a busy server then falls behind.
    """
    _set_niceness(_LOWEST)
    if hasattr(os, "SCHED_IDLE"):
        with suppress(OSError):  # Some sandboxes forbid it.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _set_niceness(niceness: int) -> None:
    os.nice(max(niceness - os.nice(0), 0))
    # Linux may share the cores out by session, and then weighs only the session's niceness.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(niceness))
