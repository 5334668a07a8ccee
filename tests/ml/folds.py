"""Small synthetic frame caches, and folds trained on them in the test's own process."""

import io
import itertools
import os
import subprocess
import sys
import zipfile

import numpy as np
import torch
from PIL import Image

from phasepanel_ml.tasks import perform
from phasepanel_spec import tasks as spec
from phasepanel_spec.models import model_named
from tests.ml.trunks import TINY_TRUNK

# Only a CPU repeats itself bit for bit. Set the variable to 0 to try the other tests on a GPU.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")

MODELS = ["resnet50", "lstm10", "lstm60", "tecno", "longcontext"]
RECIPES = ["frozen", "paper"]
CLASSES = ["red", "green", "blue"]
SIZE = 32
LABELS = [0] * 12 + [1] * 12 + [2] * 12


def pictures_of(labels, *, seed):
    """Noise, tinted with the colour that the label names."""
    noise = np.random.default_rng(seed).integers(0, 100, (len(labels), SIZE, SIZE, 3))
    return (noise + 150 * np.eye(3)[labels][:, None, None]).astype(np.uint8)


def write_frames(path, pictures):
    with zipfile.ZipFile(path, "w") as archive:
        for second, picture in enumerate(pictures):
            jpeg = io.BytesIO()
            Image.fromarray(picture).save(jpeg, "JPEG")
            archive.writestr(f"{second}.jpg", jpeg.getvalue())
    return path


class Bench:
    def __init__(self, folder, trunk_file):
        self.folder = folder
        self.trunk = spec.Trunk(name=TINY_TRUNK, file=trunk_file, image_size=SIZE)
        self.events = []
        self._numbers = itertools.count()

    def frames(self, pictures):
        return write_frames(self.folder / f"{next(self._numbers)}.zip", pictures)

    def perform(self, task):
        return perform(task, self.events.append)

    def epochs(self):
        return [event.epoch for event in self.events if event.event == "epoch"]

    def task(self, model, recipe, *, held_out=None, training=None, validation=(), **settings):
        """`training` and `validation` hold (pictures, labels). A base fold is trained at once."""
        training = training or [(pictures_of(LABELS, seed=seed), LABELS) for seed in (1, 2)]
        held_out = pictures_of(LABELS, seed=3) if held_out is None else held_out
        base = None
        if model_named(model).base(recipe):
            first = self.task("resnet50", recipe, held_out=held_out, training=training, **settings)
            self.perform(first)
            base = first.folder
        folder = self.folder / f"fold{next(self._numbers)}"

        def cached(pictures):
            frames = self.frames(pictures)
            return {"frames": frames, "features": frames.with_suffix(".safetensors")}

        return spec.Train(
            model=model,
            settings=spec.Settings(
                recipe=recipe,
                **{"trunk": self.trunk, "epochs": 2, "normalisation": "computed"} | settings,
            ),
            classes=CLASSES,
            seed=7,
            folder=folder,
            base=base,
            training=[spec.Labelled(**cached(p), labels=labels) for p, labels in training],
            validation=[spec.Labelled(**cached(p), labels=labels) for p, labels in validation],
            held_out=[spec.HeldOut(**cached(held_out), probabilities=folder / "held-out.npy")],
        )

    def train(self, model, recipe, **options):
        task = self.task(model, recipe, **options)
        self.perform(task)
        return task


def weights_of(task):
    return (task.folder / "weights.safetensors").read_bytes()


def probabilities_of(task):
    return np.load(task.held_out[0].probabilities)


def started(task):
    child = subprocess.Popen(
        [sys.executable, "-m", "phasepanel_ml"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())},
    )
    print(task.model_dump_json(), file=child.stdin, flush=True)
    return child
