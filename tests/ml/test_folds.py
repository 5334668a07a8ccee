import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from phasepanel_ml import hardware
from phasepanel_ml.errors import InputError
from phasepanel_ml.learner import Learner
from phasepanel_spec import tasks as spec
from tests.ml.folds import LABELS, MODELS, RECIPES, pictures_of, probabilities_of, weights_of

CHANGED_FROM = 17


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("model", MODELS)
def test_held_out_frames_change_no_weight_and_no_earlier_answer(bench, model, recipe):
    pictures = pictures_of(LABELS, seed=3)
    changed = pictures.copy()
    changed[CHANGED_FROM:] = 255 - changed[CHANGED_FROM:]

    first = bench.train(model, recipe, held_out=pictures)
    second = bench.train(model, recipe, held_out=changed)

    assert weights_of(first) == weights_of(second)
    before, after = probabilities_of(first), probabilities_of(second)
    assert np.array_equal(before[:CHANGED_FROM], after[:CHANGED_FROM])
    assert not np.array_equal(before[CHANGED_FROM], after[CHANGED_FROM])


@pytest.mark.parametrize(
    ("model", "recipe"), [*((model, "frozen") for model in MODELS), ("resnet50", "paper")]
)
def test_an_easy_task_is_learnt(bench, model, recipe):
    task = bench.train(model, recipe, epochs=20, batch_frames=24, trunk_learning_rate=1e-3)

    probabilities = probabilities_of(task)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert (probabilities.argmax(axis=1) == LABELS).mean() > 0.85


def test_paper_tunes_the_trunk_and_a_clip_model_keeps_batchnorm_statistics(bench, trunk_file):
    given = load_file(trunk_file)
    still, clip = (
        load_file(bench.train(model, "paper").folder / "weights.safetensors")
        for model in ("resnet50", "lstm10")
    )

    for tuned in (still, clip):
        assert not torch.equal(tuned["encoder.trunk.conv1.0.weight"], given["conv1.0.weight"])
    assert not torch.equal(still["encoder.trunk.bn1.running_mean"], given["bn1.running_mean"])
    assert torch.equal(clip["encoder.trunk.bn1.running_mean"], given["bn1.running_mean"])


def test_computed_normalisation_is_that_of_the_labelled_training_frames(bench):
    pictures = pictures_of(LABELS, seed=1)
    only_red = [(pictures, [0] * 12 + [spec.UNLABELLED] * 24)]

    task = bench.train("resnet50", "paper", training=only_red, epochs=1)

    mean = load_file(task.folder / "weights.safetensors")["encoder.mean"]
    assert mean.tolist() == pytest.approx([199.5 / 255, 49.5 / 255, 49.5 / 255], abs=0.01)


@pytest.mark.parametrize("recipe", RECIPES)
def test_unlabelled_frames_are_not_trained_on(bench, recipe):
    pictures, labels = pictures_of(LABELS, seed=1), [spec.UNLABELLED] * 6 + LABELS[6:30]
    changed = pictures.copy()
    changed[:6] = changed[30:] = 0

    first, second = (
        bench.train("resnet50", recipe, training=[(one, labels)]) for one in (pictures, changed)
    )

    assert weights_of(first) == weights_of(second)


@pytest.mark.parametrize("model", MODELS)
def test_a_recording_of_one_second_trains_and_is_answered(bench, model):
    one = pictures_of([0], seed=1)

    task = bench.train(model, "frozen", training=[(one, [0])], held_out=one)

    assert probabilities_of(task).sum() == pytest.approx(1)


def test_a_fold_without_labels_is_refused(bench):
    with pytest.raises(InputError, match="labelled second"):
        bench.train("resnet50", "frozen", training=[(pictures_of(LABELS, seed=1), [])])


def test_divergence_is_reported_and_nothing_is_stored(bench):
    task = bench.task("resnet50", "frozen", head_learning_rate=1e38, epochs=5)

    with pytest.raises(InputError, match="diverged"):
        bench.perform(task)

    assert not task.held_out[0].probabilities.exists()


def test_validation_procedures_pick_the_epoch(bench):
    # Their labels are wrong, so learning lowers their accuracy and an early epoch is best.
    contrary = [(pictures_of(LABELS, seed=4), [(label + 1) % 3 for label in LABELS])]
    settings = {"batch_frames": 24}

    picked = bench.train("resnet50", "frozen", validation=contrary, epochs=8, **settings)

    record = json.loads((picked.folder / "record.json").read_text())
    accuracies = [epoch["validation_accuracy"] for epoch in record["epochs"]]
    assert record["kept_epoch"] < 8
    assert accuracies[record["kept_epoch"] - 1] == max(accuracies)
    stopped = bench.train("resnet50", "frozen", epochs=record["kept_epoch"], **settings)
    assert weights_of(picked) == weights_of(stopped)


def test_the_record_says_how_the_weights_were_made(bench):
    task = bench.train("lstm10", "frozen")

    record = json.loads((task.folder / "record.json").read_text())
    assert (record["model"], record["seed"], record["training_seconds"]) == ("lstm10", 7, 72)
    assert record["settings"]["batch_frames"] == 256
    assert record["precision"] == {"trunk": hardware.trunk_precision(), "head": "float32"}
    assert record["versions"]["torch"] == torch.__version__.split("+")[0]
    assert record["epochs"] == [{"epoch": one.epoch, "loss": one.loss} for one in bench.epochs()]


def test_cached_features_need_neither_frames_nor_trunk(bench):
    task = bench.task("resnet50", "frozen")
    recordings = [
        spec.Recording(frames=one.frames, features=one.features)
        for one in (*task.training, *task.held_out)
    ]
    embed = spec.Embed(trunk=bench.trunk, recordings=recordings)
    assert [bench.perform(embed).embedded for _ in range(2)] == [3, 0]
    for recording in recordings:
        recording.frames.unlink()
    settings = task.settings.model_copy(update={"trunk": spec.Trunk(name="gone")})

    bench.perform(task.model_copy(update={"settings": settings}))

    assert probabilities_of(task).shape == (36, 3)


@pytest.mark.parametrize(
    ("model", "least_s", "seen_s"),
    [("resnet50", 1, 9), ("resnet50", 36, 36), ("tecno", 1, 72), ("lstm61", 1, 72)],
)
def test_a_sampled_epoch_takes_an_eighth_of_the_clips_unless_that_is_too_few(
    bench, monkeypatch, model, least_s, seen_s
):
    batches, step = [], Learner.step

    def noted(self, inputs, labels, **options):
        batches.append(int((labels != spec.UNLABELLED).sum()))
        return step(self, inputs, labels, **options)

    monkeypatch.setattr(Learner, "step", noted)
    monkeypatch.setattr(spec, "LEAST_SAMPLED_S", least_s)

    bench.train(model, "frozen", sampled_epochs=True, epochs=1, batch_frames=3)

    assert sum(batches) == seen_s
