"""Choosing the device. The GPU is pretended throughout."""

import os
import sys

import pytest
import torch

from phasepanel_ml import hardware, trunks
from phasepanel_ml.errors import InputError
from phasepanel_spec import gpu
from phasepanel_spec import tasks as spec
from tests.ml.folds import LABELS, pictures_of
from tests.support import openmp
from tests.support.gpus import pretend_gpu

choose_device = hardware.device.__wrapped__


def test_an_unusable_gpu_stops_training_with_torchs_own_cause(bench, tmp_path, monkeypatch):
    task = bench.task("resnet50", "frozen")
    pretend_gpu(tmp_path, monkeypatch)
    monkeypatch.setattr(hardware, "device", choose_device)

    with pytest.raises(InputError, match=r"has a GPU.*CUDA_VISIBLE_DEVICES=-1") as raised:
        bench.perform(task)

    assert str(raised.value.__cause__)[:25] in str(raised.value)
    assert not task.training[0].features.exists()


@pytest.mark.parametrize("hidden", ["", "-1"])
def test_the_cpu_can_be_chosen_on_purpose(tmp_path, monkeypatch, hidden):
    pretend_gpu(tmp_path, monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", hidden)
    assert choose_device().type == "cpu"


def test_a_card_that_is_available_and_cannot_compute_is_unusable(monkeypatch):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with more options")

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    with pytest.raises(InputError, match=r"no kernel image is available\. Update"):
        choose_device()


def test_the_trial_computation_itself_is_sound(monkeypatch):
    ones = torch.ones
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *shape, device: ones(*shape))
    assert choose_device().type == "cuda"


@pytest.mark.parametrize(
    ("vendor", "kind", "found"),
    [("0x10de", "0x030200", True), ("0x10de", "0x040300", False), ("0x8086", "0x030000", False)],
)
def test_a_broken_driver_counts_only_beside_a_card(tmp_path, monkeypatch, vendor, kind, found):
    pretend_gpu(tmp_path, monkeypatch, says="Failed to initialize NVML")
    (device := tmp_path / "pci/0000:01:00.0").mkdir(parents=True)
    (device / "vendor").write_text(f"{vendor}\n")
    (device / "class").write_text(f"{kind}\n")
    monkeypatch.setattr(gpu, "_PCI_DEVICES", device.parent)
    assert gpu.has_gpu() == found


def test_a_gpu_embeds_as_many_frames_at_once_as_the_settings_say(bench, monkeypatch):
    class CpuCalledCuda(str):
        type = "cuda"

    class Hardware:
        device = staticmethod(lambda: CpuCalledCuda("cpu"))
        trunk_dtype = staticmethod(lambda: torch.float32)
        trunk_precision = staticmethod(lambda: "float32")
        is_x86_cpu = staticmethod(lambda: False)

    sizes, batch = set(), trunks.Embedder.batch
    monkeypatch.setattr(trunks, "hardware", Hardware)
    monkeypatch.setattr(
        trunks.Embedder, "batch", lambda self, one: sizes.add(len(one)) or batch(self, one)
    )
    validation = [(pictures_of(LABELS, seed=4), LABELS)]
    for recipe in ("frozen", "paper"):
        task = bench.train("resnet50", recipe, batch_frames=12, epochs=1, validation=validation)
    frames, out = task.held_out[0].frames, bench.folder / "out"
    recordings = [spec.Recording(frames=frames, features=bench.folder / "features")]
    for other in (
        spec.Embed(trunk=bench.trunk, recordings=recordings, batch_frames=12),
        spec.Predict(folders=[task.folder], trunk=bench.trunk, frames=frames, probabilities=out),
        spec.Estimate(models=["resnet50"], settings=task.settings),
    ):
        bench.perform(other)
    assert sizes == {12}


def test_a_task_leaves_the_arithmetic_of_its_caller_as_it_was(bench):
    bench.perform(spec.TryDevice())
    assert sys.float_info.min / 2 > 0


def test_the_openmp_runtime_that_is_here_takes_the_setting():
    command = [sys.executable, "-m", "phasepanel_ml"]
    openmp.assert_threads_barely_spin(command, env=os.environ | openmp.VARIABLES)
