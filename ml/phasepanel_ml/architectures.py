"""From a trunk's name to its untrained network, and to its published weights."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch

from phasepanel_ml.errors import InputError
from phasepanel_ml.hub import hub_file
from phasepanel_spec.tasks import HUB, Trunk

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


def untrained_network(trunk: Trunk) -> Any:
    """The timm network, without its classifier. `pretrained_cfg` has its colour statistics."""
    if trunk.name.startswith(HUB):
        return _from_hub(trunk)
    try:
        config = timm.get_pretrained_cfg(trunk.name) if timm.is_model(trunk.name) else None
    except RuntimeError:  # the architecture is known, and the weights' tag is not
        config = None
    if config is None:
        raise InputError(
            f"timm has no model called {trunk.name!r}. Name a trunk such as resnet50.tv_in1k or "
            f"{HUB}facebook/dinov2-small, or import its features with `phasepanel runs features`."
        )
    return _created(trunk.name, trunk, fixed_size=config.fixed_input_size)


def published_weights(trunk: Trunk, network: Any) -> Path:
    """The file of the weights that go with the trunk's name. It is downloaded once."""
    config = network.pretrained_cfg
    if trunk.name.startswith(HUB):
        return hub_file(trunk.name.removeprefix(HUB), *_WEIGHT_FILES)
    if repository := config.get("hf_hub_id"):
        own = config.get("hf_hub_filename")
        return hub_file(repository, *([own] if own else _WEIGHT_FILES))
    if not config.get("url"):
        raise FileNotFoundError("timm has none")
    return Path(timm.models._hub.download_cached_file(config["url"]))


def _from_hub(trunk: Trunk) -> Any:
    repository = trunk.name.removeprefix(HUB)
    config = json.loads(hub_file(repository, "config.json").read_bytes())
    if timm.is_model(architecture := config.get("architecture", "")):
        published = config.get("pretrained_cfg", config)
        default = timm.get_pretrained_cfg(architecture)
        fixed_size = published.get("fixed_input_size", default and default.fixed_input_size)
        colours = {key: published[key] for key in ("mean", "std") if key in published}
        options = config.get("model_args", {}) | {"pretrained_cfg_overlay": colours}
        return _created(architecture, trunk, fixed_size=fixed_size, **options)
    if config.get("model_type") == "dinov2" and config["hidden_act"] == "gelu":
        colours = json.loads(hub_file(repository, "preprocessor_config.json").read_bytes())
        return _created(
            "vit_small_patch14_dinov2",
            trunk,
            fixed_size=True,
            pretrained_cfg_overlay={"mean": colours["image_mean"], "std": colours["image_std"]},
            embed_dim=config["hidden_size"],
            depth=config["num_hidden_layers"],
            num_heads=config["num_attention_heads"],
            mlp_ratio=config["mlp_ratio"],
            patch_size=config["patch_size"],
            norm_layer=partial(torch.nn.LayerNorm, eps=config["layer_norm_eps"]),
        )
    raise InputError(
        f"{repository} is neither a timm model nor DINOv2. If timm has its architecture, name that "
        "as the trunk and give the weights as “Trunk file” under Training in the study file. "
        "Otherwise import its features with `phasepanel runs features`."
    )


def _created(architecture: str, trunk: Trunk, *, fixed_size: bool, **options: Any) -> Any:
    options |= {"num_classes": 0} | ({"img_size": trunk.image_size} if fixed_size else {})
    # These would have timm read a file. A repository's settings only say how the network is built.
    options |= {"pretrained": False, "checkpoint_path": None}
    return timm.create_model(architecture, **options)
