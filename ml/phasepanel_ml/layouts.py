"""The names that other libraries give to tensors, turned into timm's."""

import re
from collections.abc import Callable

import torch
from torch import Tensor

Weights = dict[str, Tensor]


def _renamed(weights: Weights, rules: dict[str, str]) -> Weights:
    def rename(name: str) -> str:
        for pattern, replacement in rules.items():
            name = re.sub(pattern, replacement, name)
        return name

    return {rename(name): tensor for name, tensor in weights.items()}


def _transformers_dinov2(weights: Weights) -> Weights:
    rules = {
        r"^embeddings\.patch_embeddings\.projection\.": "patch_embed.proj.",
        r"^embeddings\.position_embeddings$": "pos_embed",
        r"^embeddings\.": "",
        r"^encoder\.layer\.": "blocks.",
        r"\.attention\.output\.dense\.": ".attn.proj.",
        r"\.layer_scale(\d)\.lambda1$": r".ls\1.gamma",
        r"^layernorm\.": "norm.",
    }
    weights = _renamed(weights, rules)
    for query in [name for name in weights if ".attention.attention.query." in name]:
        parts = [query.replace("query", part) for part in ("query", "key", "value")]
        if all(part in weights for part in parts):
            joined = query.replace("attention.attention.query", "attn.qkv")
            weights[joined] = torch.cat([weights.pop(part) for part in parts])
    return weights


def _meta_transformer(weights: Weights) -> Weights:
    """DINOv2's training code keeps its blocks in chunks, and DeiT III names its scales so."""
    rules = {r"^blocks\.\d+\.(\d+)\.": r"blocks.\1.", r"\.gamma_(\d)$": r".ls\1.gamma"}
    return _renamed(weights, rules)


def _torchvision_convnext(weights: Weights) -> Weights:
    """Its `features` alternate between the layers that shrink the picture and the stages."""
    rules = {r"^features\.0\.": "stem.", r"^classifier\.0\.": "head.norm."}
    for stage in range(4):
        rules[rf"^features\.{2 * stage + 1}\."] = f"stages.{stage}.blocks."
        rules[rf"^features\.{2 * stage + 2}\."] = f"stages.{stage + 1}.downsample."
    for position, part in {0: "conv_dw", 2: "norm", 3: "mlp.fc1", 5: "mlp.fc2"}.items():
        rules[rf"\.block\.{position}\."] = f".{part}."
    renamed = _renamed(weights, rules | {r"\.layer_scale$": ".gamma"})
    return {n: one.flatten() if n.endswith(".gamma") else one for n, one in renamed.items()}


LAYOUTS: tuple[Callable[[Weights], Weights], ...] = (
    dict,
    _transformers_dinov2,
    _meta_transformer,
    _torchvision_convnext,
)
