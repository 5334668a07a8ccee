"""Model against model, the training data that matches people, and gains from snippets."""

import pytest
from scipy import stats

from tests.analysis.test_panel import ALL, asked
from tests.exports.panels import add_readers, add_run
from tests.reports.reading import results, row
from tests.reports.test_service import table
from tests.support.studies import add_study


def test_the_tests_on_models_can_be_redone_from_the_exports(store):
    study = add_study(store, procedures=12)
    add_readers(store, study, 12)
    runs = {
        share: add_run(store, study, "resnet50", fraction=share, accuracy=accuracy).public_id
        for share, accuracy in {0.25: 0.95, 0.5: 0.2, 0.75: 0.9, 1.0: 0.9}.items()
    }
    add_run(store, study, "resnet50", fraction=0.5, accuracy=1, recipe="frozen")
    lstm = add_run(store, study, "lstm10").public_id
    short, long = (asked(store, study, s, accuracy=a).public_id for s, a in [(0, 0.1), (10, 0.9)])
    found = results(store, study)
    models = table(store, study, "predictions").pivot_table("correct", "procedure", "run_id")
    people = table(store, study, "responses").pivot_table("correct", "procedure", "condition")

    def assert_t_test(found, differences):
        interval = stats.ttest_1samp(differences, 0).confidence_interval()
        expected = differences.mean(), *interval
        assert (found["difference"], found["low"], found["high"]) == pytest.approx(expected)

    assert len(found["models_between"]) == 6
    between = row(found["models_between"], run_id_first=runs[1], run_id_second=lstm)
    assert_t_test(between, models[lstm] - models[runs[1]])
    assert (between["items"], between["conclusion"]) == (12 * 17, "A better")
    assert between["p_differ"] > between["p"]

    for run in runs.values():
        lead = row(found["training_data_differences"], group=ALL, run_id=run)
        assert_t_test(lead, people.frame - models[run])
    assert row(found["training_data_needed"], group=ALL)["smallest_fraction"] == 0.75

    assert len(found["snippet_gains"]) == 2 * 4
    for first, second, conclusion in [
        (runs[1], lstm, "participants gain"),
        (short, long, "model gains"),
    ]:
        gain = row(found["snippet_gains"], group=ALL, run_id_first=first, run_id_second=second)
        assert_t_test(gain, people.snippet - people.frame - models[second] + models[first])
        assert gain["conclusion"].startswith(conclusion)


def test_where_order_varies_gains_come_from_first_sections(store):
    study = add_study(store, procedures=8, design={"order": "counterbalanced"})
    add_readers(store, study, 8)
    for model in ("resnet50", "lstm10"):
        add_run(store, study, model)
    found = results(store, study)
    gain = row(found["snippet_gains"], group=ALL)
    stills, snippets = (
        row(found["people_models"], group=ALL, condition=c) for c in ("frame", "snippet")
    )
    assert (gain["paired"], gain["pairs"]) == (0, 8 * 17)
    assert gain["difference"] == pytest.approx(snippets["difference"] - stills["difference"])
    assert "first section only" in found["tables"]["snippet_gains"]["note"]
