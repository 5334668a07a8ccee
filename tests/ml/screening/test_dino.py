import numpy as np
import pytest
import timm
import torch
from PIL import Image
from skimage import data
from torch.nn.functional import normalize

from phasepanel_ml.screening.dino import BLOCKS, SIZE, Dino
from phasepanel_ml.screening.weights import REPOSITORY, scene_weights


@pytest.mark.acceptance
def test_the_features_are_those_of_timms_model():
    pictures = [Image.fromarray(one).resize(SIZE) for one in (data.astronaut(), data.coffee())]
    model = timm.create_model(
        REPOSITORY.removeprefix("timm/"), pretrained=True, img_size=SIZE[::-1]
    ).eval()
    mean, std = (torch.tensor(model.pretrained_cfg[name]) for name in ("mean", "std"))
    pixels = ((torch.tensor(np.array(pictures)) / 255 - mean) / std).permute(0, 3, 1, 2)
    with torch.no_grad():
        maps = model.forward_intermediates(
            pixels, indices=list(BLOCKS), norm=True, intermediates_only=True
        )
    expected = normalize(torch.cat([normalize(one.mean((2, 3))) for one in maps], dim=1))

    assert Dino(scene_weights(None)).features(pictures) == pytest.approx(expected.numpy(), abs=1e-3)
