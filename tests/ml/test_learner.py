import pytest
import torch

from phasepanel_ml.learner import Learner
from phasepanel_ml.network import Network
from phasepanel_spec.models import OFFERED_MODELS, model_named
from phasepanel_spec.tasks import Settings


@pytest.mark.parametrize("name", OFFERED_MODELS)
def test_the_optimiser_is_the_one_that_the_methods_describe(name):
    """`head_training` in the report's methods calls it Adam, or AdamW if it has weight decay."""
    model, settings = model_named(name), Settings(recipe="frozen")
    optimiser = Learner(Network(model, width=8, classes=3), settings, torch.ones(3)).optimiser
    (group,) = optimiser.param_groups
    assert isinstance(optimiser, torch.optim.AdamW)
    assert group["lr"] == settings.learning_rate_of(model.optimisation)
    assert group["weight_decay"] == model.optimisation.weight_decay


@pytest.mark.parametrize(
    ("sampled_epochs", "labelled_s", "remembers"),
    [(True, 100_000, True), (True, 5000, False), (False, 100_000, False)],
)
def test_an_lstm_starts_with_a_long_memory_only_if_its_epochs_are_sampled(
    sampled_epochs, labelled_s, remembers
):
    network = Network(model_named("lstm60"), width=8, classes=3)
    settings = Settings(recipe="frozen", sampled_epochs=sampled_epochs)
    learner = Learner(network, settings, torch.ones(3), labelled_s=labelled_s)
    clip = torch.randn(1, 60, 8, requires_grad=True)

    network(clip)[-1, 0, -1, 0].backward()

    first, last = clip.grad[0, [0, -1]].norm(dim=1)
    assert (first / last > 1e-3) == remembers
    assert learner.optimiser.param_groups[0]["lr"] == pytest.approx(3e-3 if remembers else 1e-3)
