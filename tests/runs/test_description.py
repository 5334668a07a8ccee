"""A run's label, and what it says of how its folds were grouped."""

import pytest
from sqlalchemy import update

from phasepanel.procedures.service import list_procedures
from phasepanel.runs.description import describe_runs
from phasepanel.runs.models import Run
from phasepanel.runs.outdated import Outdated
from phasepanel.studies.models import Study
from tests.runs.studies import outdated, request
from tests.support.studies import add_study, definition


def described(store, run):
    with store.read() as session:
        return describe_runs(session, study=session.get_one(Study, run.study_id))[run.id]


def set_training(store, study, **training):
    with store.write() as session:
        session.get_one(Study, study.id).definition = definition(training=training)


def set_patients(store, study, patients):
    with store.write() as session:
        for procedure, patient in zip(list_procedures(session, study=study), patients, strict=True):
            procedure.attributes = {"patient": patient} if patient.strip() else {}


def one_run(store, study, model="resnet50", **options):
    return request(store, study, models=[model], **options)[0][-1]


def test_a_run_whose_folds_part_a_new_group_is_outdated(each_store):
    study = add_study(each_store, procedures=5)
    run = one_run(each_store, study)  # Each fold holds out one procedure.
    set_patients(each_store, study, "aabcd")
    assert outdated(each_store, study) == set()

    set_training(each_store, study, group_folds_by="Patient", folds=4)

    assert outdated(each_store, study) == {run.id}
    assert described(each_store, run).outdated == Outdated.GROUPS_PARTED
    assert described(each_store, run).grouped_by is None
    again = described(each_store, one_run(each_store, study))
    assert (again.outdated, again.grouped_by) == (None, "Patient")


@pytest.mark.parametrize("options", [{}, {"split": "4/1"}, {"fractions": [0.25]}], ids=str)
def test_a_corrected_attribute_that_parts_a_group_outdates_the_run(store, options):
    study = add_study(store, procedures=5, training={"group_folds_by": "patient"})
    set_patients(store, study, "abcde")
    run = one_run(store, study, **options)

    set_patients(store, study, "abcdA")
    assert outdated(store, study) == {run.id}
    assert described(store, run).grouped_by is None

    set_patients(store, study, "vwx  ")
    assert outdated(store, study) == set()


def test_the_grouping_is_the_runs_own_and_not_the_study_files(store):
    study = add_study(store, procedures=5, training={"group_folds_by": "patient", "folds": 2})
    set_patients(store, study, "aabbc")
    grouped = one_run(store, study)
    set_training(store, study)
    plain = one_run(store, study)
    assert described(store, grouped).grouped_by == "patient"

    set_patients(store, study, "abcde")
    set_training(store, study, group_folds_by="patient")

    assert (described(store, plain).grouped_by, outdated(store, study)) == (None, set())


@pytest.mark.parametrize(
    ("patients", "expected"), [("aabbc", "patient"), ("aaaaa", None), ("aabb ", None)]
)
def test_a_grouping_that_was_not_recorded_is_read_from_the_folds(store, patients, expected):
    study = add_study(store, procedures=5, training={"group_folds_by": "patient", "folds": 2})
    set_patients(store, study, "aabbc")
    run = one_run(store, study)
    del run.settings["group_folds_by"]
    with store.write() as session:
        session.execute(update(Run).values(settings=run.settings))

    set_patients(store, study, patients)

    assert described(store, run).grouped_by == expected


@pytest.mark.parametrize(
    ("model", "training", "label"),
    [
        ("resnet50", {}, "resnet50 (paper)"),
        ("tecno", {}, "tecno on resnet50 (paper)"),
        ("resnet50", {"trunk": "convnext_tiny"}, "linear head on convnext_tiny (paper)"),
        ("lstm7", {"trunk": "convnext_tiny"}, "lstm7 on convnext_tiny (paper)"),
        (
            "resnet50",
            {"trunk_file": "own.pth"},
            "linear head on resnet50.tv_in1k from own.pth (paper)",
        ),
    ],
)
def test_a_label_names_the_real_trunk(store, model, training, label):
    study = add_study(store, procedures=5, training=training)
    (store.media_dir / "own.pth").touch()

    runs, jobs = request(store, study, models=[model])

    assert jobs[-1].title == f"{label}, fold 5 of 5"
    assert (described(store, runs[-1]).label, runs[-1].model) == (label, model)


def test_no_two_runs_have_the_same_label(store):
    study = add_study(store, procedures=5)
    runs, jobs = request(store, study, models=["resnet50"], seeds=[1, 2])
    assert [job.title for job in jobs[::5]] == [
        f"resnet50 (paper, seed {seed}), fold 1 of 5" for seed in (1, 2)
    ]

    set_training(store, study, epochs=3)
    runs.append(one_run(store, study, seeds=[1]))

    assert [described(store, run).label for run in runs] == [
        f"resnet50 (paper, run {run.public_id})" for run in runs
    ]
