"""Whether this machine has a GPU that training should use, found out without loading torch."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"
_TIMEOUT_S = 30


def is_cpu_chosen() -> bool:
    """Whether the operator has hidden every GPU, in the way that all CUDA programs understand."""
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")


def has_gpu() -> bool:
    """Whether there is an NVIDIA card with a driver, however well the two work.

    `nvidia-smi` comes with the driver, and a container has it only if it was given a GPU.
    """
    if not shutil.which("nvidia-smi"):
        return False
    with suppress(OSError, subprocess.TimeoutExpired):
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=_TIMEOUT_S)
        if listed.stdout.startswith(b"GPU "):
            return True
    # It fails alike for a broken driver and for a machine that has only the tools.
    return any(
        (device / "vendor").read_text().startswith(_NVIDIA)
        and (device / "class").read_text().startswith(_DISPLAY_CLASS)
        for device in _PCI_DEVICES.glob("*")
    )
