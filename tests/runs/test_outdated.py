"""Rule 10, through the same functions that change a study for the commands and pages."""

import pytest
from sqlalchemy import update

from phasepanel.actions.procedures import remove_procedure, set_masks
from phasepanel.actions.studies import update_study
from phasepanel.items.models import Item, ItemStatus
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


def change(store, study, action, **arguments):
    with store.write() as session:
        action(session, study=session.get_one(Study, study.id), **arguments)


def test_a_mask_outdates_a_run_until_it_is_taken_off(each_store, study, run):
    change(each_store, study, set_masks, name="case001", masks=[Rect(0, 0, 0.5, 0.5)])
    assert outdated(each_store, study) == {run.id}

    change(each_store, study, set_masks, name="case001", masks=[])
    assert outdated(each_store, study) == set()


def test_the_study_file_outdates_a_run_only_by_what_the_model_saw(each_store, study, run):
    change(each_store, study, update_study, definition=definition(training={"epochs": 3}))
    assert outdated(each_store, study) == set()

    change(each_store, study, update_study, definition=definition(picture={"eye": "left"}))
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


def test_a_withdrawal_that_a_restore_repeats_outdates_a_run(each_store, study, run):
    with each_store.write() as session:
        items = update(Item).filter_by(procedure_id=procedure_named(session, "case001").id)
        session.execute(items.values(status=ItemStatus.WITHDRAWN))

    assert outdated(each_store, study) == {run.id}


def test_a_run_that_is_asked_for_again_is_current(each_store, study, videos):
    change(each_store, study, add_procedure, video=videos[0])
    (run,), _ = request(each_store, study, models=["resnet50"])
    change(each_store, study, remove_procedure, name="op1")
    assert outdated(each_store, study) == {run.id}
    change(each_store, study, add_procedure, video=videos[0])

    (again,), _ = request(each_store, study, models=["resnet50"])

    assert (again.id, outdated(each_store, study)) == (run.id, set())


def test_an_outdated_run_gives_its_reason(each_store, study, run):
    def reason():
        with each_store.read() as session:
            return outdated_runs(session, study=session.get_one(Study, study.id))[run.id]

    change(each_store, study, set_masks, name="case001", masks=[Rect(0, 0, 0.5, 0.5)])
    assert reason() == Outdated.PICTURES_OR_LABELS_CHANGED

    phases = [*(phase.model_dump() for phase in study.definition.phases), {"name": "Closing"}]
    change(each_store, study, update_study, definition=definition(phases=phases))
    assert reason() == Outdated.PHASES_CHANGED

    change(each_store, study, remove_procedure, name="case002")
    assert reason() == Outdated.PROCEDURES_CHANGED
