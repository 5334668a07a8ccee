"""Checkpoints in the layouts that they are published in. All but DINOv2's are generated here."""

import argparse
import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from phasepanel_ml import architectures
from phasepanel_ml.checkpoints import load_whole
from phasepanel_ml.errors import InputError
from phasepanel_ml.hub import hub_file
from phasepanel_ml.screening import dino
from phasepanel_ml.trunks import load_encoder
from phasepanel_spec.tasks import Trunk
from tests.ml.trunks import TINY_TRUNK

SLOW = pytest.mark.acceptance


def random_weights(network):
    """No tensor is left as it starts, so one that is not loaded shows."""
    return {
        name: one + 0.02 * torch.rand_like(one) if one.is_floating_point() else one
        for name, one in network.state_dict().items()
    }


def prefixed(prefix, weights):
    return {prefix + name: one for name, one in weights.items()}


def loaded(tmp_path, checkpoint, name=TINY_TRUNK, **trunk):
    torch.save(checkpoint, tmp_path / "checkpoint.pth")
    return load_encoder(Trunk(name=name, file=tmp_path / "checkpoint.pth", **trunk)).eval()


def holds(encoder, weights):
    return all(one.equal(weights[name]) for name, one in encoder.trunk.state_dict().items())


class Config(dict):
    """As the settings that Lightning, EasyDict and yacs leave in a checkpoint."""


WRAPPERS = {
    "lightning": lambda own, _: {
        "state_dict": prefixed("model.backbone.", own),
        "hyper_parameters": Config(rate=0.1, cache=defaultdict(dict, seen={})),
    },
    "own mapping": lambda own, _: Config(model=own),
    "nested": lambda own, _: {"model": {"state_dict": prefixed("_orig_mod.module.", own)}},
    "dino": lambda own, other: {
        "student": prefixed("module.backbone.", other),
        "teacher": prefixed("backbone.", own) | {"head.mlp.0.weight": torch.ones(4, 4)},
        "optimizer": {"state": {0: {"exp_avg": torch.ones(3)}}},
        "args": argparse.Namespace(output_dir=Path("out"), rate=np.float64(0.1)),
    },
    "flat": lambda own, other: prefixed("student.", other) | prefixed("teacher.backbone.", own),
    "averaged": lambda own, other: {"state_dict": other, "state_dict_ema": own},
    "moco": lambda own, other: prefixed("encoder_k.", other) | prefixed("encoder_q.", own),
    "twice": lambda own, _: {"last": own, "best": own},
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_trunk_is_found_inside_its_wrappers(tmp_path, wrapper):
    own, other = (random_weights(timm.create_model(TINY_TRUNK)) for _ in range(2))

    assert holds(loaded(tmp_path, WRAPPERS[wrapper](own, other)), own)


@SLOW
@pytest.mark.parametrize("name", ["nextvit_small", "swin_tiny_patch4_window7_224", "levit_128s"])
def test_timms_conversions_by_order_or_by_module_do_not_mislead(tmp_path, name):
    weights = random_weights(timm.create_model(name, num_classes=0))
    save_file(prefixed("backbone.", weights), tmp_path / "sorted.safetensors")

    encoder = load_encoder(Trunk(name=name, file=tmp_path / "sorted.safetensors"))

    assert holds(encoder, weights)


def test_no_choice_is_made_between_unknown_networks_nor_for_a_student(tmp_path):
    own, other = (random_weights(timm.create_model(TINY_TRUNK)) for _ in range(2))
    with pytest.raises(InputError, match=r"several such networks, under left\., right\."):
        loaded(tmp_path, {"left": own, "right": other})
    del own["bn1.bias"]
    with pytest.raises(InputError, match=r"lacks 1 of \d+ tensors: bn1.bias.*runs features"):
        loaded(tmp_path, {"teacher": own, "student": other})


def test_the_format_from_before_2020_may_hold_arguments_and_numpys_values(tmp_path, trunk_file):
    weights, file = load_file(trunk_file), tmp_path / "old.pth"
    notes = {"args": argparse.Namespace(), "best": np.float64(0.5), "losses": np.ones(3)}
    torch.save({"model": weights} | notes, file, _use_new_zipfile_serialization=False)

    assert holds(load_encoder(Trunk(name=TINY_TRUNK, file=file)), weights)


def test_nothing_that_a_checkpoint_names_is_run(tmp_path, trunk_file):
    class Touches:
        def __reduce__(self):
            return shutil.copy, (str(trunk_file), str(tmp_path / "touched"))

    weights = load_file(trunk_file)

    assert holds(loaded(tmp_path, {"model": weights, "note": Touches()}), weights)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("name", [TINY_TRUNK, "test_vit", "test_convnext"])
def test_a_file_with_any_one_tensor_missing_is_refused(name):
    network = timm.create_model(name, num_classes=0)
    weights = {key: one for key, one in network.state_dict().items() if "tracked" not in key}
    load_whole(network, weights)

    for dropped in weights:
        with pytest.raises(ValueError, match=rf"lacks 1 of \d+ tensors: {re.escape(dropped)}$"):
            load_whole(network, {key: one for key, one in weights.items() if key != dropped})


@pytest.mark.parametrize(
    ("other", "problem"),
    [
        ({"patch_size": 8, "img_size": 80}, "another shape: .*patch_embed.proj.weight"),
        ({"embed_dim": 32}, "another shape"),
        ({"qk_norm": True}, "no place for .* blocks.0.attn.q_norm"),
        ({"pre_norm": True}, "lacks|no place"),
        ({"reg_tokens": 4}, "no place for .* reg_token|another shape: pos_embed"),
    ],
)
def test_a_transformer_of_another_build_is_refused(tmp_path, other, problem):
    with pytest.raises(InputError, match=problem):
        loaded(tmp_path, timm.create_model("test_vit", **other).state_dict(), "test_vit")


def test_a_masked_autoencoder_as_endovit_loads_at_another_size_with_its_colours(tmp_path):
    weights = random_weights(timm.create_model("test_vit", num_classes=0))
    decoder = {"mask_token": torch.ones(1, 1, 8), "decoder_pos_embed": torch.ones(1, 101, 8)}
    decoder |= {"decoder_blocks.0.norm1.weight": torch.ones(8)}
    checkpoint = {"model": weights | decoder, "args": argparse.Namespace(mask_ratio=0.75)}
    colours = {"mean": (0.25, 0.5, 0.75), "std": (0.5, 0.25, 0.125)}

    assert holds(loaded(tmp_path, checkpoint, "test_vit", image_size=160), weights)
    small = loaded(tmp_path, checkpoint, "test_vit", image_size=32, **colours)
    assert small.trunk.pos_embed.shape[1] == 1 + 2 * 2
    assert small.normalised(torch.full((1, 1, 1, 3), 255)).flatten().tolist() == [1.5, 2, 2]


def assert_same_features(network, original):
    pictures = torch.randn(2, 3, 64, 64)
    with torch.no_grad():
        torch.testing.assert_close(
            network.eval()(pictures), original.eval()(pictures), atol=1e-4, rtol=1e-3
        )


def test_torchvisions_convnext_as_lemonfm_gives_torchvisions_features():
    from torchvision.models.convnext import CNBlockConfig, ConvNeXt

    widths, depths = (8, 16, 24, 32), (1, 2, 11, 1)
    original = ConvNeXt([*map(CNBlockConfig, widths, (*widths[1:], None), depths)])
    original.classifier[2] = torch.nn.Identity()
    original.load_state_dict(random_weights(original))
    network = timm.create_model("convnext_large", dims=widths, depths=depths, num_classes=0)

    load_whole(network, prefixed("teacher.backbone.", original.state_dict()))

    assert_same_features(network, original)


@SLOW
def test_torchvisions_resnet50_beside_a_text_tower_as_surgvlp_gives_its_features(tmp_path):
    from torchvision.models import resnet50

    original = resnet50()
    original.fc = torch.nn.Identity()
    checkpoint = prefixed("backbone_img.model.", original.state_dict())
    checkpoint["backbone_img.global_embedder.weight"] = torch.ones(768, 2048)
    checkpoint["backbone_text.model.encoder.layer.0.output.dense.weight"] = torch.ones(8, 8)

    assert_same_features(loaded(tmp_path, checkpoint, "resnet50.tv_in1k").trunk, original)


def test_metas_convnext_v2_as_surgenets_loads():
    network = timm.create_model("convnextv2_tiny", dims=(8, 16, 24, 32), num_classes=0)
    weights, theirs = random_weights(network), {}
    for name, one in weights.items():
        for ours, original in {
            r"^stem": "downsample_layers.0",
            r"stages\.(\d)\.downsample": r"downsample_layers.\1",
            r"blocks\.|head\.": "",
            "conv_dw": "dwconv",
            r"mlp\.fc": "pwconv",
            r"mlp\.grn\.weight": "grn.gamma",
            r"mlp\.grn\.bias": "grn.beta",
        }.items():
            name = re.sub(ours, original, name)
        theirs[name] = one.reshape(1, 1, 1, -1) if "grn" in name else one

    load_whole(network, prefixed("model.", theirs))

    assert all(one.equal(weights[name]) for name, one in network.state_dict().items())


def test_a_caformer_with_plain_relus_as_surgenets_is_refused():
    """Loaded leniently, it would compute with another activation than it was trained with."""
    network = timm.create_model("caformer_s18", num_classes=0)
    weights = {name: one for name, one in network.state_dict().items() if ".act" not in name}

    with pytest.raises(ValueError, match=r"lacks 48 of \d+ tensors: .*act1\.scale"):
        load_whole(network, weights)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A folder that stands in for every repository on the hub."""
    monkeypatch.setattr(architectures, "hub_file", lambda _, name, *__: tmp_path / name)
    return tmp_path


def test_a_timm_repository_brings_its_build_and_colours_and_is_held_to_every_tensor(repository):
    weights = random_weights(timm.create_model("test_vit", depth=2))
    config = {"architecture": "test_vit", "model_args": {"depth": 2}}
    config["pretrained_cfg"] = {"mean": [0.25, 0.5, 0.75], "std": [1, 1, 1]}
    (repository / "config.json").write_text(json.dumps(config))
    save_file(weights, repository / "model.safetensors")
    trunk = Trunk(name="hf-hub:lab/own", image_size=160)

    encoder = load_encoder(trunk)

    assert holds(encoder, weights)
    assert encoder.mean.tolist() == [0.25, 0.5, 0.75]
    del weights["norm.bias"]
    save_file(weights, repository / "model.safetensors")
    with pytest.raises(InputError, match=r"lacks 1 of \d+ tensors: norm.bias.*runs features"):
        load_encoder(trunk)


def test_a_repository_of_another_library_points_to_imported_features(repository):
    (repository / "config.json").write_text('{"model_type": "siglip"}')

    with pytest.raises(InputError, match=r"lab/own is neither.*runs features"):
        load_encoder(Trunk(name="hf-hub:lab/own"))


@SLOW
def test_dinov2_small_gives_the_same_features_by_each_name_and_from_a_wrapped_checkpoint(tmp_path):
    name = "vit_small_patch14_dinov2.lvd142m"
    file = hub_file(f"timm/{name}", "model.safetensors")
    weights = load_file(file) | {"mask_token": torch.zeros(1, 384)}
    in_chunks = {re.sub(r"^blocks\.", "blocks.0.", key): one for key, one in weights.items()}
    student = {key: torch.randn_like(one) for key, one in in_chunks.items()}
    noise = np.random.default_rng(0).integers(256, size=(4, 9, 9, 3), dtype=np.uint8)
    images = [Image.fromarray(one).resize((224, 224)) for one in noise]
    pictures = torch.from_numpy(np.array(images))

    def features(encoder):
        with torch.no_grad():
            return encoder.eval().trunk(encoder.normalised(pictures))

    # timm's own loader is the reference.
    reference = load_encoder(Trunk(name=name), pretrained=False)
    reference.trunk = timm.create_model(name, pretrained=True, img_size=224)
    encoders = [
        *(load_encoder(Trunk(name=one)) for one in (name, f"hf-hub:timm/{name}")),
        load_encoder(Trunk(name="hf-hub:facebook/dinov2-small")),
        loaded(tmp_path, WRAPPERS["dino"](in_chunks, student), name),
    ]
    for encoder in encoders:
        assert torch.cosine_similarity(features(encoder), features(reference)).min() > 0.9999

    # Screening computes the same network in NumPy, at another size and from inner blocks.
    small = [image.resize(dino.SIZE) for image in images]
    encoder = load_encoder(Trunk(name="hf-hub:facebook/dinov2-small", image_size=518)).eval()
    encoder.trunk.set_input_size(dino.SIZE[::-1])
    with torch.no_grad():
        inputs = encoder.normalised(torch.from_numpy(np.array(small)))
        blocks = encoder.trunk.get_intermediate_layers(inputs, list(dino.BLOCKS), norm=True)
    ours = torch.cat([torch.nn.functional.normalize(one.mean(dim=1)) for one in blocks], dim=1)
    theirs = torch.from_numpy(dino.Dino(file).features(small))
    assert torch.cosine_similarity(ours, theirs).min() > 0.999
