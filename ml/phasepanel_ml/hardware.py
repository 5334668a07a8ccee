"""Where the arithmetic runs, and at what precision."""

import functools
import platform
from importlib.metadata import version

import torch


@functools.cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@functools.cache
def trunk_dtype() -> torch.dtype:
    """The trunk's float type: 16 bits where the hardware has them, since emulating them is slow."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def is_x86_cpu() -> bool:
    return device().type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def trunk_precision() -> str:
    return str(trunk_dtype()).removeprefix("torch.")


def device_name() -> str:
    if device().type == "cuda":
        return torch.cuda.get_device_name()
    return f"CPU ({platform.machine()}, {torch.get_num_threads()} threads)"


def versions() -> dict[str, str]:
    packages = ("phasepanel", "torch", "timm", "numpy", "pillow")
    return {"python": platform.python_version(), **{name: version(name) for name in packages}}


def configure() -> None:
    # Adam's averages decay into denormal numbers, which slow a CPU tenfold.
    torch.set_flush_denormal(True)
