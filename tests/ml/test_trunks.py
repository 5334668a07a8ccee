import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

from phasepanel_ml import hardware
from phasepanel_ml.caches import FrameFile
from phasepanel_ml.errors import InputError
from phasepanel_ml.trunks import Embedder, load_encoder
from phasepanel_spec.tasks import Trunk
from tests.ml.folds import LABELS, pictures_of
from tests.ml.trunks import TINY_TRUNK


def footage_frames(real_data):
    import av

    with av.open(real_data / "footage" / "laparoscopy_720p.mp4") as video:
        frames = [
            f.to_ndarray(width=224, height=224, format="rgb24") for f in video.decode(video=0)
        ]
    return torch.stack([torch.from_numpy(frame) for frame in frames[::25]])


def plain_features(encoder, pictures):
    with torch.no_grad():
        return encoder.eval().trunk(encoder.normalised(pictures))


@pytest.mark.parametrize("dtype", dict.fromkeys([torch.float32, hardware.trunk_dtype()]))
@pytest.mark.parametrize("name", [TINY_TRUNK, "seresnet18", "test_vit", "mobilenetv3_small_050"])
def test_the_fast_path_gives_the_plain_networks_features(bench, monkeypatch, name, dtype):
    monkeypatch.setattr(hardware, "trunk_dtype", lambda: dtype)
    torch.manual_seed(0)
    network = timm.create_model(name, **({"zero_init_last": False} if "resnet" in name else {}))
    for _ in range(20 if "vit" not in name else 0):  # settle BatchNorm, as training would
        network(torch.randn(8, 3, 32, 32))
    save_file(network.state_dict(), bench.folder / "weights.safetensors")
    encoder = load_encoder(
        Trunk(name=name, file=bench.folder / "weights.safetensors", image_size=32)
    )
    frames = FrameFile(bench.frames(pictures_of(LABELS, seed=1)))

    fast = Embedder(encoder).recording(frames, lambda _: None)

    plain = plain_features(encoder, frames.read(0, len(frames)))
    assert torch.cosine_similarity(fast.float(), plain).min() > 0.99
    if dtype == torch.float32:
        torch.testing.assert_close(fast.float(), plain, rtol=0.002, atol=0.002)


def test_features_that_overflow_are_refused(bench):
    encoder = load_encoder(bench.trunk)
    encoder.std /= 1e12
    frames = FrameFile(bench.frames(pictures_of(LABELS, seed=1)))

    with pytest.raises(InputError, match="16 bits"):
        Embedder(encoder).recording(frames, lambda _: None)


def test_a_torch_checkpoint_serves_as_a_trunk_file(tmp_path, trunk_file):
    weights = load_file(trunk_file)
    torch.save(weights, tmp_path / "weights.pth")

    encoder = load_encoder(Trunk(name=TINY_TRUNK, file=tmp_path / "weights.pth"))

    assert torch.equal(encoder.trunk.conv1[0].weight, weights["conv1.0.weight"])


@pytest.mark.parametrize("name", ["resnet5O", "resnet50.no_such_weights", "local-dir:weights"])
def test_an_unknown_trunk_is_named(name):
    with pytest.raises(InputError, match=f"no model called '{name}'"):
        load_encoder(Trunk(name=name))


def test_a_file_of_other_weights_or_none_is_named(tmp_path, trunk_file):
    (tmp_path / "page.safetensors").write_text("<html>")

    for file in (trunk_file, tmp_path / "missing.safetensors", tmp_path / "page.safetensors"):
        with pytest.raises(InputError, match=f"{file.name} does not hold weights for test_vit"):
            load_encoder(Trunk(name="test_vit", file=file))


def test_a_deeper_network_whose_first_layers_fit_is_refused(tmp_path):
    deeper = timm.create_model(TINY_TRUNK, layers=(1, 2, 1, 1))
    save_file(deeper.state_dict(), tmp_path / "deeper.safetensors")

    with pytest.raises(InputError, match=r"no place for \d+ of its tensors: layer2\.1\."):
        load_encoder(Trunk(name=TINY_TRUNK, file=tmp_path / "deeper.safetensors"))


@pytest.mark.parametrize("wrapper", ["state_dict", "model"])
def test_a_training_checkpoint_with_a_head_of_its_own_serves(tmp_path, trunk_file, wrapper):
    weights = load_file(trunk_file) | {"fc_phase.weight": torch.zeros(7, 96)}
    kept = {f"module.{name}": one for name, one in weights.items() if "tracked" not in name}
    torch.save({wrapper: kept, "epoch": 3}, tmp_path / "last.pth")

    encoder = load_encoder(Trunk(name=TINY_TRUNK, file=tmp_path / "last.pth"))

    assert all(torch.equal(one, weights[name]) for name, one in encoder.trunk.state_dict().items())


@pytest.mark.acceptance
@pytest.mark.real_data
def test_resnet50_features_of_real_footage_match_eager_float32(real_data):
    pictures = footage_frames(real_data)
    encoder = load_encoder(Trunk())

    fast = Embedder(encoder).batch(pictures)

    assert torch.cosine_similarity(fast.float(), plain_features(encoder, pictures)).min() > 0.999
