import copy
import os
import subprocess
import sys

import pytest
import timm
import torch

from phasepanel_ml import hardware
from phasepanel_ml.integers import drawn_pictures
from phasepanel_ml.trunks import Embedder, Encoder, load_encoder
from phasepanel_spec.tasks import Trunk
from tests.ml.test_trunks import footage_frames, plain_features

# Like those that set the steps, since a random network behaves well on one kind of picture only.
PICTURES = drawn_pictures()[:, 100:, 100:].flip(1)


def tiny_encoder():
    """ResNet50's layout with a tenth of its channels and fewer blocks."""
    torch.manual_seed(0)
    shape = {"layers": (2, 1, 1, 1), "channels": (8, 8, 16, 16), "zero_init_last": False}
    network = timm.create_model("resnet50", num_classes=0, **shape)
    encoder = Encoder(network, mean=(0.5, 0.4, 0.3), std=(0.3, 0.25, 0.2), int8=True)
    for layer in network.modules():
        layer.momentum = 1  # BatchNorm settles in one step
    network(encoder.normalised(PICTURES))
    return encoder


@pytest.fixture(scope="module")
def encoder():
    return tiny_encoder()


@pytest.fixture(scope="module")
def embedder(encoder):
    return Embedder(encoder)


def least_cosine(first, second):
    return torch.cosine_similarity(first.float(), second.float()).min()


def test_features_in_8_bits_are_close_to_the_plain_networks(encoder, embedder):
    assert embedder.precision == "int8"
    assert least_cosine(embedder.batch(PICTURES), plain_features(encoder, PICTURES)) > 0.99


def test_rule_5_a_frames_features_depend_on_no_other_frame(encoder, embedder):
    weights = copy.deepcopy(encoder.state_dict())

    alone = Embedder(encoder).batch(PICTURES[-1:])

    assert torch.equal(alone, embedder.batch(PICTURES)[-1:])
    torch.testing.assert_close(encoder.state_dict(), weights, rtol=0, atol=0)


def test_a_gpu_or_another_kind_of_processor_does_the_same_sums(embedder, monkeypatch):
    native = embedder.batch(PICTURES)
    monkeypatch.setattr(hardware, "is_x86_cpu", lambda: False)

    assert least_cosine(embedder.batch(PICTURES), native) > 0.9995


@pytest.mark.acceptance
def test_a_processor_without_vnni_overflows_no_sum(embedder, tmp_path):
    script = (
        "import sys; from tests.ml.test_integers import *;"
        "torch.save(Embedder(tiny_encoder()).batch(PICTURES), sys.argv[1])"
    )
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "out"], env=older, check=True)

    assert least_cosine(torch.load(tmp_path / "out"), embedder.batch(PICTURES)) > 0.999


@pytest.mark.acceptance
@pytest.mark.real_data
def test_the_default_trunk_in_8_bits_matches_float32_on_real_footage(real_data):
    encoder, pictures = load_encoder(Trunk(int8=True)), footage_frames(real_data)

    assert (
        least_cosine(Embedder(encoder).batch(pictures), plain_features(encoder, pictures)) > 0.995
    )
