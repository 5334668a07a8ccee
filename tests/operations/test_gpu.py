from phasepanel.operations.doctor import examine
from tests.support.commands import run
from tests.support.gpus import pretend_gpu


def test_doctor_names_an_unusable_gpu_and_pages_do_not_wait_for_it(store, tmp_path, monkeypatch):
    pretend_gpu(tmp_path, monkeypatch)
    printed = " ".join(run(store, "doctor", fails=True).stdout.split())
    assert "GPU PROBLEM This machine has a GPU, but PyTorch" in printed
    assert "GPU" not in [finding.subject for finding in examine(store)]


def test_doctor_accepts_a_cpu_that_was_chosen(store, tmp_path, monkeypatch):
    pretend_gpu(tmp_path, monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    printed = run(store, "doctor", "--gpu").stdout
    assert "CUDA_VISIBLE_DEVICES" in printed
    assert "Database" not in printed
