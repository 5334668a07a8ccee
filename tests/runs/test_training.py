from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select

from phasepanel.errors import UserError
from phasepanel.items.models import Item, ItemStatus
from phasepanel.jobs.models import JobStatus
from phasepanel.runs import activation, service
from phasepanel.runs.estimates import request_estimate
from phasepanel.runs.inputs import Files
from phasepanel.runs.models import Run
from phasepanel.runs.outdated import mark_outdated_and_drop_stale
from phasepanel.runs.plans import plan_training
from phasepanel.runs.predictions import item_probabilities, refresh_predictions
from phasepanel.runs.record import run_record
from phasepanel.runs.scores import run_scores
from phasepanel.worker.waiting import wait_for
from tests.runs.studies import (
    PHASES,
    add_filmed_study,
    add_procedure,
    finish,
    outdated,
    predictions_of,
    procedure_named,
    request,
    train,
)

pytestmark = pytest.mark.usefixtures("in_process")
MASK = [0, 0, 0.5, 0.5]


@pytest.fixture
def study(store, videos, trunk_file):
    return add_filmed_study(store, videos, trunk_file)


def record_of(store, run):
    with store.read() as session:
        return run_record(session, run=session.get_one(Run, run.id), media_dir=store.media_dir)


def change(store, study, name, action):
    with store.write() as session:
        action(procedure_named(session, name))
        session.flush()
        mark_outdated_and_drop_stale(session, study=study)


def test_a_run_answers_every_item_and_scores_every_second(each_store, videos, trunk_file):
    study = add_filmed_study(each_store, videos, trunk_file, epochs=15, batch_frames=12)

    (run,) = train(each_store, study)

    predictions, record = predictions_of(each_store, run), record_of(each_store, run)
    assert len(predictions) == 12
    for (name, second), prediction in predictions.items():
        assert prediction.answer == PHASES[second // 12]
        assert name in record["folds"][prediction.fold - 1]["held_out"]
    assert [len(fold["epochs"]) for fold in record["folds"]] == [15, 15]
    with each_store.read() as session:
        assert [one.id for one in service.complete_runs(session, study=study)] == [run.id]
        scored = run_scores(session, run=run)
    assert [matrix.support[:3].tolist() for matrix in scored.by_fold.values()] == [[24] * 3] * 2
    assert request(each_store, study, models=["resnet50"])[1] == []


@pytest.mark.parametrize("recipe", ["frozen", "paper"])
def test_rule_5_a_procedure_changes_only_the_folds_that_train_on_it(store, study, recipe):
    def weights():
        runs = train(store, study, ["resnet50", "tecno"], recipe=recipe)
        return [
            ("op1" in fold["held_out"], (fold["folder"] / "weights.safetensors").read_bytes())
            for run in runs
            for fold in record_of(store, run)["folds"]
        ]

    def alter(procedure):
        procedure.masks = [MASK]
        procedure.segments[0].label = PHASES[2]

    before = weights()
    change(store, study, "op1", alter)

    assert [
        (held_out, old == new) for (held_out, old), (_, new) in zip(before, weights(), strict=True)
    ] == [(held_out, held_out) for held_out, _ in before]


def test_nothing_is_decoded_or_embedded_twice(store, study):
    train(store, study)

    _, jobs = request(store, study, models=["longcontext"], fractions=[0.5])

    assert [job.kind for job in finish(store, jobs)] == ["fold", "fold"]


def test_rule_10_a_new_mask_deletes_that_procedures_caches_and_outdates_the_run(store, study):
    (run,) = train(store, study)
    root = Files(store.media_dir, study.id).root
    before = {*root.glob("frames/*/*"), *root.glob("features/*/*")}
    assert outdated(store, study) == set()

    change(store, study, "op1", lambda procedure: setattr(procedure, "masks", [MASK]))

    assert (len(before), sum(path.exists() for path in before)) == (8, 6)
    assert outdated(store, study) == {run.id}
    assert train(store, study)[0].id != run.id
    assert outdated(store, study) == {run.id}


def test_rule_10_a_changed_label_outdates_the_run_and_keeps_the_caches(store, study):
    (run,) = train(store, study)

    change(store, study, "op1", lambda procedure: setattr(procedure.segments[0], "end_s", 10))

    assert outdated(store, study) == {run.id}
    assert {job.kind for job in finish(store, request(store, study)[1])} == {"fold"}


def test_rule_10_a_fold_does_not_train_on_labels_that_its_run_did_not_record(store, study):
    _, jobs = request(store, study, models=["resnet50"])
    change(store, study, "op1", lambda procedure: setattr(procedure.segments[0], "end_s", 10))

    ended = [job for job in wait_for(store, [job.id for job in jobs]) if job.kind == "fold"]

    assert {job.status for job in ended} == {JobStatus.FAILED}
    assert "labels of op1 changed" in ended[0].message


def test_rule_10_a_queued_job_leaves_no_frames_from_before_a_mask(store, study):
    _, jobs = request(store, study, models=["resnet50"])
    change(store, study, "op1", lambda procedure: setattr(procedure, "masks", [MASK]))

    wait_for(store, [job.id for job in jobs])

    assert len(list(Files(store.media_dir, study.id).root.glob("frames/*"))) == 3


def test_a_procedure_that_is_removed_and_imported_again_is_answered_by_a_new_run(
    store, study, videos
):
    (run,) = train(store, study)
    with store.write() as session:
        session.delete(procedure_named(session, "op4"))
        session.flush()
        mark_outdated_and_drop_stale(session, study=study)
    assert not Files(store.media_dir, study.id).answers(run, "op4").exists()
    with store.write() as session:
        add_procedure(session, study, videos[3])

    assert outdated(store, study) == {run.id}
    assert len(predictions_of(store, train(store, study)[0])) == 12


def test_a_withdrawn_procedure_leaves_training_scores_and_disk(store, study):
    (run,) = train(store, study)

    with store.write() as session:
        for item in session.scalars(
            select(Item).filter_by(procedure_id=procedure_named(session, "op1").id)
        ):
            item.status = ItemStatus.WITHDRAWN
        mark_outdated_and_drop_stale(session, study=study)

    root = Files(store.media_dir, study.id).root
    assert [
        len(list(root.glob(one))) for one in ("frames/*", "features/*", "runs/*/answers/*")
    ] == [3] * 3
    assert sorted(record_of(store, run)["procedures"]) == ["op2", "op3", "op4"]
    assert outdated(store, study) == {run.id}
    assert "op1" not in request(store, study)[0][0].inputs


def test_a_swapped_trunk_file_is_not_taken_for_the_one_asked_for(
    store, videos, trunk_file, tmp_path
):
    copy = tmp_path / "trunk.safetensors"
    copy.write_bytes(trunk_file.read_bytes())
    _, jobs = request(store, add_filmed_study(store, videos, copy))
    copy.write_bytes(trunk_file.read_bytes()[:-4] + bytes([1, 2, 3, 4]))

    assert "has changed since" in wait_for(store, [job.id for job in jobs])[-1].message


def test_a_redrawn_item_is_answered_from_the_stored_probabilities(store, study):
    (run,) = train(store, study)

    with store.write() as session:
        procedure = procedure_named(session, "op2")
        old = session.scalars(select(Item).filter_by(procedure_id=procedure.id, second=6)).one()
        old.status = ItemStatus.REDRAWN
        new = Item(procedure_id=procedure.id, second=9, phase=old.phase)
        session.add(new)
        refresh_predictions(session, procedure_id=procedure.id, media_dir=store.media_dir)
        by_phase = item_probabilities(session, run=run, item=new, media_dir=store.media_dir)

    predictions, stored = (
        predictions_of(store, run),
        np.load(record_of(store, run)["procedures"]["op2"]["answers"]),
    )
    assert sorted(second for name, second in predictions if name == "op2") == [9, 18, 30]
    assert predictions["op2", 9].probability == pytest.approx(stored[9].max(), abs=1e-6)
    assert predictions["op2", 9].answer == max(by_phase, key=by_phase.get)


def test_a_fixed_split_answers_on_its_test_procedures_only(store, study):
    (run,) = train(store, study, split="2/1/1", recipe="paper")

    assert {name for name, _ in predictions_of(store, run)} == {"op4"}
    assert "validation_accuracy" in record_of(store, run)["folds"][0]["epochs"][0]


def test_an_activation_map_is_drawn_by_a_job_and_goes_with_its_picture(store, study):
    change(store, study, "op1", lambda procedure: setattr(procedure, "crop", [0, 0, 1, 0.5]))
    (run,) = train(store, study)
    with store.write() as session:
        item = session.scalars(select(Item).order_by(Item.id)).first()
        which = {"run": session.get_one(Run, run.id), "item": item, "media_dir": store.media_dir}
        job = activation.request_map(session, study=study, **which)
        path = activation.map_path(session, study=study, **which)

    finish(store, [job])

    with Image.open(path) as picture:
        assert picture.size == (32, 16)  # as readers see it, and not as the model sees it
    change(store, study, "op1", lambda procedure: setattr(procedure, "masks", [MASK]))
    assert not path.exists()
    with store.write() as session, pytest.raises(UserError, match="has changed since"):
        activation.request_map(session, study=study, **which)


def test_on_a_cpu_the_estimate_for_the_paper_recipe_names_the_frozen_one(store, study):
    import torch

    with store.write() as session:
        place = {"study": study, "media_dir": store.media_dir}
        assert not request_estimate(session, plans=plan_training(session, **place), **place)
        plans = plan_training(session, recipe="paper", **place)
        job = request_estimate(session, plans=plans, **place)

    finish(store, [job])

    with store.read() as session:
        log = session.get_one(type(job), job.id).log
    assert log.startswith("Training will take about")
    assert ("The frozen recipe" in log) != torch.cuda.is_available()


def test_deleting_runs_takes_their_files_but_not_a_trunk_that_is_still_read(store, study):
    base, reader = train(store, study, ["longcontext"], recipe="paper")
    root = Files(store.media_dir, study.id).root

    def delete(run):
        with store.write() as session:
            service.delete_run(session, study=study, run=session.get_one(Run, run.id))

    with pytest.raises(UserError, match="Delete that one first"):
        delete(base)
    delete(reader)
    delete(base)

    assert [*root.glob("runs/*"), *root.glob("features/*/*")] == []
    assert predictions_of(store, base) == {}


def test_an_item_has_no_probabilities_if_the_runs_file_is_lost(store, study):
    (run,) = train(store, study)
    Path(record_of(store, run)["procedures"]["op2"]["answers"]).unlink()

    with store.write() as session:
        procedure = procedure_named(session, "op2")
        item = session.scalars(select(Item).filter_by(procedure_id=procedure.id)).first()
        assert item_probabilities(session, run=run, item=item, media_dir=store.media_dir) is None
        session.add(Item(procedure_id=procedure.id, second=9, phase=item.phase))
        refresh_predictions(session, procedure_id=procedure.id, media_dir=store.media_dir)
    assert ("op2", 9) not in predictions_of(store, run)
