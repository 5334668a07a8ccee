"""People's and models' answers are scored alike, and runs are named alike, wherever they show."""

import numpy as np
import pytest
from sqlalchemy import update

from phasepanel.procedures.models import Procedure
from phasepanel.runs.inputs import Files
from phasepanel.runs.models import Prediction
from phasepanel.studies.models import Study
from phasepanel.survey.models import Question
from tests.exports.panels import add_readers, add_run, change, records, unanswered
from tests.reports.reading import results, row
from tests.support.commands import run
from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study, definition

LABEL = "linear head on simulated (paper)"
CELL = {"group": "Consultants", "condition": "frame"}


def flawless(store):
    """Two consultants and a run, all of whom are always right."""
    study = add_study(store, procedures=2)
    add_readers(store, study, 2, accuracy={"Consultant": 1})
    with_files(store, study, add_run(store, study, "resnet50", accuracy=1))
    return study, client_of(store)


def with_files(store, study, stored):
    """An item's page reads the run's answers for every second. These have no probabilities."""
    for procedure in ("case000", "case001"):
        path = Files(store.media_dir, study.id).answers(stored, procedure)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.zeros(1, int))


def wrong(client, who):
    return ok(client.get(f"{API}/items", params={"disagreement": who}))["rows"]


def test_cannot_tell_is_wrong_in_the_filter_as_in_the_report(each_store):
    study, client = flawless(each_store)
    change(each_store, *unanswered("cannot_tell", Question.id == 1))
    change(each_store, *unanswered("failed", Question.id == 2))
    assert row(results(each_store, study)["people_models"], **CELL)["people"] == 32 / 33
    (item,) = wrong(client, "readers")
    assert (wrong(client, "between"), wrong(client, "both")) == ([item], [])
    readings = ok(client.get(f"{API}/items/{item['id']}"))["readings"]
    assert [reading["score"] for reading in readings] == [0, 1]


def test_a_models_abstention_counts_as_wrong_and_its_rate_is_shown(each_store):
    study, client = flawless(each_store)
    abstains = update(Prediction).where(Prediction.item_id <= 4)
    change(each_store, abstains.values(answer=None, probability=None))
    found = results(each_store, study)
    comparison = row(found["people_models"], **CELL)
    assert (comparison["pairs"], comparison["model_accuracy"]) == (34, 30 / 34)
    metrics = row(found["people_models_metrics"], **CELL)
    assert (metrics["model_abstained"], metrics["model_spread"]) == (4 / 34, pytest.approx(0))
    assert found["models_items_seconds"][0]["abstained_items"] == 4 / 34
    assert "abstention counts as wrong" in found["methods"]
    assert "errors_confusions" in found["not_computed"]

    assert row(ok(client.get(f"{API}/overview"))["accuracies"], **CELL)["paired_model"] == 30 / 34
    (listed,) = ok(client.get(f"{API}/runs"))["rows"]
    assert (listed["item_accuracy"], listed["item_abstentions"]) == (30 / 34, 4)
    exported = [(p["answer"], p["correct"]) for p in records(each_store, study, "predictions")]
    assert (len(exported), exported[:4]) == (34, [("", "0")] * 4)
    items = wrong(client, "models")
    assert len(items) == 4
    assert "No answer" in ok(client.get(f"{PAGES}/items/{items[0]['id']}")).text


def test_the_terminal_counts_abstentions_too(store):
    study, _ = flawless(store)
    change(store, update(Prediction).where(Prediction.item_id <= 4).values(answer=None))
    assert "88.2% of 34, 4 without an answer" in run(store, "runs", "list", study.slug).stdout


def test_a_run_is_named_by_its_trunk_wherever_it_shows(store):
    study, client = flawless(store)
    found = results(store, study)
    for table in ("people_models", "table4_models", "models_items_seconds", "calibration_models"):
        assert found[table][0]["title"] == LABEL
    assert LABEL in found["methods"]
    assert "resnet50" not in found["texts"]["verdicts"][0] + found["methods"]
    assert LABEL in ok(client.get(PAGES)).text


def test_an_items_page_says_which_run_the_report_uses(store):
    study, client = flawless(store)
    newer = add_run(store, study, "resnet50", seed=2)
    with_files(store, study, newer)
    assert results(store, study)["people_models"][0]["run_id"] == newer.public_id
    item = ok(client.get(f"{API}/items"))["rows"][0]["id"]
    models = ok(client.get(f"{API}/items/{item}"))["models"]
    assert [(m["compared"], m["paired_conditions"]) for m in models] == [
        (False, []),
        (True, ["frame"]),
    ]
    before, after = ok(client.get(f"{PAGES}/items/{item}")).text.split("The report uses this run")
    assert "seed 2" in before
    assert after.startswith(", against the readers of frame.")


def test_the_methods_describe_the_run_and_not_the_study_file(store):
    study, _ = flawless(store)
    by_patient = definition(training={"group_folds_by": "patient"})
    change(
        store,
        update(Procedure).values(attributes={"patient": "the same"}),
        update(Study).values(definition=by_patient),
    )
    assert "same patient" not in results(store, study)["methods"]


def test_imported_predictions_are_not_called_out_of_fold(store):
    study = add_study(store, procedures=2)
    add_readers(store, study, 2)
    add_run(store, study, "resnet50", recipe="external")
    found = results(store, study)
    for text in (found["methods"], found["tables"]["people_models"]["note"]):
        assert "the imported prediction" in text
        assert "out-of-fold" not in text
