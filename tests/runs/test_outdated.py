"""Rule 10, through the same functions that change a study for the commands and pages."""

import pytest

from phasepanel.actions.change import Caller, changing
from phasepanel.actions.pictures import add_masks, lift_own_masks
from phasepanel.actions.procedures import remove_procedure, set_attributes, withdraw_procedure
from phasepanel.actions.studies import update_study
from phasepanel.annotations.options import ReadOptions
from phasepanel.annotations.problems import Findings
from phasepanel.procedures.models import Procedure, Segment
from phasepanel.runs.outdated import Outdated, outdated_runs
from phasepanel.studies.models import Study
from phasepanel.video.recording import Rect
from tests.runs.studies import add_procedure, outdated, procedure_named, request
from tests.support.studies import add_study, definition


@pytest.fixture
def study(each_store):
    return add_study(each_store, procedures=5)


@pytest.fixture
def run(each_store, study):
    (run,), _ = request(each_store, study, models=["resnet50"])
    assert outdated(each_store, study) == set()
    return run


@pytest.fixture
def caller(each_store, study):
    return Caller(each_store, study.id)


def test_a_mask_outdates_a_run_until_it_is_taken_off(each_store, study, caller, run):
    add_masks(caller, "case001", [Rect(0, 0, 0.5, 0.5)])
    assert outdated(each_store, study) == {run.id}

    lift_own_masks(caller, "case001")
    assert outdated(each_store, study) == set()


def test_the_study_file_outdates_a_run_only_by_what_the_model_saw(each_store, study, caller, run):
    update_study(caller, definition(training={"epochs": 3}))
    assert outdated(each_store, study) == set()

    update_study(caller, definition(picture={"eye": "left"}))
    assert outdated(each_store, study) == {run.id}


def test_a_new_procedure_outdates_a_run_once_it_has_a_phase(each_store, study, run):
    with each_store.write() as session:
        gap = Segment(label="Out of body", start_s=0, end_s=5, excluded=True)
        session.add(Procedure(study_id=study.id, name="new", segments=[gap]))
    assert outdated(each_store, study) == set()

    with each_store.write() as session:
        procedure = procedure_named(session, "new")
        procedure.segments.append(Segment(label=run.phases[0], start_s=5, end_s=9))
    assert outdated(each_store, study) == {run.id}


def test_a_withdrawal_outdates_a_run(each_store, study, caller, run):
    withdraw_procedure(caller, "case001", reason="Consent was withdrawn.")

    assert outdated(each_store, study) == {run.id}


def test_grouping_by_patient_outdates_a_run_that_parted_one(
    each_store, study, caller, run, tmp_path
):
    update_study(caller, definition(training={"group_folds_by": "patient"}))
    assert outdated(each_store, study) == set()

    (table := tmp_path / "patients.csv").write_text("video,patient\ncase001,P 7\ncase002,p07\n")
    set_attributes(caller, table, findings=Findings(), options=ReadOptions())

    assert outdated(each_store, study) == {run.id}


def test_a_run_that_is_asked_for_again_is_current(each_store, study, caller, videos):
    def add():
        with each_store.write() as session:
            add_procedure(session, study, videos[0])

    add()
    (run,), _ = request(each_store, study, models=["resnet50"])
    with changing(caller) as change:
        change.session.delete(procedure_named(change.session, "op1"))
    assert outdated(each_store, study) == {run.id}
    add()

    (again,), _ = request(each_store, study, models=["resnet50"])

    assert (again.id, outdated(each_store, study)) == (run.id, set())


def test_an_outdated_run_gives_its_reason(each_store, study, caller, run):
    def reason():
        with each_store.read() as session:
            return outdated_runs(session, study=session.get_one(Study, study.id))[run.id]

    add_masks(caller, "case001", [Rect(0, 0, 0.5, 0.5)])
    assert reason() == Outdated.PICTURES_OR_LABELS_CHANGED

    phases = [*(phase.model_dump() for phase in study.definition.phases), {"name": "Closing"}]
    update_study(caller, definition(phases=phases))
    assert reason() == Outdated.PHASES_CHANGED

    remove_procedure(caller, "case002")
    assert reason() == Outdated.PROCEDURES_CHANGED
