from pathlib import Path

import pytest
from sqlalchemy import select

from phasepanel.errors import UserError
from phasepanel.jobs.models import Dependency, Job
from phasepanel.procedures.service import list_procedures
from phasepanel.runs.choice import Chooser
from phasepanel.runs.estimates import duration_text, request_estimate
from phasepanel.runs.inputs import Files
from phasepanel.runs.labels import run_labels
from phasepanel.runs.plans import PAPER_FRACTIONS, plan_training
from phasepanel.runs.replication import plan_replication
from phasepanel.studies.models import Study
from phasepanel_spec.models import PAPER_MODELS
from tests.runs.studies import request
from tests.support.studies import add_study, definition


def plans_of(store, study, **options):
    with store.read() as session:
        return plan_training(session, study=study, media_dir=store.media_dir, **options)


def test_by_default_the_conditions_models_are_trained_once(store):
    study = add_study(store, procedures=5)

    (_, first), (_, second) = (request(store, study) for _ in range(2))

    assert [job.title for job in first] == [
        f"{model} (paper), fold {fold} of 5"
        for model in ("resnet50", "lstm10 on resnet50")
        for fold in range(1, 6)
    ]
    assert [job.id for job in first] == [job.id for job in second]


def test_in_the_papers_grid_each_tecno_fold_waits_for_its_own_resnet50_fold(each_store):
    study = add_study(each_store, procedures=10)

    runs, jobs = request(each_store, study, models=PAPER_MODELS, fractions=PAPER_FRACTIONS)

    assert (len(runs), len(jobs)) == (16, 80)
    with each_store.read() as session:
        titles = dict(session.execute(select(Job.id, Job.title)).all())
        links = session.execute(select(Dependency.job_id, Dependency.needs_id)).all()
    for job in jobs:
        needs = sorted(titles[needed] for waiting, needed in links if waiting == job.id)
        if job.title.startswith("tecno"):
            assert needs == [job.title.replace("tecno on ", "")]
        else:
            assert needs == ["Frames of all procedures"]


def test_tecno_brings_its_resnet50_only_where_that_tunes_the_trunk(store):
    study = add_study(store, procedures=5)

    def models(recipe):
        return [plan.model.name for plan in plans_of(store, study, models=["TeCNO"], recipe=recipe)]

    assert (models("paper"), models("frozen")) == (["resnet50", "tecno"], ["tecno"])


def test_another_seed_is_another_run_on_the_same_folds(store):
    first, second = plans_of(store, add_study(store, procedures=6), models=["lstm5"], seeds=[1, 2])

    assert first.key != second.key
    assert first.splits == second.splits


def test_tecnos_learning_rate_does_not_train_its_resnet50_again(store):
    study = add_study(store, procedures=5)
    before = plans_of(store, study, models=["tecno"])
    study.definition = definition(training={"tecno_learning_rate": 0.01})

    after = plans_of(store, study, models=["tecno"])

    assert [one.key == other.key for one, other in zip(before, after, strict=True)] == [True, False]


def test_a_fixed_split_never_tests_on_a_group_that_it_learnt_from(store):
    study = add_study(store, procedures=4, training={"group_folds_by": "patient"})
    with store.write() as session:
        for procedure, value in zip(list_procedures(session, study=study), "abbc", strict=True):
            procedure.attributes = {"patient": value}

    assert plans_of(store, study, split="3/1")[0].splits[0].held_out == ("case003",)
    for split in ("2/2", "1/1/2"):
        with pytest.raises(UserError, match="learns from case001 and tests on case002"):
            plans_of(store, study, split=split)


def test_folds_keep_a_group_together_however_it_is_typed(store):
    study = add_study(store, procedures=6, training={"folds": 3, "group_folds_by": "Patient ID"})
    with store.write() as session:
        values = ["P 1", "p2", "P3", "p01", "P2 ", "p-3"]
        for procedure, value in zip(list_procedures(session, study=study), values, strict=True):
            procedure.attributes = {"patient_id": value}

    splits = plans_of(store, study)[0].splits

    assert sorted(split.held_out for split in splits) == [
        (f"case00{n}", f"case00{n + 3}") for n in range(3)
    ]


@pytest.mark.parametrize(
    ("procedures", "training", "options", "message"),
    [
        (0, {}, {}, "Import some first"),
        (4, {}, {}, "“Folds” under Training in the study file to 4"),
        (5, {"group_folds_by": "centre"}, {}, "5 procedures lack"),
        (5, {"trunk_file": "absent.safetensors"}, {}, "no trunk file"),
        (5, {}, {"models": ["lstm0"]}, "no model 'lstm0'"),
        (5, {}, {"models": ["lstm301"]}, "up to 300"),
        (5, {}, {"recipe": "fast"}, "paper or frozen"),
        (5, {}, {"fractions": [25]}, "such as 0.25"),
        (5, {}, {"fractions": [float("nan")]}, "such as 0.25"),
        (5, {}, {"seeds": [-1]}, "seed must"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_its_fix(
    store, procedures, training, options, message
):
    study = add_study(store, procedures=procedures, training=training)

    with pytest.raises(UserError, match=message):
        plans_of(store, study, **options)


def test_a_condition_cannot_misspell_a_built_in_model():
    with pytest.raises(UserError, match="no model 'ResNet50'"):
        definition(conditions=[{"name": "frame", "length_s": 0, "model": "ResNet50"}])


def test_the_replication_has_the_published_splits(store):
    study = add_study(store, procedures=80)

    with store.read() as session:
        plans = plan_replication(session, study=study, media_dir=store.media_dir, recipe=None)

    assert [(one.model.name, one.seed, len(one.splits[0].held_out)) for one in plans] == [
        ("lstm10", 1, 40),
        *((model, seed, 32) for seed in (1, 2, 3) for model in ("resnet50", "tecno")),
    ]


def test_the_estimate_counts_the_frames_to_train_on_and_to_embed(store):
    study = add_study(store, procedures=5)  # of 1,700 s each

    def work(recipe):
        plans = plans_of(store, study, models=["tecno", "longcontext"], recipe=recipe)
        with store.write() as session:
            job = request_estimate(session, study=study, media_dir=store.media_dir, plans=plans)
        return job.payload["folds"], job.payload["trained"]["tecno"], job.payload["embedded"]

    assert work("frozen") == (10, 30 * 5 * 4 * 1700, 5 * 1700)
    assert work("paper") == (15, 30 * 5 * 4 * 1700, 5 * 5 * 1700)


def test_durations_are_said_in_one_rough_unit():
    assert [duration_text(s) for s in (45, 600, 9000, 1e8)] == [
        *("45 seconds", "10 minutes", "2 hours", "1,157 days")
    ]


def test_keys_are_those_of_release_0_1_so_that_its_runs_are_not_trained_again(store):
    study = add_study(store, procedures=5, training={"trunk_file": "t.pth"})
    (store.media_dir / "t.pth").write_bytes(b"weights")

    def keys(recipe):
        return [one.key for one in plans_of(store, study, models=["tecno"], recipe=recipe)]

    assert keys("paper") == ["ed259dd57f3eb0ce5b4b87e04516593f", "61c0be37394fef212fe41c0adc5a9864"]
    assert keys("frozen") == ["b2c3cf229c11c9915aa3b76e0584a9db"]


def shortcuts_of(store, study, model="lstm10", recipe="frozen"):
    (plan,) = plans_of(store, study, models=[model], recipe=recipe)
    return plan.settings.trunk.int8, plan.settings.sampled_epochs


def test_only_the_frozen_recipe_takes_shortcuts_and_only_the_default_trunk_is_in_8_bits(store):
    study = add_study(store, procedures=5)

    assert shortcuts_of(store, study) == (True, True)
    assert shortcuts_of(store, study, recipe="paper") == (False, False)
    for other in ({"trunk": "resnet18"}, {"image_size": 112}):
        study.definition = definition(training=other)
        assert shortcuts_of(store, study) == (False, True)


def test_a_study_goes_on_as_its_earlier_runs_began_until_its_file_says_otherwise(store):
    without = {"frozen_precision": "float", "frozen_epochs": "whole"}
    study = add_study(store, procedures=5, training=without)
    (linear,), _ = request(store, study, models=["resnet50"], recipe="frozen")

    study.definition = definition()
    assert shortcuts_of(store, study) == (False, False)
    assert plans_of(store, study, models=["resnet50"], recipe="frozen")[0].key == linear.key

    study.definition = definition(training={"frozen_precision": "int8"})
    (plan,), files = plans_of(store, study, models=["resnet50"], recipe="frozen"), Files(Path(), 1)
    assert plan.key != linear.key
    assert files.frozen_features("a", plan.settings.trunk) != files.features("a", linear, 1)


def test_a_run_of_whole_epochs_is_not_trained_again_with_sampled_ones(store):
    study = add_study(store, procedures=5, training={"frozen_epochs": "whole"})
    (run,), _ = request(store, study, models=["lstm10"], recipe="frozen")

    def key_with(**training):
        study.definition = definition(training=training)
        return plans_of(store, study, models=["lstm10"], recipe="frozen")[0].key

    assert key_with() == run.key != key_with(frozen_epochs="sampled")


def test_the_record_of_a_model_that_needs_whole_epochs_claims_no_sampled_ones(store):
    study = add_study(store, procedures=5)

    assert shortcuts_of(store, study, model="tecno") == (True, False)


@pytest.mark.parametrize(
    ("setting", "values", "marks"),
    [
        ("frozen_precision", ("float", "int8"), ("float", "int8")),
        ("frozen_epochs", ("whole", "sampled"), ("whole epochs", "sampled epochs")),
    ],
)
def test_the_run_with_the_study_files_shortcuts_speaks_for_its_model(store, setting, values, marks):
    study, runs = add_study(store, procedures=5), []
    for value in values:
        with store.write() as session:
            stored = session.get_one(Study, study.id)
            stored.definition = definition(training={"recipe": "frozen", setting: value})
        runs += request(store, study, models=["lstm10"])[0]

    for value, run in [*zip(values, runs, strict=True), (None, runs[-1])]:
        chosen = definition(training={"recipe": "frozen", setting: value})
        assert Chooser(study, chosen, runs).run_for("lstm10", 10) is run
    with store.read() as session:
        labels = run_labels(session, study_id=study.id)
    assert [labels[run.id] for run in runs] == [f"lstm10 on resnet50 (frozen, {m})" for m in marks]
