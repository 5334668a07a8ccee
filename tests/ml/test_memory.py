import re
from pathlib import Path

import pytest
import torch

from phasepanel_ml.caches import write_features
from phasepanel_spec import tasks as spec
from tests.ml.folds import CLASSES, started


@pytest.mark.acceptance
def test_memory_does_not_grow_with_the_number_of_procedures(tmp_path):
    path = tmp_path / "features"
    write_features(path, torch.randn(2000, 2048), precision="float32")
    procedure = spec.Labelled(frames=path, features=path, labels=[0, 1] * 1000)

    def peak_mb(procedures):
        task = spec.Train(
            model="resnet50",
            settings=spec.Settings(recipe="frozen", epochs=1),
            classes=CLASSES,
            seed=1,
            folder=tmp_path / "fold",
            training=[procedure] * procedures,
        )
        with started(task) as child:
            # Not `ru_maxrss`, which starts from the peak of pytest itself.
            status, peaks_kb = Path(f"/proc/{child.pid}/status"), []
            for line in child.stdout:
                peaks_kb += re.findall(r"VmHWM:\s+(\d+)", status.read_text())
                last = line
            assert '"result"' in last
            return max(map(int, peaks_kb)) / 1000

    # Holding the features of a hundred would take 800 MB.
    assert peak_mb(100) < peak_mb(5) + 100
