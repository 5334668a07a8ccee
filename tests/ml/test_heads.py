import pytest
import torch
from torch.nn import functional

from phasepanel_ml.heads import Lstm, Tecno
from phasepanel_ml.longcontext import at_another_pace
from phasepanel_ml.network import Network, make_head
from phasepanel_ml.trunks import load_encoder
from phasepanel_spec.models import model_named
from tests.ml.folds import MODELS


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_tecno_has_the_published_number_of_parameters():
    network = Network(model_named("tecno"), width=2048, classes=7)

    assert sum(one.numel() for one in network.parameters()) == 429_774


@pytest.mark.parametrize("second", [1, 7, 8, 9, 299])
@pytest.mark.parametrize("model", MODELS)
def test_answers_so_far_are_the_same_if_the_recording_ends_there(model, second):
    network, features = Network(model_named(model), width=12, classes=4), torch.randn(300, 12)

    torch.testing.assert_close(
        network.probabilities(features[:second]), network.probabilities(features)[:second]
    )


@pytest.mark.parametrize(
    ("model", "reach_s"),
    [("resnet50", 1), ("lstm5", 5), ("lstm10", 10), ("lstm60", 60), ("tecno", 2045)],
)
def test_how_far_back_a_model_sees(model, reach_s):
    assert model_named(model).sees_s == reach_s
    head = make_head(model_named(model), width=4, classes=3).eval()
    features = torch.randn(reach_s + 5, 4)
    # NaN reaches every answer that reads its second, however faintly.
    features[2] = torch.nan

    with torch.no_grad():
        for layer in head.modules():
            if isinstance(layer, torch.nn.ReLU):
                layer.forward = lambda values: values  # some kernels turn NaN into zero
        touched = head.every_second(features).isnan().any(dim=1).nonzero().flatten().tolist()

    assert touched == list(range(2, 2 + reach_s))


def test_longcontext_remembers_the_start_of_a_four_hour_operation():
    network, features = (
        Network(model_named("longcontext"), width=4, classes=3),
        torch.randn(4 * 3600, 4),
    )
    changed = features.clone()
    changed[:30] += 5

    assert not torch.allclose(
        network.probabilities(features)[-1], network.probabilities(changed)[-1]
    )


def test_tecno_computes_what_torchs_own_convolutions_do():
    head, features = Tecno(12, 4).eval(), torch.randn(2, 700, 12)

    def convolved(layer, maps):
        padded = functional.pad(maps, ((layer.kernel_size[0] - 1) * layer.dilation[0], 0))
        return functional.conv1d(padded, layer.weight, layer.bias, dilation=layer.dilation)

    def stage(layers, maps):
        maps = convolved(layers[0], maps)
        for each in layers[1:-1]:
            maps = maps + convolved(each.layers[3], convolved(each.layers[1], maps).relu())
        return convolved(layers[-1], maps)

    first = stage(head.first, features.mT)
    expected = torch.stack([first, stage(head.second, first.softmax(dim=1))]).mT
    torch.testing.assert_close(head(features), expected)


def test_tecnos_dropout_drops_each_map_half_the_time_and_independently():
    factors = Tecno(4, 3).first[1].layers[-1](torch.ones(1, 20_000, 64))[0]

    assert factors.unique().tolist() == [0, 2]
    assert (factors.mean(dim=0) - 1).abs().max() < 0.04
    assert (torch.corrcoef(factors.T) - torch.eye(64)).abs().max() < 0.04


def test_each_lstm_answer_is_that_of_a_fresh_buffer_ending_on_its_second():
    head, features = Lstm(12, 4, buffer_s=10), torch.randn(25, 12)

    with torch.no_grad():
        fresh = [head(features[None, max(t - 9, 0) : t + 1])[0, 0, -1] for t in range(25)]
        torch.testing.assert_close(head.every_second(features), torch.stack(fresh))


def test_an_lstm_is_causal_in_training_too(bench):
    encoder = load_encoder(bench.trunk)
    network = Network(
        model_named("lstm10"), width=encoder.width, classes=3, encoder=encoder
    ).train()
    clip = torch.rand(1, 10, 32, 32, 3) * 255
    changed = clip.clone()
    changed[:, 5:] = 0

    assert torch.equal(network(clip)[0, 0, :5], network(changed)[0, 0, :5])


@pytest.mark.parametrize("seconds", [1, 2, 119, 120, 3000])
def test_another_pace_keeps_the_order_of_an_operation(seconds):
    for _ in range(20):
        shown = at_another_pace(seconds)

        assert shown[0] == 0
        assert max(seconds - 10, 0) <= shown[-1] < seconds
        assert (shown.diff() >= 0).all()
