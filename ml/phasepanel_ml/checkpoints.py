"""Loading a published checkpoint into a network: every tensor, or none."""

import pickle
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from phasepanel_ml.layouts import LAYOUTS, Weights

# Of two networks in one file, the one that its authors evaluate.
_PREFERRED = re.compile(r"teacher|(\b|_)ema(\b|_)|target_encoder|encoder_q|base_encoder")
_LEARNT = (".weight", ".bias", ".gamma", ".scale")
# These lie beside a transformer's blocks, as a head does, and yet change its features.
_INPUT_PARTS = {"reg_token", "register_tokens", "dist_token", "norm_pre"}
_PATCHES = "patch_embed.proj.weight"
# The format from before 2020 cannot be asked what it names. These are usual in it.
_IN_OLD_FILES = [
    "argparse.Namespace",
    "easydict.EasyDict",
    "numpy.dtype",
    "numpy.ndarray",
    *(f"numpy.{c}.multiarray.{n}" for c in ("core", "_core") for n in ("scalar", "_reconstruct")),
]


class _Ignored:
    """Stands in for each class and function that a checkpoint names, so that none of them runs."""

    def __new__(cls, *_: object) -> Any:
        # Of the mappings that torch will fill, only a Counter may also be given a state to ignore.
        stand_in: Any = Counter()
        stand_in.__setstate__ = lambda _: None
        return stand_in


def read_checkpoint(path: Path) -> Weights:
    """All tensors of a `.safetensors` or PyTorch file. Nested keys are joined with dots."""
    if path.suffix == ".safetensors":
        return load_file(path)
    names = _IN_OLD_FILES
    if zipfile.is_zipfile(path):
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with torch.serialization.safe_globals([(_Ignored, name) for name in names]):
        try:
            return dict(_tensors(torch.load(path, map_location="cpu", weights_only=True)))
        except pickle.UnpicklingError as error:  # torch's own text advises unpickling it unsafely
            raise ValueError("it is no checkpoint that can be read safely") from error


def _tensors(value: object, name: str = "") -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield name[1:], value
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _tensors(inner, f"{name}.{key}")


def load_whole(network: Any, checkpoint: Weights) -> None:
    """Fill the network from the checkpoint. Raises ValueError, with the reason, unless it fits."""
    wanted = {
        name: tensor.shape
        for name, tensor in network.state_dict().items()
        if not name.endswith("num_batches_tracked")
    }
    weights = _trunk_in(checkpoint, network)
    if missing := [name for name in wanted if name not in weights]:
        raise ValueError(f"it lacks {len(missing)} of {len(wanted)} tensors: {_some(missing)}")
    if misfits := [name for name, shape in wanted.items() if weights[name].shape != shape]:
        raise ValueError(f"{len(misfits)} of its tensors have another shape: {_some(misfits)}")
    if extra := _further_layers(network, weights):
        raise ValueError(f"the trunk has no place for {len(extra)} of its tensors: {_some(extra)}")
    network.load_state_dict(network.state_dict() | {name: weights[name] for name in wanted})


def _trunk_in(checkpoint: Weights, network: Any) -> Weights:
    """The part of the checkpoint that is the network, under the network's own names."""
    own = network.state_dict()

    def fit(weights: Weights) -> tuple[int, int]:
        """How many tensors have the right name and shape, and how many the right name."""
        named = own.keys() & weights.keys()
        return sum(own[name].shape == weights[name].shape for name in named), len(named)

    found = {
        prefix: max(_readings(_under(prefix, checkpoint), network), key=fit)
        for prefix in _prefixes(checkpoint)
    }
    best = max(found, key=lambda prefix: fit(found[prefix]))
    enough = fit(found[best])[0] / 2
    # A teacher that lacks a tensor is refused, and not passed over for its student.
    rivals = [prefix for prefix, weights in found.items() if fit(weights)[0] > enough] or [best]
    rivals = [prefix for prefix in rivals if _PREFERRED.search(prefix)] or rivals
    first, *others = sorted((found[prefix] for prefix in rivals), key=fit, reverse=True)
    for other in others:
        shared = own.keys() & first.keys() & other.keys()
        if not all(first[name].equal(other[name]) for name in shared):
            raise ValueError(f"it holds several such networks, under {_some(rivals)}; keep one")
    return first


def _prefixes(checkpoint: Weights) -> list[str]:
    """Each start of a name that could be a wrapper, such as `teacher.` and `teacher.backbone.`."""
    found = {""}
    for name in checkpoint:
        wrappers = list(takewhile(lambda part: not part.isdigit(), name.split(".")[:-1]))
        found.update(accumulate(f"{part}." for part in wrappers))
    return sorted(found)


def _under(prefix: str, checkpoint: Weights) -> Weights:
    return {name[len(prefix) :]: one for name, one in checkpoint.items() if name.startswith(prefix)}


def _readings(weights: Weights, network: Any) -> Iterator[Weights]:
    """The weights in each layout that they may have, renamed and resized for the network."""
    from timm.models import model_entrypoint

    own = network.state_dict().get(_PATCHES)
    module = sys.modules[model_entrypoint(network.pretrained_cfg["architecture"]).__module__]
    for layout in LAYOUTS:
        renamed = layout(weights)
        # timm would resize the patches too, and so make another network of it.
        same_patches = own is None or renamed.get(_PATCHES, own).shape[2:] in (own.shape[2:], ())
        if same_patches and hasattr(module, "checkpoint_filter_fn"):
            # It knows the authors' layouts and resizes positions, but trips over foreign tensors.
            with suppress(Exception):
                yield module.checkpoint_filter_fn(dict(renamed), network)
        yield renamed


def _further_layers(network: Any, weights: Weights) -> list[str]:
    """The tensors that show a deeper or otherwise different architecture. Heads do no harm."""
    classifiers = network.pretrained_cfg.get("classifier") or ()
    classifiers = [classifiers] if isinstance(classifiers, str) else classifiers
    own = network.state_dict()
    blocks = {name.split(".")[0] for name in own} - {name.split(".")[0] for name in classifiers}
    return [
        name
        for name in weights
        if name not in own
        if (block := name.split(".")[0]) in _INPUT_PARTS
        or (block in blocks and name.endswith(_LEARNT))
    ]


def _some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (" and more" if len(names) > 4 else "")
