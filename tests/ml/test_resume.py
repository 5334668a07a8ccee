import json

import numpy as np
import pytest
import torch

from phasepanel_ml import hardware, training
from phasepanel_ml.tasks import perform
from tests.ml.folds import (
    LABELS,
    MODELS,
    RECIPES,
    pictures_of,
    probabilities_of,
    started,
    weights_of,
)


class StoppedError(Exception):
    pass


def stop_within_epoch_3(task):
    def report(event):
        if (
            event.event == "progress"
            and event.message.startswith("Epoch 3")
            and event.fraction > 2 / 4
        ):
            raise StoppedError

    with pytest.raises(StoppedError):
        perform(task, report)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("model", MODELS)
def test_a_broken_run_ends_with_the_weights_of_an_unbroken_one(bench, monkeypatch, model, recipe):
    monkeypatch.setattr(training, "CHECKPOINT_INTERVAL_S", 0)
    options = {"epochs": 4, "batch_frames": 40}
    if model == "lstm10":
        options["validation"] = [(pictures_of(LABELS, seed=4), LABELS[::-1])]
    unbroken, broken = bench.train(model, recipe, **options), bench.task(model, recipe, **options)
    stop_within_epoch_3(broken)
    bench.events.clear()

    bench.perform(broken)

    assert [one.epoch for one in bench.epochs()] == [3, 4]
    assert weights_of(broken) == weights_of(unbroken)


@pytest.mark.parametrize("dtypes", [(torch.float32, torch.float16), (torch.float16, torch.float32)])
def test_a_worker_of_another_precision_resumes(bench, monkeypatch, dtypes):
    monkeypatch.setattr(training, "CHECKPOINT_INTERVAL_S", 0)
    task = bench.task("resnet50", "paper", epochs=4, batch_frames=40)
    monkeypatch.setattr(hardware, "trunk_dtype", lambda: dtypes[0])
    stop_within_epoch_3(task)
    bench.events.clear()
    monkeypatch.setattr(hardware, "trunk_dtype", lambda: dtypes[1])
    monkeypatch.setattr(hardware, "is_x86_cpu", lambda: False)

    bench.perform(task)

    assert [one.epoch for one in bench.epochs()] == [3, 4]


def test_other_labels_do_not_resume_from_the_checkpoint(bench):
    task = bench.task("resnet50", "frozen", epochs=4, batch_frames=40)
    stop_within_epoch_3(task)
    relabelled = [one.model_copy(update={"labels": LABELS[::-1]}) for one in task.training]

    bench.perform(task.model_copy(update={"training": relabelled}))

    assert [one.epoch for one in bench.epochs()] == [1, 2, 3, 4]


def read_until_first_epoch(child):
    assert any(json.loads(line)["event"] == "epoch" for line in child.stdout)


def test_a_killed_process_resumes_and_gives_the_same_predictions(bench):
    options = {"epochs": 12, "batch_frames": 20}
    killed = bench.task("lstm10", "paper", **options)
    with started(killed) as child:
        read_until_first_epoch(child)
        child.kill()
    assert not killed.held_out[0].probabilities.exists()

    with started(killed) as child:
        events = [json.loads(line) for line in child.stdout]

    assert (events[0]["event"], events[-1]["event"]) == ("resumed", "result")
    unbroken = bench.train("lstm10", "paper", **options)
    assert np.array_equal(probabilities_of(killed), probabilities_of(unbroken))


def test_the_process_ends_when_its_parents_end_of_the_pipe_closes(bench):
    with started(bench.task("resnet50", "frozen", epochs=10**6)) as child:
        try:
            read_until_first_epoch(child)
            child.stdin.close()
            assert child.wait(timeout=60) == 1
        finally:
            child.kill()
