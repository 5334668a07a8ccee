"""Assisted reading, expert panels and points, in the report, the exports and the dashboard."""

import io
import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import delete, select, update

from phasepanel.actions.simulating import simulate
from phasepanel.analysis.inputs import inputs_of
from phasepanel.analysis.scope import Scope
from phasepanel.exports.archive import write_archive
from phasepanel.items.models import Item, Reference
from phasepanel.jobs.models import Job
from phasepanel.runs.activation import map_path
from phasepanel.runs.models import Prediction, Run
from phasepanel.stats.points import near
from phasepanel.studies.models import Cohort, Study
from phasepanel.survey.models import Answer, Participant, Question, Response
from phasepanel_spec.tasks import Explain
from tests.exports.designs import (
    AFTER,
    ALONE,
    PROMPTS,
    WITH,
    add_panel,
    assisted_study,
    expert_panel,
    place_of,
)
from tests.exports.panels import add_run, change, exported, records, unanswered
from tests.operations.test_comparing import RESULT, obuchowski_rockette, printed
from tests.reports.reading import results, row
from tests.support.filmed import API, PAGES, work
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study, definition
from tests.survey.readers import rows

ALL = {"group": "All participants"}
CROSSED = {"procedures_per_reader": "all"}


def frame(store, study, table):
    text = io.BytesIO(exported(store, study, table))
    return pd.read_csv(
        text, dtype={"answer": str, "reference": str}, keep_default_na=False, na_values=""
    )


def public(store, study, cohort="live"):
    with store.read() as session:
        fresh, out = session.get(Study, study.id), io.BytesIO()
        write_archive(session, study=fresh, cohort=Cohort(cohort), public=True, out=out)
    return ZipFile(out)


def compared(store, study, tmp_path, *options, cohort="live"):
    (tmp_path / "trials.csv").write_bytes(public(store, study, cohort).read("trials.csv"))
    return json.loads(printed(tmp_path / "trials.csv", "--json", *options))


def same(ours, theirs):
    return [ours[key] for key in RESULT] == pytest.approx([theirs[key] for key in RESULT])


def lose_second_rounds(store, count):
    change(
        store,
        update(Response).where(Response.question_id <= count).values(second_outcome=None),
        delete(Answer).where(Answer.question_id <= count, Answer.round == "assisted"),
    )


@pytest.mark.parametrize(
    ("conditions", "settings", "test"),
    [
        ([AFTER], {}, "Wilcoxon"),
        ([AFTER], {"design": CROSSED, "readers": 4, "procedures": 5}, "Obuchowski"),
        pytest.param([ALONE, WITH], {}, "Mann–Whitney", marks=pytest.mark.acceptance),
        ([ALONE, WITH], {"design": {"washout_days": 14}}, "Wilcoxon"),
    ],
)
def test_compare_redoes_assisted_reading_from_the_public_archive(
    store, tmp_path, conditions, settings, test
):
    study = assisted_study(store, conditions, **settings)
    if is_after := conditions == [AFTER]:
        lose_second_rounds(store, 3)
    report, found = results(store, study), compared(store, study, tmp_path)
    gain = row(report["assistance"], **ALL)
    assert same(*found["rounds" if is_after else "conditions"], gain)
    # With few answers, the lost ones set the gain apart from the pooled accuracies' difference.
    is_apart = "gain, averaged" in report["texts"]["assistance_findings"][0]
    assert is_apart == (test == "Obuchowski")
    assert (gain["lacking_a_round"], gain["test"][: len(test)]) == (3 * is_after, test)
    leads = found["people_models"]
    assert same(row(leads, round="assisted"), row(report["assistance_parts"], **ALL))
    assert same(row(leads, round="alone"), row(report["people_models"], **ALL))
    for share in found["reliance"]:
        assert share["share"] == row(report["reliance"], **ALL)[share["measure"]]
    washout = "washout_days" in settings.get("design", {})
    assert len(found["reliance"]) == (5 if is_after or washout else 2)
    assert ("assistance and order are confounded" in report["methods"]) == washout


def test_a_planted_gain_and_over_reliance_are_found_and_reach_no_unassisted_result(each_store):
    study = assisted_study(each_store, [AFTER], readers=24, procedures=24, follow=1)
    report, trials = results(each_store, study), frame(each_store, study, "trials")
    people = trials.query("kind == 'person'").groupby("round").score.mean()
    gain, relied = row(report["assistance"], **ALL), row(report["reliance"], **ALL)
    assert (gain["alone"], gain["assisted"]) == pytest.approx(tuple(people))
    assert 0 < gain["low"] < 0.2 < gain["high"]
    assert (relied["wrong_followed"], relied["right_refused"]) == (1, 0)
    assert relied["right_to_wrong_low"] < 0.3 < relied["right_to_wrong_high"]
    assert row(report["people_models"], **ALL)["people"] == pytest.approx(people["alone"])
    assert row(report["table3_performance"], **ALL)["accuracy"] == pytest.approx(people["alone"])
    assert trials.query("round == 'alone'").suggestion.isna().all()
    assert len(records(each_store, study, "responses")) == 24 * 17

    client = client_of(each_store)
    lines = ok(client.get(f"{API}/overview"))["prompts"]
    assert [line["people"] for line in lines] == pytest.approx(list(people))
    assert "Accuracy alone and assisted" in ok(client.get(PAGES)).text

    # The model is judged by what was shown, whatever its run says by now.
    change(each_store, update(Prediction).values(answer=None))
    assert row(results(each_store, study)["assistance_parts"], **ALL)["model"] == people["assisted"]


def test_an_assisted_arm_stays_out_of_the_unassisted_results(store):
    study = assisted_study(store, [ALONE, WITH])
    report = results(store, study)
    for table in ("people_models", "table3_performance", "errors_overlap"):
        assert {each["condition"] for each in report[table]} == {"frame"}
    assert row(report["flow_participants"], step="Responses in the main analysis")["n"] == 12 * 17
    responses = frame(store, study, "responses")
    assert responses.answer.notna().all()
    assert set(zip(responses.condition, responses["round"], strict=True)) == {
        ("frame", "alone"),
        ("helped", "assisted"),
    }
    overview = ok(client_of(store).get(f"{API}/overview"))
    assert {each["condition"] for each in overview["accuracies"]} == {"frame"}


SNIPPET = {"name": "clip", "length_s": 10, "model": "resnet50"}


@pytest.mark.parametrize(
    ("conditions", "warning"),
    [
        (
            [AFTER, SNIPPET | {"assist": "after"}],
            "suggestions for the same items on stills (suggestion after)",
        ),
        ([ALONE, WITH, SNIPPET], "and on stills had not met the same conditions before"),
    ],
)
def test_the_report_says_what_readers_had_seen_before_a_gain(store, conditions, warning):
    texts = results(store, assisted_study(store, conditions, readers=4, procedures=4))["texts"]
    assert warning in " ".join(texts["methods"])
    assert warning in texts["assistance_findings"][-1]
    assert "before the item's suggestion" not in " ".join(texts["methods"])


def test_a_panel_with_a_gap_says_why_its_test_is_another(store):
    settings = {"design": CROSSED, "conditions": [ALONE], "sampling": {"items": 1}}
    study = add_study(store, procedures=4, **settings)
    add_panel(store, study, 4, run=add_run(store, study, "resnet50"))
    assert "did not apply" not in results(store, study)["methods"]
    change(store, *unanswered("failed", Question.id == 1))
    assert "Obuchowski–Rockette method did not apply" in results(store, study)["methods"]


def test_a_second_round_that_comes_in_leaves_a_stored_report_behind(store):
    study = assisted_study(store, [AFTER], readers=2, procedures=2)
    digests = []
    for _ in range(2):
        with store.read() as session:
            digests.append(inputs_of(Scope.of(session, session.get(Study, study.id))).answers)
        lose_second_rounds(store, 1)
    assert digests[0] != digests[1]


def test_a_panel_without_phases_or_confidence(each_store, tmp_path):
    study = expert_panel(each_store, accuracy=0.8)
    report, trials = results(each_store, study), frame(each_store, study, "trials")
    found = compared(each_store, study, tmp_path, "--ordinal")
    names = {*report["tables"], *report["figures"], *report["not_computed"]}
    assert not {"people_models", "table1_phase_durations", "figure3_confidence", "phases"} & names
    assert set(trials.prompt) == {prompt["key"] for prompt in PROMPTS}

    clear = trials.query("prompt == 'clear' and kind == 'person'")
    scored = row(report["prompts_yes_no"], **ALL)
    expected = clear.groupby("reference").score.mean()
    assert (scored["specificity"], scored["sensitivity"]) == pytest.approx(tuple(expected))
    grades = trials.query("prompt == 'grade' and kind == 'person'")
    error = (grades.answer.astype(int) - grades.reference.astype(int)).abs().mean()
    assert row(report["prompts_scale"], **ALL)["absolute_error"] == pytest.approx(error)

    model = trials.query("prompt == 'clear' and kind == 'model'").set_index("item").score
    leads = clear.assign(lead=clear.score - clear["item"].map(model))
    lead = row(report["prompts_models"], prompt="clear", measure="accuracy", **ALL)
    by_case = leads.pivot_table("lead", "reader", "procedure").to_numpy()
    assert [lead[key] for key in RESULT] == obuchowski_rockette(by_case)
    assert lead["test"].startswith("Obuchowski")
    assert "fewer than ten procedures" in lead["remark"]
    for ours in found["people_models"]:
        assert same(
            ours, row(report["prompts_models"], prompt=ours["prompt"], measure="accuracy", **ALL)
        )
    assert {each["prompt"]: each["alpha"] for each in found["agreement"]} == pytest.approx(
        {e["prompt"]: e["alpha"] for e in report["prompts_agreement"] if e["group"] == ALL["group"]}
    )
    assert [each["prompt"] for each in found["agreement"]] == ["clear", "grade", "tool", "safe"]

    methods = report["methods"]
    assert "read every procedure" in methods
    assert "Obuchowski–Rockette" in methods
    assert not any(word in methods for word in ("confidence", "phase", "Spearman"))
    archive = public(each_store, study)
    assert not any(b"case00" in archive.read(name) for name in archive.namelist())

    client = client_of(each_store)
    item = ok(client.get(f"{API}/items", params={"disagreement": "between"}))["rows"][0]["id"]
    for page in ("", "/results", "/participants", "/items", f"/items/{item}"):
        assert ">None<" not in ok(client.get(PAGES + page)).text
    detail = ok(client.get(f"{API}/items/{item}"))
    assert (len(detail["points"][0]["places"]), set(detail["references"])) == (
        4,
        {"clear", "grade", "tool"},
    )


def test_a_failure_drops_its_item_from_agreement_in_every_condition(store, tmp_path):
    conditions = [{"name": "frame", "length_s": 0}, {"name": "clip", "length_s": 10}]
    study = expert_panel(store, readers=3, conditions=conditions)
    change(store, *unanswered("failed", Question.id == 1))
    agreement = results(store, study)["prompts_agreement"]
    for ours in compared(store, study, tmp_path, "--ordinal")["agreement"]:
        theirs = row(agreement, prompt=ours["prompt"], condition=ours["condition"], **ALL)
        assert ours["alpha"] == pytest.approx(theirs["alpha"])
    readers = frame(store, study, "consensus").groupby("condition").readers.sum()
    assert list(readers) == [4 * (3 * 40 - 1)] * 2


def test_the_consensus_states_its_ties(store):
    study = expert_panel(store)
    safe = frame(store, study, "consensus").query("prompt == 'safe'").set_index("item_id")
    trials = frame(store, study, "trials").query("prompt == 'safe'")
    yes = trials.answer.eq("yes").groupby(trials["item"]).sum()[safe.index]
    assert list(safe.consensus.fillna(safe.tied_answers)) == [
        "no" if n < 2 else "yes" if n > 2 else "yes|no" for n in yes
    ]
    assert list(safe.tie) == list(yes == 2)
    assert safe.tie.any()
    assert len(records(store, study, "references")) == 3 * 40


def test_three_readers_get_the_warning(store):
    report = results(store, expert_panel(store, readers=3))
    lead = row(report["prompts_models"], prompt="tool", **ALL)
    assert "three participants" in lead["remark"]
    assert "three participants" in report["methods"]


def test_other_prompts_leave_the_phases_results_alone(store):
    study = add_study(store, procedures=3, prompts=PROMPTS[3:], conditions=[ALONE])
    run = add_run(store, study, "resnet50")
    add_panel(store, study, 3, run=run)
    before = results(store, study)
    with store.write() as session:
        for item in session.scalars(select(Item.id)).all():
            session.add(Prediction(run_id=run.id, item_id=item, prompt="safe", answer="yes"))
            session.add(Reference(item_id=item, prompt="safe", source="annotation", value="no"))
    after = results(store, study)
    for table in ("people_models", "table3_performance", "models_items_seconds"):
        assert after[table] == before[table]
    assert row(after["prompts_yes_no"], run_id=run.public_id)["specificity"] == 0


def test_a_phase_without_annotation_has_agreement_alone(store):
    study = add_study(store, procedures=2, design=CROSSED, conditions=[ALONE])
    add_panel(store, study, 4, run=None)
    change(store, delete(Reference))
    report = results(store, study)
    assert row(report["prompts_agreement"], prompt="phase", **ALL)["items"] == 34
    assert "table3_performance" not in {*report["tables"], *report["not_computed"]}
    assert {each["correct"] for each in records(store, study, "responses")} == {""}
    assert "No reference" in ok(client_of(store).get(PAGES)).text


def test_a_pilot_who_lacks_a_later_prompt_is_not_scored_on_it(store):
    study = expert_panel(store, readers=2)
    change(
        store,
        update(Participant).values(protocol_hash="earlier"),
        delete(Answer).where(Answer.prompt == "clear", Answer.question_id <= 40),
    )
    standings = [each["standing"] for each in records(store, study, "participants")]
    assert standings == ["excluded", "analysed"]


def test_points_are_set_against_the_maps_once_those_are_drawn(store):
    settings = {"prompts": PROMPTS[4:], "conditions": [ALONE], "sampling": {"items": 6}}
    study = add_study(store, procedures=4, **settings)
    add_panel(store, study, 4, run=add_run(store, study, "resnet50"))
    client = client_of(store)
    assert "not drawn yet" in results(store, study)["not_computed"]["points_maps"]
    assert "Drawn so far: 0 of 24" in ok(client.get(f"{PAGES}/results")).text
    for _ in range(2):
        assert len(ok(client.post(f"{API}/maps"))) == 24
    asked = rows(store, select(Job.payload).where(Job.kind == "activation"))
    assert len({(job["recording"], job["second"]) for job in asked}) == len(asked) == 24

    with store.read() as session:
        scope, run = Scope.of(session, session.get(Study, study.id)), session.scalar(select(Run))
        before = inputs_of(scope)
        for item in session.scalars(select(Item)):
            picture = map_path(session, study=study, run=run, item=item, media_dir=store.media_dir)
            picture.parent.mkdir(parents=True, exist_ok=True)
            np.save(Explain.values_of(picture), near([place_of(item.id)], (56, 56)))
        assert inputs_of(scope).study != before.study
    (found,) = results(store, study)["points_maps"]
    assert (found["answers"], found["left_out"]) == (24, 0)
    assert found["others"] < 0.2 < found["low"] < 0.6 < found["own"]
    assert ok(client.post(f"{API}/maps")) == []


def test_a_condition_is_paired_with_the_run_that_it_names_or_that_was_shown(store):
    study = assisted_study(store, [AFTER], readers=2, procedures=2)
    (shown,) = rows(store, select(Run.public_id))
    newer = add_run(store, study, "resnet50", seed=2).public_id
    assert results(store, study)["people_models"][0]["run_id"] == newer
    named = definition(conditions=[AFTER | {"model": shown}])
    for values in (
        {"definition": named},
        {"definition": study.definition, "suggesting_runs": {"frame": shown}},
    ):
        change(store, update(Study).values(**values))
        assert results(store, study)["people_models"][0]["run_id"] == shown
        assert [run["compared"] for run in records(store, study, "runs")] == ["1", "0"]


@pytest.mark.parametrize(
    "conditions", [[ALONE, WITH], pytest.param([AFTER], marks=pytest.mark.acceptance)]
)
def test_what_simulate_plants_comes_back_in_the_report(store, tmp_path, conditions):
    design = {
        "procedures_per_reader": 2,
        "practice_items": 1,
        "anchor_items": 2,
        "cannot_tell": True,
    }
    study = add_study(store, procedures=22, conditions=conditions, design=design, prompts=PROMPTS)
    add_run(store, study, "resnet50", accuracy=0.75)
    simulate(store, study_id=study.id, participants=20, dropout=0.1, gain=0.1, over_reliance=0.3)
    report = results(store, study, "simulated")
    gain = row(report["assistance"], **ALL)
    assert gain["low"] < 0.1 < gain["high"]
    found = compared(store, study, tmp_path, cohort="simulated")
    assert same(*found["rounds"] or found["conditions"], gain)
    if conditions == [AFTER]:
        relied = row(report["reliance"], **ALL)
        assert relied["switched_to_wrong_low"] < 0.3 < relied["switched_to_wrong_high"]
    practice = [
        r for r in records(store, study, "responses", "simulated") if r["role"] == "practice"
    ]
    assert {r["round"] for r in practice} == {"alone"}
    assert all(r["answer"] for r in practice if r["outcome"] == "answered")


@pytest.mark.acceptance
def test_a_trained_models_maps_reach_the_report(filmed):
    with filmed.write() as session:
        study = session.scalar(select(Study))
        prompts = definition(prompts=PROMPTS[4:]).prompts
        study.definition = study.definition.model_copy(update={"prompts": prompts})
        for key in session.scalars(select(Response.question_id)).all():
            value = f"0.{key}00,0.500"
            session.add(Answer(question_id=key, prompt="where", round="alone", value=value))
    client = client_of(filmed)
    assert len(ok(client.post(f"{API}/maps"))) == 4
    work(filmed, client)
    for found in results(filmed, study)["points_maps"]:
        assert (found["answers"], found["left_out"]) == (4, 0)
        assert 0 < found["own"] < 0.2
    assert "Draw the maps" not in ok(client.get(f"{PAGES}/results")).text
