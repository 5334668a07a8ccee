"""The real commands, with real training processes."""

import csv
import json
import shutil
from xml.etree import ElementTree

import pytest

from tests.runs.studies import PHASES, add_filmed_study
from tests.support.commands import run


def test_train_show_predict_import_and_delete(store, videos, trunk_file, tmp_path):
    add_filmed_study(store, videos[:3], trunk_file, epochs=15, batch_frames=12)

    trained = run(store, "train", "cholec80", "--model", "resnet50", "--split", "2/1")

    run_id, *_ = line = trained.stdout.splitlines()[1].split()
    assert "complete" in line
    record = json.loads(run(store, "runs", "show", run_id).stdout)
    assert record["folds"][0]["record"]["precision"]["head"] == "float32"
    assert record["procedures"]["op3"]["scores"]["accuracy"] > 0.9

    new = shutil.copy(videos[3], tmp_path / "op3.mp4")
    written = run(store, "predict", run_id, new, "--out", tmp_path / "out").stdout.splitlines()
    with (tmp_path / "out" / "op3-predicted.csv").open() as timeline:
        spans = [(row["phase"], float(row["end_s"])) for row in csv.DictReader(timeline)]
    assert spans == [(PHASES[0], 12), (PHASES[1], 24), (PHASES[2], 36)]
    assert PHASES[1] in "".join(ElementTree.parse(written[1]).getroot().itertext())
    assert not list(store.media_dir.glob("studies/*/runs/*/.*"))

    imported = run(store, "runs", "import", "cholec80", written[0], "--name", "mine")
    assert "mine (imported)" in imported.stdout
    run(store, "runs", "delete", run_id, "--yes")
    assert run_id not in run(store, "runs", "list", "cholec80").stdout
    assert "no run" in run(store, "predict", run_id, new, "--out", tmp_path, fails=True).stderr


@pytest.mark.acceptance
@pytest.mark.real_data
@pytest.mark.parametrize("recipe", ["frozen", "paper"])
def test_the_papers_models_train_on_real_recordings(store, real_data, trunk_file, tmp_path, recipe):
    """With a tiny trunk, small pictures and one epoch: this checks the path, not the accuracy."""
    data, file = real_data / "cholecystectomy", tmp_path / "study.toml"
    text = run(store, "study", "template", "cholec80").stdout
    for old, new in {
        'trunk = "resnet50.tv_in1k"': f'trunk = "test_resnet"\ntrunk_file = "{trunk_file}"',
        "epochs = 30": "epochs = 1",
        "image_size = 224": "image_size = 32",
    }.items():
        text = text.replace(old, new)
    file.write_text(text)
    run(store, "study", "create", file)
    sources = ["--videos", data / "videos", "--annotations", data / "annotations.csv"]
    run(store, "import", "cholec80", *sources)

    grid = ["--grid", "--fraction", 1, "--split", "3/1/1", "--recipe", recipe]
    lines = run(store, "train", "cholec80", *grid).stdout.splitlines()[1:]

    assert [line.split()[1] for line in lines] == ["linear", "lstm10", "lstm60", "tecno"]
    assert all("complete" in line for line in lines)
