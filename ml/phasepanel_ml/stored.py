"""A trained fold on disk: `weights.safetensors`, and the `record.json` that explains them."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save
from torch import Tensor

from phasepanel_ml.errors import InputError
from phasepanel_ml.files import written_aside
from phasepanel_ml.network import Network
from phasepanel_ml.trunks import Encoder, load_encoder
from phasepanel_spec.events import FoldRecord
from phasepanel_spec.models import Model, model_named
from phasepanel_spec.tasks import Trunk

WEIGHTS = "weights.safetensors"
RECORD = "record.json"


def store_fold(folder: Path, network: Network, record: FoldRecord) -> None:
    tensors = {name: one.cpu().contiguous() for name, one in network.state_dict().items()}
    with written_aside(folder / WEIGHTS) as file:
        file.write(save(tensors))
    with written_aside(folder / RECORD) as file:
        plain = record.model_dump(mode="json") | {"epochs": [one.stored() for one in record.epochs]}
        file.write(json.dumps(plain, indent=2).encode())


def store_probabilities(path: Path, probabilities: Tensor) -> None:
    with written_aside(path) as file:
        np.save(file, probabilities.numpy())


@dataclass(frozen=True)
class StoredFold:
    folder: Path
    model: Model
    classes: list[str]
    # The fold that holds the fine-tuned trunk, or None if the trunk is as it was published.
    trunk_folder: Path | None
    batch_frames: int

    @classmethod
    def read(cls, folder: Path) -> "StoredFold":
        if not (folder / RECORD).exists():
            raise InputError(f"There is no trained model in {folder}. Train the run again.")
        record = FoldRecord.model_validate_json((folder / RECORD).read_bytes())
        model, base = (
            model_named(record.model),
            folder / record.base if record.base else None,
        )
        trunk_folder = folder if model.tunes_trunk(record.settings.recipe) else base
        return cls(folder, model, record.classes, trunk_folder, record.settings.frames_per_batch)

    def encoder(self, trunk: Trunk) -> Encoder:
        encoder = load_encoder(trunk, pretrained=self.trunk_folder is None)
        if self.trunk_folder:
            weights = load_file(self.trunk_folder / WEIGHTS)
            encoder.load_state_dict(
                {name: weights[f"encoder.{name}"] for name in encoder.state_dict()}
            )
        return encoder

    def network(self) -> Network:
        """The fold's trained network from the features onward, without the encoder."""
        weights = load_file(self.folder / WEIGHTS)
        width = len(weights["feature_mean"])
        network = Network(self.model, width=width, classes=len(self.classes))
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
        return network
