"""The check of this machine's GPU. It takes seconds, so only `phasepanel doctor` makes it."""

from phasepanel.errors import UserError
from phasepanel.ml_process import perform
from phasepanel.operations.doctor import Finding
from phasepanel_spec.gpu import has_gpu, is_cpu_chosen
from phasepanel_spec.tasks import TryDevice


def examine_gpu() -> Finding:
    if is_cpu_chosen():
        return Finding("GPU", True, "CUDA_VISIBLE_DEVICES hides any, so the CPU would train here.")
    if not has_gpu():
        return Finding("GPU", True, "No NVIDIA card with a driver is found on this machine.")
    try:
        return Finding("GPU", True, f"{perform(TryDevice(), lambda *_: None).name} works.")
    except UserError as error:
        return Finding("GPU", False, str(error))
