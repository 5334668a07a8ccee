"""A real vision-language model behind a real server, on real recordings, up to the report."""

import csv
import json
import shutil
import time
import tomllib
from collections import Counter

import pytest
import tomli_w
from huggingface_hub import snapshot_download

from tests.support.commands import run
from tests.support.services import Process, free_port

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
SLUG = "cholec80"


@pytest.fixture
def served(tmp_path, pytestconfig):
    """The options that ask the model. It takes each picture whole: in tiles, one takes minutes."""
    downloaded = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    folder = shutil.copytree(downloaded, tmp_path / MODEL)
    settings = folder / "preprocessor_config.json"
    whole = json.loads(settings.read_text()) | {"do_image_splitting": False}
    settings.write_text(json.dumps(whole))
    port, program = free_port(), pytestconfig.rootpath / ".served/bin/transformers"
    command = [program, "serve", MODEL, "--dtype", "float32", "--host", "127.0.0.1", "--port", port]
    # Started beside the copy, it finds that under the model's own name.
    with Process(command, log=tmp_path / "served.log", port=port, cwd=tmp_path):
        yield "--url", f"http://127.0.0.1:{port}/v1", "--model", MODEL


@pytest.mark.acceptance
@pytest.mark.real_data
def test_smolvlm_stands_beside_resnet50_and_simulated_readers(store, real_data, served, tmp_path):
    document = tomllib.loads(run(store, "study", "template", SLUG).stdout)
    document["conditions"] = document["conditions"][:1]
    document["training"] |= {"epochs": 3}
    (tmp_path / "study.toml").write_text(tomli_w.dumps(document))
    run(store, "study", "create", tmp_path / "study.toml")
    folder = real_data / "cholecystectomy"
    sources = ("--videos", folder / "videos", "--annotations", folder / "annotations.csv")
    run(store, "import", SLUG, *sources)
    run(store, "prepare", SLUG)
    run(store, "screen", SLUG, "--accept-all")

    began = time.monotonic()
    asked = run(store, "runs", "ask", SLUG, "--name", "SmolVLM", *served, "--side-by-side", "1")
    took_s = time.monotonic() - began
    assert asked.stderr.startswith("This makes 85 requests")
    run(store, "train", SLUG, "--recipe", "frozen")
    run(store, "simulate", SLUG, "--participants", "5")
    run(store, "report", SLUG, "--cohort", "simulated", "--out", tmp_path / "report")

    def table(name):
        with (tmp_path / f"report/tables/{name}.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    replies = json.loads(run(store, "export", SLUG, "replies", "--format", "json").stdout)
    print(run(store, "runs", "list", SLUG).stdout, f"Asking took {took_s:.0f} s.")
    print(Counter((row["verdict"], row["reply"]) for row in replies).most_common())
    assert len(replies) == 85
    assert sum(row["verdict"] == "answered" for row in replies) == int(
        table("asked_replies")[0]["answered"]
    )
    compared = json.dumps(table("people_models") + table("people_models_secondary"))
    assert "SmolVLM" in compared
    assert "resnet50" in compared
    assert "Which phase is this?" in table("asked_prompts")[0]["text"]
