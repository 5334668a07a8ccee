"""What the figures of a whole report show, held against its tables and the exports."""

import io

import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from scipy import stats
from sqlalchemy import delete, select, update

from phasepanel.reports.charts.style import drawn
from phasepanel.reports.content import Plot
from phasepanel.reports.service import build_results
from phasepanel.runs.models import Prediction
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Participant
from tests.exports.panels import add_readers, add_run, change, exported
from tests.reports.looking import faults, texts_of
from tests.reports.reading import paper_like, row
from tests.support.studies import add_study

TRAINEES = {"group": "Surgical Trainees", "condition": "frame"}


def built(store, cohort=Cohort.LIVE):
    with store.read() as session:
        results = build_results(session, study=session.scalars(select(Study)).one(), cohort=cohort)
        return results, results.blocks


def table(store, study, name):
    return pd.read_csv(io.BytesIO(exported(store, study, name)))


def words(plot):
    return [text.get_text() for text in texts_of(drawn(plot.draw, stamp=""))]


def test_people_and_models_are_drawn_on_the_same_items(store):
    study = paper_like(store, 12, procedures=16)
    _, blocks = built(store)
    answers = table(store, study, "responses").query(
        "group == 'Surgical Trainees' and condition == 'frame'"
    )
    predictions = table(store, study, "predictions").query("model == 'resnet50'")
    pairs = answers.merge(predictions, on="item_id")
    shown = words(blocks["figure2_accuracy"])
    title = row(blocks["people_models"].rows, **TRAINEES)["title"]
    for who, column in [("Participants", "correct_x"), ("Model", "correct_y")]:
        means = pairs.groupby("participant_id")[column].mean().astype(float)
        expected = means.mean(), *stats.ttest_1samp(means, 0).confidence_interval()
        cell = row(blocks["accuracy"].rows, who=who, **TRAINEES)
        assert [cell[f"accuracy{end}"] for end in ("", "_low", "_high")] == pytest.approx(expected)
        assert "{:.1f} ({:.1f}–{:.1f})".format(*(100 * each for each in expected)) in shown
    axes = drawn(blocks["figure2_accuracy"].draw, stamp="").axes
    joined = [c for ax in axes for c in ax.collections if isinstance(c, LineCollection)]
    assert [len(lines.get_segments()) for lines in joined] == [3, 6, 3]

    counts = blocks["confusion_counts"].rows
    read, every = (
        sum(r["n"] for r in counts if (r["who"], r["on"]) == (title, on))
        for on in ("items read", "items")
    )
    assert (read, every) == (12 * 17, 16 * 17)
    assert "items that participants read" in blocks["figure_confusion_models_by_chosen"].caption

    phase = pairs.phase_x.mode()[0]
    own = pairs[pairs.phase_x == phase]
    cell = row(blocks["phase_accuracy_groups"].rows, phase=phase, **TRAINEES)
    assert (cell["people_n"], cell["people"], cell["model_accuracy"]) == pytest.approx(
        (len(own), own.correct_x.mean(), own.correct_y.mean())
    )
    assert cell["low"] < cell["difference"] < cell["high"]


def test_many_answers_on_a_few_items_are_not_drawn(store):
    paper_like(store, 16, procedures=1)
    _, blocks = built(store)
    rows = [each for each in blocks["phase_accuracy"].rows if each["items"] < 5]
    assert min(each["people_n"] for each in rows) >= 16
    assert {each["remark"] for each in rows} == {"Fewer than 10 answers or 5 items."}


def test_the_flow_accounts_for_everyone_and_models_carry_no_label_of_participants(store):
    study = add_study(store, procedures=9, synthetic_video=True)
    add_readers(store, study, 7, cohort="simulated")
    for model in ("resnet50", "lstm10"):
        add_run(store, study, model)
    change(
        store,
        update(Participant).where(Participant.id == 1).values(excluded_reason="Dr X's colleague"),
        update(Participant).where(Participant.id == 2).values(status="abandoned"),
        delete(Prediction).where(Prediction.item_id % 17 == 3),
    )
    results, blocks = built(store, Cohort.SIMULATED)
    flow = " | ".join(words(blocks["figure_flow"]))
    for box in [
        "Started the survey | n = 7",
        "n = 2 | Abandoned the survey | 1 | Excluded by a researcher | 1",
        "Participants analysed | n = 5",
        "n = 4 | Participant not analysed | 2 | Not assigned | 2",
        "Procedures analysed | n = 5",
        "Items | 85 | Answers | 170",
    ]:
        assert box in flow
    assert "has no prediction" in blocks["figure2_accuracy"].caption
    assert not any("Your" in text for text in words(blocks["figure1_participants"]))
    for name in ("figure_confusion_models_by_annotated", "table4_models", "calibration_models"):
        assert results.stamp_of(blocks[name]) == "Synthetic video"
    for name in ("figure_confusion_people_by_annotated", "people_models"):
        assert results.stamp_of(blocks[name]) == "Simulated participants · Synthetic video"
    plots = [block for block in blocks.values() if isinstance(block, Plot)]
    assert {plot.name: found for plot in plots if (found := faults(plot.draw))} == {}


def test_each_corrected_interval_shows_its_tests_result(store):
    paper_like(store, 60, procedures=30)
    _, blocks = built(store)
    tests = [*blocks["tests_conditions"].rows[:3], *blocks["position_effects"].rows]
    assert [each["corrected_level"] for each in tests[:3]] == pytest.approx([1 - 0.05 / 3] * 3)
    shown = [each["corrected_low"] * each["corrected_high"] > 0 for each in tests]
    assert shown == [each["p_adjusted"] < 0.05 for each in tests]
    assert set(shown) == {True, False}
    assert "not corrected" not in blocks["tests_conditions"].note
