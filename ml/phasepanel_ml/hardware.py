"""Where the arithmetic runs, and at what precision."""

import functools
import platform
from importlib.metadata import version

import torch
from torch.backends.cpu import get_cpu_capability

from phasepanel_ml.errors import InputError
from phasepanel_spec.gpu import has_gpu, is_cpu_chosen


@functools.cache
def device() -> torch.device:
    """The GPU if there is one. If it is unusable, stop: the CPU would take days for its hours."""
    if is_cpu_chosen() or not (torch.cuda.is_available() or has_gpu()):
        return torch.device("cpu")
    try:
        _try_gpu()
    except (RuntimeError, AssertionError) as error:  # the second from a build without CUDA
        build = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "without CUDA"
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"This machine has a GPU, but PyTorch {torch.__version__}, built {build}, cannot use "
            f"it: {cause}. Update the driver, or install a PyTorch that suits the driver and the "
            "card. To use the CPU instead, start PhasePanel with CUDA_VISIBLE_DEVICES=-1."
        ) from error
    return torch.device("cuda")


def _try_gpu() -> None:
    """A card that is too old for the build counts as available, and fails only when it computes."""
    ones = torch.ones(1, 1, 4, 4, device="cuda")
    (torch.nn.functional.conv2d(ones, ones) @ ones[..., :1, :]).sum().item()


@functools.cache
def trunk_dtype() -> torch.dtype:
    """The trunk's float type: 16 bits where the hardware has them, since emulating them is slow."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    # The second is false where ATEN_CPU_CAPABILITY holds torch to older instructions.
    native = torch.cpu._is_avx512_bf16_supported() and get_cpu_capability() == "AVX512"
    return torch.bfloat16 if native else torch.float32


def is_x86_cpu() -> bool:
    return device().type == "cpu" and get_cpu_capability().startswith("AVX")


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
    """Set up a process that is only for training, before it computes anything.

    Called later, it would miss torch's running threads, and results would differ by thread.
    """
    # Adam's averages decay into denormal numbers, which slow a CPU tenfold.
    torch.set_flush_denormal(True)
