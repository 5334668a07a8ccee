"""A machine that seems to have a GPU, which torch cannot use. No test here has a real one."""

import os


def pretend_gpu(folder, monkeypatch, *, says="GPU 0: Tesla V100 (UUID: GPU-0)"):
    """Put a stand-in for `nvidia-smi` on the PATH. No machine has the card that CUDA is given."""
    (folder / "bin").mkdir()
    (folder / "bin/nvidia-smi").write_text(f"#!/bin/sh\necho '{says}'\n")
    (folder / "bin/nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
