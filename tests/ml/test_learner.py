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
    assert group["lr"] == settings.learning_rate_of(model)
    assert group["weight_decay"] == model.optimisation.weight_decay
