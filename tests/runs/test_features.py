"""Features from outside: importing them, training on them, and what changes afterwards."""

import json
import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file

from phasepanel.actions import features as actions
from phasepanel.actions.change import Caller, changing
from phasepanel.annotations.problems import Findings
from phasepanel.backup.restore import restore
from phasepanel.backup.writing import write_backup
from phasepanel.errors import UserError
from phasepanel.runs.activation import has_maps
from phasepanel.runs.description import describe_runs
from phasepanel.runs.inputs import Files
from phasepanel.runs.models import Run
from phasepanel.runs.outdated import Outdated
from phasepanel.studies.models import Study
from phasepanel.worker.waiting import wait_for
from tests.ml.folds import LABELS
from tests.runs.studies import (
    add_filmed_study,
    predictions_of,
    procedure_named,
    request,
    train,
)
from tests.support.commands import run
from tests.support.researchers import client_of

SECONDS = len(LABELS)
pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def study(store, videos, trunk_file):
    return add_filmed_study(store, videos, trunk_file)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "own").mkdir()
    for number in range(1, 5):
        np.save(folder / f"op{number}.npy", rows(seed=number))
    return folder


def rows(seconds=SECONDS, width=8, seed=0):
    return np.random.default_rng(seed).random((seconds, width), np.float32)


def imported(store, study, folder, trunk="own", pretrained_on=None):
    findings = Findings()
    actions.import_features(
        Caller(store, study.id), folder, trunk=trunk, pretrained_on=pretrained_on, findings=findings
    )
    return findings


def described(store, study, run):
    with store.read() as session:
        return describe_runs(session, study=session.get_one(Study, study.id))[run.id]


def stored_files(store):
    return list(store.media_dir.glob("studies/*/imported-features/*/*"))


@pytest.mark.parametrize(
    "models", [["resnet50"], pytest.param(["lstm10", "tecno"], marks=pytest.mark.acceptance)]
)
def test_our_own_features_exported_and_imported_give_the_same_predictions(
    store, study, tmp_path, models
):
    run(store, "runs", "export-features", "cholec80", tmp_path / "out")
    said = run(store, "runs", "features", "cholec80", tmp_path / "out", "--trunk", "ours again")
    assert "train cholec80 --features 'ours again'" in said.stderr

    ours, again = train(store, study, models), train(store, study, models, features="ours again")

    files = Files(store.media_dir, study.id)
    for first, second in zip(ours, again, strict=True):
        assert first.id != second.id
        assert len(predictions_of(store, second)) == 12
        for name in ("op1", "op2", "op3", "op4"):
            assert (
                files.answers(first, name).read_bytes() == files.answers(second, name).read_bytes()
            )
    assert described(store, study, again[0]).label.endswith(" on ours again (imported features)")
    refused = run(store, "runs", "export-features", "cholec80", tmp_path / "out", fails=True)
    assert "exists already" in refused.stderr


def with_value(value):
    array = rows()
    array[7, 3] = value
    return array


def test_a_file_that_does_not_fit_is_named_with_the_fix_and_nothing_is_stored(store, study, folder):
    path = folder / "op2.npy"
    whole = path.read_bytes()
    for content, problem in [
        (rows(25 * SECONDS), "900 rows.*36 seconds. That is about 25 a second"),
        (rows().T, "looks transposed"),
        (rows(SECONDS - 2), "whole recording"),
        (rows(width=9), "8 values a second, but op2.npy has 9"),
        (rows()[:, :, None], r"shape \(36, 8, 1\)"),
        (rows(width=0), r"shape \(36, 0\)"),
        (rows(width=20_000), "Pool them"),
        (with_value(np.nan), "NaN or infinity, first at second 7"),
        (with_value(-1e5), "16 bits"),
        (rows() * 1e-9, "16 bits"),
        (rows().astype(str), "real numbers"),
        (rows().astype(object), "Pickles"),
        (rows(seed=1), "op2.npy is a copy of op1.npy"),
        (pickle.dumps(rows()), "Pickles"),
        (whole[:-4], "no whole NumPy array"),
        (whole.replace(b"(36, 8), }" + b" " * 12, b"(36000000000000, 8), }"), "no whole NumPy"),
        (b"", "no whole NumPy array"),
    ]:
        path.write_bytes(content) if isinstance(content, bytes) else np.save(path, content)
        with pytest.raises(UserError, match=problem):
            imported(store, study, folder).raise_problems()
    path.unlink()
    assert "no features for 1 of the 4" in imported(store, study, folder).problems[0]
    assert not stored_files(store)
    assert not list(store.media_dir.glob("studies/*/.*"))


def test_other_spellings_types_and_a_row_more_or_less_give_the_same_values(store, study, folder):
    for path in folder.iterdir():
        path.unlink()
    np.save(folder / "OP_01.npy", np.asfortranarray(rows(seed=1).astype(">f8")))
    np.save(folder / "op2.mp4.npy", rows(SECONDS + 1, seed=2))
    np.save(folder / "op3.npy", rows(SECONDS - 1, seed=3))
    np.save(folder / "op4.npy", rows(seed=4))
    np.save(folder / "op9.npy", rows())
    (folder / "._op4.npy").write_text("From a Mac")

    left_out, adjusted = imported(store, study, folder).warnings

    assert ("op9.npy" in left_out, "op2.mp4.npy, op3.npy" in adjusted) == (True, True)
    expected = [rows(seed=seed).astype(np.float16) for seed in range(1, 5)]
    expected[2][-1] = expected[2][-2]
    found = {load_file(path)["features"].tobytes() for path in stored_files(store)}
    assert found == {one.tobytes() for one in expected}


def test_rule_10_other_values_under_a_name_outdate_its_runs_and_never_mix(store, study, folder):
    imported(store, study, folder)
    (first,) = train(store, study, features="own")
    _, waiting = request(store, study, models=["lstm10"], features="own")

    assert not imported(store, study, folder, pretrained_on="Cholec80").warnings
    assert not described(store, study, first).outdated
    assert "pretrained on Cholec80" in described(store, study, first).pretraining_warning

    np.save(folder / "op1.npy", rows(seed=9))
    assert "now outdated" in imported(store, study, folder).warnings[0]
    assert described(store, study, first).outdated == Outdated.FEATURES_CHANGED
    assert len(stored_files(store)) == 4
    ended = wait_for(store, [job.id for job in waiting])
    assert "replaced or deleted" in " ".join(job.message for job in ended)
    (second,) = train(store, study, features="own")
    assert second.id != first.id
    assert not described(store, study, second).outdated

    run(store, "runs", "delete-features", "cholec80", "--trunk", "own", "--yes")
    assert not stored_files(store)
    assert len(predictions_of(store, second)) == 12


def test_rule_11_a_crop_or_a_withdrawal_deletes_the_features_even_from_a_backup(
    store, study, folder, tmp_path
):
    imported(store, study, folder)
    (first,) = train(store, study, features="own")
    write_backup(store, out=tmp_path / "backup.zip")
    client, api = client_of(store), "/api/v1/studies/cholec80/procedures"
    assert client.post(f"{api}/op4/withdrawal", json={"reason": "A test"}).is_success
    assert len(stored_files(store)) == 3
    for path in stored_files(store):
        path.unlink()

    restore(store.settings, backup=tmp_path / "backup.zip", replace=True)

    assert len(stored_files(store)) == 3
    (second,) = train(store, study, features="own")
    assert second.id != first.id
    with changing(Caller(store, study.id)) as change:
        procedure_named(change.session, "op1").crop = [0, 0, 0.5, 1]
    assert len(stored_files(store)) == 2
    assert described(store, study, second).outdated == Outdated.PICTURES_OR_LABELS_CHANGED
    with pytest.raises(UserError, match="do not cover op1"):
        train(store, study, features="own")
    assert "and the features have not" in imported(store, study, folder).warnings[-1]


def test_what_needs_a_trunk_is_refused(store, study, folder, videos, tmp_path):
    imported(store, study, folder)
    run_id = train(store, study, features="own")[0].public_id

    listed = run(store, "train", "cholec80", "--model", "resnet50", "--features", "own").stdout
    assert run_id in listed
    record = json.loads(run(store, "runs", "show", run_id).stdout)
    assert (record["source"], record["trunk"]) == ("trained here on imported features", "own")
    refused = run(store, "predict", run_id, videos[0], "--out", tmp_path, fails=True)
    assert "trained on imported features" in refused.stderr
    with store.read() as session:
        assert not has_maps(session.query(Run).one())
    with pytest.raises(UserError, match="no trunk to fine-tune"):
        train(store, study, features="own", recipe="paper")
    with pytest.raises(UserError, match=r"no imported features called 'owm'\. Choose own"):
        train(store, study, features="owm")


@pytest.mark.acceptance
def test_the_study_file_may_name_them_as_its_trunk_and_their_training_is_timed(
    store, videos, folder
):
    study = add_filmed_study(store, videos, "", trunk="own", recipe="paper", epochs=1000)
    imported(store, study, folder)

    (planned,), _ = request(store, study, models=["tecno"])

    assert (planned.recipe, planned.imported.width) == ("frozen", 8)
    many = [word for seed in range(8) for word in ("--seed", seed)]
    said = run(store, "train", "cholec80", "--model", "resnet50", *many, "--estimate").stdout
    assert "Training will take about" in said


def test_only_the_installations_owner_names_a_folder(store, study, folder):
    api, body = "/api/v1/studies/cholec80", {"folder": str(folder), "trunk": "own"}
    owner = client_of(store)

    assert client_of(store, "editor", study).post(f"{api}/features", json=body).status_code == 403
    assert "8 features a second" in owner.post(f"{api}/features", json=body).json()["summary"]
    assert owner.get(f"{api}/features").json() == [
        {"trunk": "own", "width": 8, "pretrained_on": None}
    ]
    assert 'name="features"' in owner.get("/admin/studies/cholec80/runs").text
    assert owner.post(f"{api}/runs", json={"features": "own"}).status_code == 202
