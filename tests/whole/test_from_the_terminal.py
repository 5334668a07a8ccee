"""The published study from end to end: commands, a reader in Chromium, and the REST export."""

import csv
import tomllib
from contextlib import ExitStack

import httpx2
import pytest
import tomli_w

from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from tests.support.commands import PHASEPANEL, Server, environment, run
from tests.support.filmed import API, tiny_training
from tests.support.participants import take_survey_in_browser
from tests.support.researchers import ok
from tests.support.services import Process
from tests.whole.footage import footage


@pytest.fixture
def deployed(tmp_path, postgres, redis):
    settings = {"database_url": postgres.new_database(), "broker_url": redis.url}
    store = open_store(Settings(media_dir=tmp_path / "media", **settings))
    with ExitStack() as workers:
        for queue in ("media", "ml"):
            command = [*PHASEPANEL, "worker", "--queue", queue]
            workers.enter_context(
                Process(command, log=tmp_path / f"{queue}.log", env=environment(store))
            )
        yield store
    store.engine.dispose()


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("video", "real_weights"),
    [
        pytest.param("real", False, marks=pytest.mark.real_data),
        ("synthetic", False),
        pytest.param("real", True, marks=pytest.mark.real_data),
    ],
)
@pytest.mark.parametrize("installation", ["store", "deployed"])
def test_people_beside_models(
    request, installation, video, real_weights, browser, trunk_file, tmp_path
):
    store, folder = request.getfixturevalue(installation), footage(request, video)
    document = tomllib.loads(run(store, "study", "template", "cholec80").stdout)
    document["synthetic_video"] = video == "synthetic"
    document["training"] |= {"epochs": 3} if real_weights else tiny_training(trunk_file)
    (tmp_path / "study.toml").write_text(tomli_w.dumps(document))
    run(store, "study", "create", tmp_path / "study.toml")
    run(
        store,
        "import",
        "cholec80",
        "--videos",
        folder / "videos",
        "--annotations",
        folder / "annotations.csv",
    )
    run(store, "prepare", "cholec80")
    run(store, "screen", "cholec80", "--accept-all")
    run(store, "train", "cholec80", "--recipe", "frozen")

    with Server(store) as server, browser.new_context() as context:
        link = run(store, "study", "open", "cholec80", "--confirm").stdout.strip()
        given = take_survey_in_browser(context.new_page(), link)
        headers = {"Authorization": f"Bearer {run(store, 'token').stdout.strip()}"}
        client = httpx2.Client(base_url=server.url, headers=headers)
        items, predictions, responses, participants, feedback = (
            list(
                csv.DictReader(
                    ok(client.get(f"{API}/exports/{table}?format=csv")).text.splitlines()
                )
            )
            for table in ("items", "predictions", "responses", "participants", "feedback")
        )

    assert (len(items), len(predictions), len(participants), len(feedback)) == (85, 170, 1, 2)
    assert all(
        (store.media_dir / item[kind]).stat().st_size
        for item in items
        for kind in ("still_path", "snippet_path")
    )
    assert len(given) == 34
    assert [(r["answer"], int(r["confidence"])) for r in responses] == [
        (g["answer"], g["confidence"]) for g in given
    ]
    by_model = {(p["item_id"], p["model"]): p for p in predictions}
    for response in responses:
        model = {"frame": "resnet50", "snippet": "lstm10"}[response["condition"]]
        assert by_model[response["item_id"], model]["phase"] == response["phase"]
        assert response["correct"] == str(int(response["answer"] == response["phase"]))
    assert len({(p["procedure"], p["fold"]) for p in predictions}) == 5
    # One procedure left out scores about 33% on the real pictures. Far more means leakage.
    assert sum(int(p["correct"]) for p in predictions) / 170 < 0.7
