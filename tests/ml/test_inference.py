import numpy as np
import pytest
from PIL import Image

from phasepanel_ml.errors import InputError
from phasepanel_spec import tasks as spec
from tests.ml.folds import CLASSES, LABELS, pictures_of, probabilities_of


@pytest.mark.parametrize(
    ("model", "recipe"), [("longcontext", "frozen"), ("lstm10", "paper"), ("tecno", "paper")]
)
def test_a_new_recording_gets_the_mean_of_what_the_folds_said_when_it_was_held_out(
    bench, model, recipe
):
    folds = [
        bench.train(model, recipe, training=[(pictures_of(LABELS, seed=seed), LABELS)])
        for seed in (1, 2)
    ]
    out = bench.folder / "new.npy"

    result = bench.perform(
        spec.Predict(
            folders=[fold.folder for fold in folds],
            trunk=bench.trunk,
            frames=folds[0].held_out[0].frames,
            probabilities=out,
        )
    )

    assert result.classes == CLASSES
    assert np.load(out) == pytest.approx(np.mean([probabilities_of(f) for f in folds], axis=0))


def test_the_activation_map_lights_the_side_that_holds_the_evidence(bench):
    fold = bench.train("resnet50", "frozen", epochs=30, batch_frames=12)
    red, green = (np.tile(pictures_of([label], seed=5), (2, 4, 4, 1)) for label in (0, 1))
    pictures = red.copy()
    pictures[0, :, 96:], pictures[1, :, :32] = green[0, :, :32], green[1, :, :32]
    maps = {second: bench.folder / f"map{second}.jpg" for second in (0, 1)}

    result = bench.perform(
        spec.Explain(
            folder=fold.folder, trunk=bench.trunk, frames=bench.frames(pictures), pictures=maps
        )
    )

    assert result.answers == {0: "red", 1: "red"}
    light = [np.asarray(Image.open(maps[t]))[..., 2] - 0.6 * pictures[t, ..., 2] for t in (0, 1)]
    assert light[0][:, 32:96].mean() > light[0][:, 96:].mean() + 10
    assert light[1][:, 32:96].mean() > light[1][:, :32].mean() + 10
    values = [np.load(spec.Explain.values_of(maps[t])) for t in (0, 1)]
    assert values[0][:, 42:].mean() < values[0][:, 14:42].mean() > values[1][:, :14].mean()


def test_only_resnet50_has_activation_maps(bench):
    fold = bench.train("lstm10", "frozen")

    with pytest.raises(InputError, match="this one is lstm10"):
        bench.perform(
            spec.Explain(
                folder=fold.folder, trunk=bench.trunk, frames=fold.held_out[0].frames, pictures={}
            )
        )


def test_the_estimate_has_a_rate_for_each_model(bench):
    settings = spec.Settings(recipe="paper", trunk=bench.trunk)

    rates = bench.perform(spec.Estimate(models=["resnet50", "longcontext"], settings=settings))

    assert rates.embed_s > 0
    assert set(rates.train_s) == {"resnet50", "longcontext"}
    assert min(rates.train_s.values()) > 0
