import io

import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score
from sqlalchemy import delete, insert, update

from phasepanel.actions.simulating import simulate
from phasepanel.analysis.overview import overview
from phasepanel.analysis.participants import participant_rows
from phasepanel.analysis.scope import Scope
from phasepanel.errors import UserError
from phasepanel.items.models import Draw, Item, Reference
from phasepanel.procedures.models import Segment
from phasepanel.runs.models import Prediction
from phasepanel.runs.outdated import mark_outdated_and_drop_stale
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Feedback, Question
from tests.exports.panels import add_readers, add_run, change, exported, unanswered
from tests.reports.reading import paper_like, results, row
from tests.support.studies import add_study, definition

TRAINEES = {"group": "Surgical Trainees"}
LENGTHS = [
    {"name": "frame", "length_s": 0, "model": "resnet50"},
    {"name": "short", "length_s": 10, "model": "lstm10"},
    {"name": "long", "length_s": 60, "model": "lstm60"},
]


def table(store, study, name, cohort="live"):
    return pd.read_csv(io.BytesIO(exported(store, study, name, cohort=cohort)))


def test_the_results_can_be_redone_from_the_exports(store):
    study = paper_like(store)
    found = results(store, study)
    answers = table(store, study, "responses").query("group == 'Surgical Trainees'")
    accuracy = answers.pivot_table("correct", "participant_id", "condition")
    frames = answers.query("condition == 'frame'")
    f1 = [f1_score(t.phase, t.answer, average="weighted") for _, t in frames.groupby("procedure")]
    performance = row(found["table3_performance"], condition="frame", **TRAINEES)
    assert performance["accuracy"] == pytest.approx(accuracy.frame.mean())
    assert performance["accuracy_sd"] == pytest.approx(accuracy.frame.std())
    assert performance["f1"] == pytest.approx(sum(f1) / 12)

    gains = (17 * (accuracy.snippet - accuracy.frame)).round()
    exact = stats.wilcoxon(gains[gains != 0], method=stats.PermutationMethod())
    test = row(found["tests_conditions"], **TRAINEES)
    assert (test["test"], test["p"]) == ("Wilcoxon", pytest.approx(exact.pvalue))
    assert test["p_adjusted"] == pytest.approx(min(1, 3 * exact.pvalue))
    assert "confounded" in found["tables"]["tests_conditions"]["note"]

    predictions = table(store, study, "predictions").query("model == 'resnet50'")
    pairs = frames.merge(predictions, on="item_id")
    leads = (pairs.correct_x - pairs.correct_y).groupby(pairs.participant_id).mean()
    comparison = row(found["people_models"], condition="frame", **TRAINEES)
    interval = stats.ttest_1samp(leads, 0).confidence_interval()
    assert (comparison["low"], comparison["high"]) == pytest.approx(tuple(interval))
    assert comparison["model_accuracy"] == pytest.approx(pairs.correct_y.mean())

    seconds = table(store, study, "confusions")
    seconds = seconds[seconds.run_id == comparison["run_id"]]
    right = seconds.query("phase == answer").groupby("fold").seconds.sum()
    folds = right / seconds.groupby("fold").seconds.sum()
    model = row(found["table4_models"], model="resnet50")
    assert (model["accuracy"], model["accuracy_se"]) == pytest.approx((folds.mean(), folds.sem()))

    feedback = table(store, study, "feedback").query("condition == 'frame'")
    clips = row(found["table2_landmarks"], landmark="Clips")
    assert clips["n_frame"] == feedback.landmarks.str.contains("clips").sum()
    assert row(found["landmarks_unmatched"], phrase="smoke plume")["n"] > 0


def test_no_participants_and_no_runs(store):
    found = results(store, add_study(store))
    flows = {"flow_procedures", "recruitment", "flow_participants"}
    assert set(found["tables"]) == {*flows, "phase_descriptions", "cherries"}
    assert "No participant" in found["not_computed"]["table3_performance"]
    assert "Train one first" in found["not_computed"]["table4_models"]


def test_one_participant_gets_numbers_but_no_tests(store):
    found = results(store, paper_like(store, 1))
    students = row(found["people_models"], group="Medical Students", condition="frame")
    assert (students["finding"], students["low"]) == ("not testable", None)
    assert students["difference"] is not None
    assert "at least two participants" in students["remark"]
    empty = row(found["table3_performance"], group="Consultants", condition="frame")
    assert "No participant of this group" in empty["remark"]
    assert all(test["p"] is None and test["remark"] for test in found["tests_conditions"])


def test_all_ties_prove_nothing(store):
    study = add_study(store, procedures=6)
    add_readers(store, study, 6, accuracy={"Consultant": 1, "Medical Student": 1})
    add_run(store, study, "resnet50", accuracy=1)
    found = results(store, study)
    frames, snippets = (
        row(found["people_models"], group="Consultants", condition=c) for c in ("frame", "snippet")
    )
    assert (frames["difference"], frames["finding"]) == (0, "not testable")
    assert snippets["remark"] == "The model lstm10 has no complete run."
    assert "zero" in row(found["tests_conditions"], group="Consultants")["remark"]


def test_failures_drop_their_pair_and_unpaired_responses_are_counted(store):
    study = paper_like(store, 4)
    change(
        store,
        *unanswered("failed", Question.id == 1),
        update(Item).where(Item.id == 2).values(status="withdrawn"),
        delete(Prediction).where(Prediction.item_id == 3),
    )
    found = results(store, study)
    for condition in ("frame", "snippet"):
        cell = row(found["people_models"], group="Medical Students", condition=condition)
        assert (cell["pairs"], cell["unpaired"]) == (14, 1)
    assert row(found["flow_procedures"], step="Items withdrawn")["n"] == 1


def test_shared_procedures_are_tested_with_clusters(store):
    found = results(store, paper_like(store, 30, procedures=5))
    tests = found["tests_conditions"] + found["tests_groups"]
    assert {test["test"] for test in tests} == {"Clustered t, 4 df"}
    assert row(found["agreement"], group="All participants", condition="frame")["items"] == 85


def test_counterbalanced_studies_use_first_sections(store):
    found = results(store, paper_like(store, design={"order": "counterbalanced"}))
    test = row(found["tests_conditions"], **TRAINEES)
    assert (test["test"], test["n_first"], test["n_second"]) == ("Mann–Whitney", 6, 6)
    assert row(found["people_models"], condition="frame", **TRAINEES)["pairs"] == 6 * 17
    assert row(found["order_effects"], condition="frame")["n_second"] == 12


def test_each_snippet_length_meets_its_own_model(store):
    found = results(store, paper_like(store, 16, conditions=LENGTHS))
    assert row(found["people_models"], condition="long", **TRAINEES)["model"] == "lstm60"
    tests = [
        test["test"] for test in found["tests_conditions"] if test["group"] == TRAINEES["group"]
    ]
    assert tests == ["Wilcoxon", "Wilcoxon", "Mann–Whitney"]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"design": {"order": "counterbalanced", "cannot_tell": True}, "conditions": LENGTHS},
        {"design": {"anchor_items": 3, "practice_items": 1, "readers_per_procedure": 3}},
        {"conditions": LENGTHS[:1], "profile": [], "analysis": {"group_by": None, "groups": {}}},
    ],
    ids=["paper", "counterbalanced", "anchors", "plain"],
)
def test_the_overview_agrees_with_the_report_under_each_design(each_store, changes):
    study = add_study(each_store, procedures=8, **changes)
    simulate(each_store, study_id=study.id, participants=16, dropout=0.2)
    add_run(each_store, study, "resnet50")
    change(each_store, *unanswered("failed", Question.position == 4))
    found = results(each_store, study, "simulated")
    with each_store.read() as session:
        scope = Scope.of(session, study, Cohort.SIMULATED)
        quick = overview(scope, participant_rows(scope))
    assert quick.started == 16
    assert (
        quick.standings["analysed"] == row(found["flow_participants"], step="In the analysis")["n"]
    )
    assert any(cell.paired_model for cell in quick.accuracies)
    for cell in quick.accuracies:
        key = {"group": cell.group, "condition": cell.condition}
        paired = row(found["people_models"], **key)
        assert cell.people == pytest.approx(row(found["table3_performance"], **key)["accuracy"])
        assert (cell.paired_people, cell.paired_model) == (
            paired["people"],
            paired["model_accuracy"],
        )


def test_the_compared_run_is_never_chosen_by_accuracy(store):
    study = add_study(store, procedures=4)
    add_readers(store, study, 4)
    better = add_run(store, study, "resnet50", accuracy=0.9)
    newer = add_run(store, study, "resnet50", accuracy=0.2, seed=2)
    add_run(store, study, "resnet50", accuracy=1, fraction=0.5)
    add_run(store, study, "resnet50", accuracy=1, fixed_split="40/40")
    add_run(store, study, "resnet50", accuracy=1, complete=False)
    found = results(store, study)
    assert found["people_models"][0]["run_id"] == newer.public_id
    assert any("runs of resnet50" in text for text in found["texts"]["departures"])
    assert row(found["tableS7_models_per_video"], over="runs")["n"] == 2

    def naming(run_id):
        named = definition(analysis={"runs": {"resnet50": run_id}})
        change(store, update(Study).values(definition=named))
        return results(store, study)

    assert naming(better.public_id)["people_models"][0]["run_id"] == better.public_id
    imported = add_run(store, study, "mine", recipe="external")
    assert naming(imported.public_id)["people_models"][0]["model"] == "mine"
    assert "names x0" in naming("x0")["texts"]["verdicts"][0]


def test_rule_7_a_changed_plan_is_exploratory_and_the_first_one_is_kept(store):
    study = paper_like(store, 8)
    with pytest.raises(UserError, match="no plan has been kept"):
        results(store, study, original_plan=True)
    lexicon = definition(analysis={"landmarks": {"Other": {"Smoke": ["smoke"]}}})
    change(store, update(Study).values(frozen_definition=study.definition, definition=lexicon))
    planned = results(store, study)
    assert planned["notices"] == []
    change(store, update(Study).values(definition=definition(analysis={"margin_points": 40})))
    later = results(store, study)
    assert "exploratory" in later["notices"][0]
    assert "margin_points changed from 5" in later["texts"]["departures"][0]
    assert later["people_models"] != planned["people_models"]
    original = results(store, study, original_plan=True)
    assert (original["notices"], original["people_models"]) == ([], planned["people_models"])


def test_rule_7_a_corrected_label_changes_only_the_sensitivity_analysis(store):
    study = add_study(store, procedures=2)
    add_readers(store, study, 2, accuracy={"Consultant": 1})
    add_run(store, study, "resnet50", accuracy=1)
    change(
        store,
        insert(Reference).values(
            item_id=2, prompt="phase", source="correction", value="Preparation"
        ),
    )
    found, cell = results(store, study), {"group": "Consultants", "condition": "frame"}
    assert row(found["people_models"], **cell)["people"] == 1
    corrected = row(found["sensitivity_people_models"], **cell)
    assert corrected["people"] == corrected["model_accuracy"] == 33 / 34


def test_rule_8_results_never_mix_cohorts(store):
    study = paper_like(store, 4)
    before = results(store, study)
    add_readers(store, study, 8, cohort="simulated")
    add_readers(store, study, 4, cohort="pilot")
    assert results(store, study) == before
    assert "pilot" in results(store, study, "pilot")["notices"][0]
    assert "8 simulated participants" in results(store, study, "simulated")["methods"]


def test_rule_10_results_say_when_a_run_is_outdated(store):
    study = paper_like(store, 4)
    assert results(store, study)["notices"] == []
    change(store, update(Segment).where(Segment.id == 1).values(end_s=90))
    with store.write() as session:
        mark_outdated_and_drop_stale(session, study=study)
    (notice,) = results(store, study)["notices"]
    assert "linear head on simulated (paper): Pictures or labels have changed" in notice


def test_readers_and_models_who_agree_against_a_label_point_to_it(store):
    study = add_study(store, procedures=2)
    add_readers(store, study, 2, accuracy={"Consultant": 1})
    add_run(store, study, "resnet50", accuracy=1)
    change(store, update(Reference).where(Reference.item_id == 2).values(value="Preparation"))
    (suspect,) = results(store, study)["label_errors"]
    assert (suspect["procedure"], suspect["timestamp_s"]) == ("case000", 150)
    assert suspect["answer"] == study.definition.phase_names[1]


def test_phases_renamed_after_a_pilot_exclude_it(store):
    study = paper_like(store, 2)
    renamed = definition(phases=[{"name": "Early"}, {"name": "Late"}])
    change(
        store, update(Study).values(definition=renamed, protocol_hash="another"), delete(Feedback)
    )
    assert row(results(store, study)["flow_participants"], step="Excluded")["n"] == 2


def test_a_withdrawn_procedure_leaves_table_1_but_not_the_account_of_sampling(store):
    study = paper_like(store, 3)
    change(
        store,
        update(Item).where((Item.procedure_id == 1) | (Item.id == 20)).values(status="withdrawn"),
        update(Draw).where(Draw.procedure_id <= 2).values(ready=False),
    )
    found = results(store, study)
    flow = {step["step"]: step["n"] for step in found["flow_procedures"]}
    assert (flow["In the pool"], flow["Withdrawn"], flow["In the analysis"]) == (3, 1, 2)
    first = found["table1_phase_durations"][0]
    assert (first["procedures"], first["mean_min"]) == (2, pytest.approx(5))
    assert "case000" not in set(table(store, study, "segments").procedure)
    assert "17 items each in all 3 procedures" in found["methods"]
    assert "18 were later withdrawn" in found["methods"]
    assert "That left 1 procedure without any" in found["methods"]


def test_the_methods_and_the_flow_account_for_the_design(store):
    study = paper_like(
        store,
        8,
        procedures=3,
        design={"order": "counterbalanced", "practice_items": 2, "anchor_items": 3},
        analysis={"exclude": {"profile": {"profession": ["Fellow"]}}},
    )
    add_run(store, study, "mine", recipe="external", fraction=0.5)
    found = results(store, study)
    assert "figure_training_data" in found["not_computed"]
    for words in ["answered Fellow", "shared 3", "2 practice items", "3 anchor items"]:
        assert words in found["methods"]
    assert row(found["flow_participants"], step="In second sections")["n"] == 6 * 17
    assert "first section" in found["tables"]["table3_performance"]["note"]
    assert "Imported" in row(found["table4_models"], model="mine")["remark"]


def test_no_group_can_pass_for_all_participants():
    with pytest.raises(UserError, match="means all groups"):
        definition(analysis={"groups": {"All participants": ["Resident"]}})
