"""DINOv2-small in NumPy, which turns a picture into features.

It computes what timm's model does, as fast on a CPU, and spares every screening the seconds that
torch and timm take to load.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors import SafetensorError
from safetensors.numpy import load_file

from phasepanel_ml.errors import WeightsError
from phasepanel_ml.screening.weights import FILE, REPOSITORY

Floats = NDArray[np.float32]

SIZE = (126, 98)
# Counted from 0. Their textures tell skin from tissue better than the last block's objects do.
BLOCKS = (5, 9, 10)
_PATCH, _HEADS, _WIDTH, _TRAINED_GRID = 14, 6, 384, 37
FEATURES = len(BLOCKS) * _WIDTH

_COLUMNS, _ROWS = (side // _PATCH for side in SIZE)
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_STD = np.array([0.229, 0.224, 0.225], np.float32)


class Dino:
    def __init__(self, path: Path) -> None:
        try:
            self._tensors: dict[str, Floats] = load_file(path)
            positions = self._tensors["pos_embed"].reshape(1 + _TRAINED_GRID**2, _WIDTH)
            self._first_token = self._tensors["cls_token"][0] + positions[0]
            self._positions = _resized(positions[1:])
            self.features([Image.new("RGB", SIZE)])
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            problem = "holds something else" if path.exists() else "does not exist"
            raise WeightsError(
                f"Screening needs {FILE} from huggingface.co/{REPOSITORY}, but {path} {problem}."
            ) from error

    def features(self, pictures: list[Image.Image]) -> Floats:
        """For each picture of `SIZE`, a unit vector: its mean patch after each of `BLOCKS`."""
        count = len(pictures)
        pixels = np.array(pictures, np.float32)
        pixels -= 255 * _MEAN
        pixels /= 255 * _STD
        patches = pixels.reshape(count, _ROWS, _PATCH, _COLUMNS, _PATCH, 3)
        patches = patches.transpose(0, 1, 3, 5, 2, 4).reshape(count, _ROWS * _COLUMNS, -1)
        tokens = self._linear(patches, "patch_embed.proj") + self._positions
        tokens = np.concatenate([np.tile(self._first_token, (count, 1, 1)), tokens], axis=1)
        means = []
        for number in range(max(BLOCKS) + 1):
            block = f"blocks.{number}"
            tokens += self._attention(tokens, block) * self._tensors[f"{block}.ls1.gamma"]
            tokens += self._perceptron(tokens, block) * self._tensors[f"{block}.ls2.gamma"]
            if number in BLOCKS:
                means.append(_unit(self._norm(tokens[:, 1:], "norm").mean(axis=1)))
        return _unit(np.concatenate(means, axis=1))

    def _attention(self, tokens: Floats, block: str) -> Floats:
        mixed = self._linear(self._norm(tokens, f"{block}.norm1"), f"{block}.attn.qkv")
        query, key, value = mixed.reshape(*tokens.shape[:2], 3, _HEADS, -1).transpose(2, 0, 3, 1, 4)
        logits = query @ key.swapaxes(2, 3) * (_WIDTH // _HEADS) ** -0.5
        shares = np.exp(logits - logits.max(axis=3, keepdims=True))
        shares /= shares.sum(axis=3, keepdims=True)
        heads = (shares @ value).swapaxes(1, 2).reshape(tokens.shape)
        return self._linear(heads, f"{block}.attn.proj")

    def _perceptron(self, tokens: Floats, block: str) -> Floats:
        x = self._linear(self._norm(tokens, f"{block}.norm2"), f"{block}.mlp.fc1")
        x *= 0.5 + 0.5 * np.tanh(x * (0.7978846 + 0.0356774 * x * x))  # GELU
        return self._linear(x, f"{block}.mlp.fc2")

    def _linear(self, inputs: Floats, name: str) -> Floats:
        weight = self._tensors[f"{name}.weight"].reshape(-1, inputs.shape[-1])
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ weight.T
        outputs += self._tensors[f"{name}.bias"]
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _norm(self, tokens: Floats, name: str) -> Floats:
        centred: Floats = tokens - tokens.mean(axis=2, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=2, keepdims=True) + 1e-6)
        return centred * self._tensors[f"{name}.weight"] + self._tensors[f"{name}.bias"]


def _resized(positions: Floats) -> Floats:
    """The position of each patch, from the grid that the network was trained on to ours."""
    grids = positions.T.reshape(_WIDTH, _TRAINED_GRID, _TRAINED_GRID)
    small = [Image.fromarray(g).resize((_COLUMNS, _ROWS), Image.Resampling.BICUBIC) for g in grids]
    return np.array(small, np.float32).reshape(_WIDTH, -1).T


def _unit(rows: Floats) -> Floats:
    units: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return units
